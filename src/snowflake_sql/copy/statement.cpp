#include "snowflake_sql/copy/statement.h"

#include <fmt/format.h>

#include "base/whole_number.h"
#include "snowflake_sql/rewrite/clauses.h"
#include "value/text.h"

namespace headgate::snowflake {
namespace {

Result<OnError> read_on_error(const std::string& written) {
  OnError rule{.text = upper_case(written)};
  if (rule.text == "CONTINUE") return rule;
  rule.aborts = rule.text == "ABORT_STATEMENT";
  if (rule.aborts || rule.text == "SKIP_FILE") {
    rule.count = 1;
    return rule;
  }
  constexpr std::string_view lead = "SKIP_FILE_";
  if (rule.text.starts_with(lead) && rule.text.size() > lead.size()) {
    const bool is_share = rule.text.ends_with('%');
    const std::size_t digits = rule.text.size() - lead.size() - (is_share ? 1 : 0);
    auto& limit = is_share ? rule.percent : rule.count;
    limit = parse_whole<std::uint32_t>(rule.text.substr(lead.size(), digits));
    if (limit) return rule;
  }
  return unsupported(
      "ON_ERROR = " + printable(rule.text),
      "It may be CONTINUE, SKIP_FILE, SKIP_FILE_n, 'SKIP_FILE_n%' or ABORT_STATEMENT.");
}

/// `options` are those that follow the stage.
Status read_select(Tokens query, const Namespace& current, CopyStatement& copy, Options& options) {
  const std::vector<Clause> clauses = clauses_of(query);
  if (clauses.size() < 2 || clauses[0].kind != Clause::Kind::select ||
      clauses[1].kind != Clause::Kind::from) {
    return invalid("write the query of a COPY as (SELECT ... FROM @stage).");
  }
  if (clauses.size() > 2 || at(query, 1).is_any({"distinct", "top"})) {
    const Token& word = clauses.size() > 2 ? clauses[2].tokens.front() : query[1];
    return unsupported(upper_case(word.text) + " in the SELECT of a COPY",
                       "Every record becomes a row; filter them in a view.");
  }
  for (const Tokens item : split_at_commas(clauses[0].tokens.subspan(1))) {
    if (item.empty() || item.back().is("*"))
      return invalid("the SELECT of a COPY lists its values, such as $1.");
    copy.select.emplace_back(text_of(item.first(item.size() - alias_size(item))));
  }
  if (copy.select.empty()) return invalid("the SELECT of a COPY has no values.");
  Parser from(clauses[1].tokens.subspan(1));
  copy.from = HG_TRY(StagePath::parse(from.peek(), current));
  from.take(1);
  if (from.peek().is("(")) {
    Parser inner(HG_TRY(from.group()));
    HG_TRY(options.read(inner));
    HG_TRY(inner.expect_end());
  }
  from.accept("as");
  if (from.rest().size() == 1) HG_TRY(from.name());
  if (from.is_done()) return {};
  return unsupported("a join or a FLATTEN in the SELECT of a COPY");
}

Status read_matching(Options& options, CopyStatement& copy) {
  using enum CopyStatement::Matching;
  const auto matching = HG_TRY(
      options.choice("match_by_column_name", {"case_sensitive", "case_insensitive", "none"}));
  copy.matching = matching == "case_sensitive"     ? by_name
                  : matching == "case_insensitive" ? by_name_in_any_case
                                                   : by_place;
  if (copy.matching != by_place && !copy.select.empty()) {
    return invalid("MATCH_BY_COLUMN_NAME cannot be used with a SELECT, which maps by position.");
  }
  const std::optional<Tokens> metadata = options.take("include_metadata");
  if (!metadata) return {};
  if (copy.matching == by_place) return invalid("INCLUDE_METADATA needs MATCH_BY_COLUMN_NAME.");
  for (const Tokens item : split_at_commas(inside(*metadata, 0))) {
    Parser parser(item);
    std::string column = HG_TRY(parser.name());
    HG_TRY(parser.expect("="));
    copy.metadata.emplace_back(std::move(column), text_of(parser.rest()));
  }
  return {};
}

}  // namespace

bool OnError::stops_file(std::uint64_t errors, std::uint64_t records) const {
  return errors > 0 &&
         ((count && errors >= *count) || (percent && errors * 100 > *percent * records));
}

Result<CopyStatement> CopyStatement::parse(Tokens tokens, const Namespace& current,
                                           bool is_in_pipe) {
  Parser parser(tokens);
  if (!parser.accept({"copy", "into"})) return parser.expected("COPY INTO");
  if (!parser.peek().is_name()) {
    return unsupported("COPY INTO a location", "DuckDB's COPY ... TO writes files.");
  }
  CopyStatement copy{.table = HG_TRY(parser.object_name(current))};
  for (const Tokens column :
       split_at_commas(parser.peek().is("(") ? HG_TRY(parser.group()) : Tokens())) {
    Parser one(column);
    copy.columns.push_back(HG_TRY(one.name()));
    HG_TRY(one.expect_end());
  }
  HG_TRY(parser.expect("from"));
  Options options;
  std::optional<std::string> url;
  if (parser.peek().is("(")) {
    HG_TRY(read_select(HG_TRY(parser.group()), current, copy, options));
  } else if (parser.peek().kind == Token::Kind::string && !StagePath::is_one(parser.peek()) &&
             !is_in_pipe) {
    url = HG_TRY(parser.string());
  } else {
    copy.from = HG_TRY(StagePath::parse(parser.peek(), current));
    parser.take(1);
  }
  HG_TRY(options.read(parser));
  HG_TRY(parser.expect_end());
  if (url) copy.from.spelled = HG_TRY(Stage::at_url(*url, options));

  copy.format = HG_TRY(FormatChoice::take(options, current));
  copy.pattern = HG_TRY(take_pattern(options, &copy.pattern_text));
  copy.on_error = HG_TRY(read_on_error(
      HG_TRY(options.text("on_error")).value_or(is_in_pipe ? "SKIP_FILE" : "ABORT_STATEMENT")));
  HG_TRY(read_matching(options, copy));
  HG_TRY(options.allow_only("purge", "false"));
  HG_TRY(options.allow_only("truncatecolumns", "false"));
  HG_TRY(options.allow_only("enforce_length", "true"));
  // The ledger forgets nothing, so no file is ever uncertain.
  HG_TRY(options.flag("load_uncertain_files"));
  if (is_in_pipe && copy.on_error.aborts)
    return unsupported("ON_ERROR = ABORT_STATEMENT in a pipe");
  if (!is_in_pipe) {
    copy.files = HG_TRY(options.texts("files"));
    copy.forces = HG_TRY(options.flag("force")).value_or(false);
    copy.shows_only_failed = HG_TRY(options.flag("return_failed_only")).value_or(false);
  }
  HG_TRY(options.finish(is_in_pipe ? "a pipe's COPY" : "COPY"));
  return copy;
}

}  // namespace headgate::snowflake
