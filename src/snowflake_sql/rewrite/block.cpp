#include "snowflake_sql/rewrite/block.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "base/whole_number.h"
#include "query/sql_text.h"
#include "snowflake_sql/copy/pipe.h"
#include "value/text.h"

namespace headgate::snowflake {
namespace {

using Kind = Clause::Kind;

/// No UTF-8 has this byte, and no escape in a string gives it.
constexpr char mark = '\xFF';

/// Whether the clauses may read all of a table's columns without naming them.
bool may_show_all_columns(std::span<const Clause> clauses) {
  for (const auto& [kind, tokens] : clauses) {
    for (std::size_t index = 0; index < tokens.size(); ++index) {
      const Token& token = tokens[index];
      const bool is_star =
          token.is("*") && at(tokens, index - 1).is_any({"select", "distinct", "all", ",", "."});
      const bool is_whole_value =
          kind == Kind::group && token.is("value") && !at(tokens, index + 1).is_any({":", "["});
      if (is_star || is_whole_value || token.is_any({"columns", "natural", "pivot", "unpivot"}))
        return true;
    }
  }
  return !std::ranges::contains(clauses, Kind::select, &Clause::kind);
}

}  // namespace

std::string Pass::mark_of(std::size_t use) {
  return mark + std::to_string(use) + mark;
}

Result<std::string> Pass::fill_marks(std::string_view sql, bool reads_files) {
  std::string filled;
  std::map<std::size_t, std::string> selects;
  for (std::size_t at = sql.find(mark); at != std::string_view::npos; at = sql.find(mark)) {
    const std::size_t end = sql.find(mark, at + 1);
    const auto use = parse_whole<std::size_t>(sql.substr(at + 1, end - at - 1)).value_or(SIZE_MAX);
    HG_ASSERT(use < uses.size());
    std::string& select = selects[use];
    if (select.empty()) {
      const auto& [scan, filters] = uses[use];
      select = reads_files ? HG_TRY(scan.select(session, filters)) : scan.shape(session);
    }
    filled.append(sql.substr(0, at)).append(select);
    sql.remove_prefix(end + 1);
  }
  return filled.append(sql);
}

Result<std::string> Block::rewrite_query(Tokens query, Pass& pass, Block* outer) {
  const std::vector<Clause> clauses = clauses_of(query);
  const bool is_compound = std::ranges::contains(clauses, Kind::set_operator, &Clause::kind);
  // It holds the WITH, which all the blocks see.
  Block whole(pass, outer);
  std::vector<std::string> parts;
  for (std::span rest(clauses); !rest.empty();) {
    const Kind kind = rest.front().kind;
    std::size_t count = 1;
    if (kind == Kind::with) {
      parts.push_back(HG_TRY(whole.rewrite_with(rest.front().tokens)));
    } else if (kind == Kind::set_operator || kind == Kind::other ||
               (is_compound && kind == Kind::order)) {
      parts.push_back(HG_TRY(whole.expression(rest.front().tokens, Colons::other)));
    } else {
      while (count < rest.size() && rest[count].kind != Kind::set_operator &&
             !(is_compound && rest[count].kind == Kind::order)) {
        ++count;
      }
      parts.push_back(HG_TRY(Block(pass, &whole).rewrite(rest.first(count))));
    }
    rest = rest.subspan(count);
  }
  return fmt::to_string(fmt::join(parts, " "));
}

Result<std::string> Block::expression(Tokens tokens, Colons colons) {
  return HG_TRY(rewrite_expression(tokens, *this, pass_.reading, colons)).sql;
}

Result<std::string> Block::rewrite_with(Tokens clause) {
  const std::size_t lead = at(clause, 1).is("recursive") ? 2 : 1;
  std::string sql(text_of(clause.first(lead)));
  for (const Tokens item : split_at_commas(clause.subspan(lead))) {
    std::size_t body = 0;
    while (body < item.size() &&
           !(item[body].is("(") && at(item, body - 1).is_any({"as", "materialized"}))) {
      body += item[body].extent;
    }
    if (lead == 2) with_names_.insert(at(item, 0).folded());
    sql += fmt::format("{} {} {}", with_sql_.empty() ? "" : ",", text_of(item.first(body)),
                       HG_TRY(expression(item.subspan(body), Colons::other)));
    with_names_.insert(at(item, 0).folded());
    with_sql_ = sql;
  }
  return sql;
}

Result<std::string> Block::rewrite(std::span<const Clause> clauses) {
  may_pick_ = !may_show_all_columns(clauses);
  std::vector<std::string> parts(clauses.size());
  // The select list comes after the clauses that may add hidden columns, which a star must hide.
  for (const Kind turn : {Kind::from, Kind::where, Kind::select, Kind::other}) {
    for (std::size_t index = 0; index < clauses.size(); ++index) {
      const auto& [kind, tokens] = clauses[index];
      if (turn == Kind::other ? !parts[index].empty() : kind != turn) continue;
      if (kind == Kind::from) {
        parts[index] = "FROM " + (from_sql_ = HG_TRY(rewrite_tables(tokens.subspan(1))));
      } else if (kind == Kind::select) {
        parts[index] = HG_TRY(rewrite_select(tokens));
      } else {
        parts[index] =
            HG_TRY(expression(tokens, kind == Kind::other ? Colons::other : Colons::paths));
      }
    }
    if (turn != Kind::from) continue;
    for (const Clause& clause : clauses) {
      for (const Token& token : clause.tokens) {
        needs_all_rows_ = needs_all_rows_ || token.is_any({"asof", "positional", "sample",
                                                           "tablesample", "pivot", "unpivot"});
        for (const Source& source : sources_) {
          if (source.use != nullptr && token.is_name())
            source.use->scan.show_metadata(token.value());
        }
      }
    }
  }
  const auto where = std::ranges::find(clauses, Kind::where, &Clause::kind);
  HG_TRY(note_filters(where == clauses.end() ? Tokens() : where->tokens.subspan(1)));
  return fmt::to_string(fmt::join(parts, " "));
}

Status Block::note_filters(Tokens condition) {
  if (pass_.is_in_filter) return {};
  const bool is_nested = outer_->outer_ != nullptr;
  bool sees_with = false;
  for (const Block* block = this; block != nullptr; block = block->outer_) {
    sees_with = sees_with || !block->with_names_.empty();
  }
  for (const Source& source : sources_) {
    if (source.use == nullptr || source.is_renamed || needs_all_rows_) continue;
    Pass::Use& use = *source.use;
    const auto is_file_column = [&](const Token& token) {
      return token.is_name() && use.scan.is_file_column(fold_case(token.value()));
    };
    use.filters.may_be_padded = has_outer_join_;
    for (const Tokens conjunct : conjuncts_of(condition)) {
      const bool has_query = std::ranges::any_of(
          conjunct, [](const Token& token) { return token.is_any({"select", "from"}); });
      if (!std::ranges::any_of(conjunct, is_file_column) || is_volatile(conjunct) ||
          (has_query && sees_with))
        continue;
      pass_.is_in_filter = true;
      const std::string sql = HG_TRY(expression(conjunct));
      pass_.is_in_filter = false;
      if (!sql.contains(mark)) use.filters.conditions.push_back(sql);
    }
    const bool is_joined =
        std::ranges::any_of(pass_.statement, [](const Token& token) { return token.is("join"); });
    use.filters.may_have_more = (is_nested || is_joined) && use.filters.conditions.empty() &&
                                std::ranges::any_of(pass_.statement, is_file_column);
  }
  return {};
}

Result<std::string> Block::rewrite_select(Tokens clause) {
  Parser parser(clause.subspan(1));
  if (parser.accept({"distinct", "on"})) parser.take(parser.peek().extent);
  if (!parser.accept("distinct")) parser.accept("all");
  const std::string lead = HG_TRY(expression(clause.first(clause.size() - parser.rest().size())));
  const std::vector<Tokens> items = split_at_commas(parser.rest());
  std::vector<std::string> parts;
  parts.reserve(items.size());
  for (const Tokens item : items) parts.push_back(HG_TRY(rewrite_item(item)));
  for (std::size_t index = 0; index < items.size(); ++index) {
    parts[index] = hiding_columns(items[index], std::move(parts[index]));
  }
  return fmt::format("{} {}", lead, fmt::join(parts, ", "));
}

Result<std::string> Block::rewrite_item(Tokens item) {
  // DuckDB's `alias: expression` looks like a path, and only the column's type can tell,
  // unless there is an alias at the end.
  if (at(item, 1).is(":") && item[0].kind != Token::Kind::position &&
      !at(item, item.size() - 2).is("as") &&
      !(at(item, 2).is_name() && !at(item, 3).is("(") && is_json_column(item.first(1)))) {
    const Value value = HG_TRY(rewrite_expression(item.subspan(2), *this, pass_.reading));
    items_.push_back({.alias = item[0].folded(), .value = value});
    return fmt::format("{}: {}", item[0].text, value.sql);
  }
  const Tokens alias = item.last(alias_size(item));
  const Tokens written = item.first(item.size() - alias.size());
  const Value value = HG_TRY(rewrite_expression(written, *this, pass_.reading));
  items_.push_back({.alias = alias.empty() ? "" : alias.back().folded(), .value = value});
  if (!alias.empty()) return fmt::format("{} {}", value.sql, text_of(alias));
  const bool is_star =
      at(item, 0).is("*") || (at(item, 2).is("*") && item[1].is(".")) ||
      std::ranges::any_of(item, [](const Token& token) { return token.is("columns"); });
  const bool is_qualified_column =
      written.size() == 3 && written[1].is(".") && value.sql.ends_with('.' + written[2].folded());
  if (is_star || is_qualified_column || value.sql == text_of(written)) return value.sql;
  return fmt::format("{} AS {}", value.sql, sql_name(text_of(written)));
}

std::string Block::hiding_columns(Tokens item, std::string sql) const {
  const bool is_qualified = at(item, 1).is(".") && at(item, 2).is("*");
  if (!at(item, 0).is("*") && !is_qualified) return sql;
  std::vector<std::string> hidden;
  for (const Source& source : sources_) {
    if (source.use == nullptr || (is_qualified && source.alias != item[0].folded())) continue;
    for (const std::string& name : source.use->scan.hidden_columns()) {
      hidden.push_back(source.use->filters.alias + '.' + name);
    }
  }
  if (hidden.empty()) return sql;
  Parser parser(item);
  const Tokens star = parser.take(is_qualified ? 3 : 1);
  if (parser.accept("exclude")) {
    const Tokens names = parser.take(parser.peek().extent);
    hidden.emplace_back(text_of(at(names, 0).is("(") ? inside(names, 0) : names));
  }
  return fmt::format("{} EXCLUDE ({}) {}", text_of(star), fmt::join(hidden, ", "),
                     text_of(parser.rest()));
}

const Block::Source* Block::source_of(std::span<const std::string> names) const {
  if (names.size() == 1) return sources_.size() == 1 ? sources_.data() : nullptr;
  const auto found = std::ranges::find(sources_, names[0], &Source::alias);
  return names.size() == 2 && found != sources_.end() ? &*found : nullptr;
}

Result<std::optional<Value>> Block::resolve(std::span<const std::string> names,
                                            std::span<const PathStep> path) {
  const std::string& name = names.back();
  const Source* source = source_of(names);
  if (name.starts_with('$') && names.size() == 1 && !sources_.empty()) source = sources_.data();
  if (source == nullptr || source->is_renamed) return std::nullopt;
  if (source->use != nullptr) {
    ExternalScan& scan = source->use->scan;
    // In a query of an external table, `$1` is a parameter.
    const bool is_of_stage = scan.table().name.table.empty();
    if (name.starts_with('$') ? is_of_stage : may_pick_ && !path.empty()) {
      if (auto value = scan.pick(name, path, source->use->filters.alias)) return value;
    }
  }
  const bool is_variant = name == "value" || (name == "this" && source->use == nullptr);
  if (!is_variant) return std::nullopt;
  const std::string qualifier = names.size() == 2 ? sql_name(names[0]) + '.' : "";
  return at_path({qualifier + name, Value::Type::variant}, path);
}

bool Block::is_json_column(Tokens column) {
  const std::string name = column.back().folded();
  if (!sources_.empty() && (name == "value" || name == "$1")) return true;
  const auto [known, is_new] = json_columns_.try_emplace(fold_case(text_of(column)));
  if (!is_new) return known->second;
  for (const Block* block = this; block != nullptr; block = block->outer_) {
    if (block->from_sql_.empty()) continue;
    std::string probe = fmt::format("SELECT {} FROM {}", text_of(column), block->from_sql_);
    for (const Block* outer = block; outer != nullptr; outer = outer->outer_) {
      if (!outer->with_sql_.empty())
        probe = fmt::format("{} SELECT * FROM ({})", outer->with_sql_, probe);
    }
    const auto described = pass_.fill_marks(probe, false).and_then([&](const std::string& sql) {
      return pass_.session.describe(sql);
    });
    if (described && described->columns.size() == 1) {
      const ResultColumn& found = described->columns.front();
      return known->second = found.type == SqlType::json && !found.is_list;
    }
  }
  const auto item = std::ranges::find(items_, name, &Item::alias);
  json_columns_.erase(known);
  return column.size() == 1 && item != items_.end() && item->value.is_variant();
}

std::optional<Value> Block::sorted_variant(const Token& item) {
  std::size_t place = 0;
  if (item.kind == Token::Kind::number) {
    place = parse_whole<std::size_t>(item.text).value_or(0);
    // After a star, the places are not known.
    if (std::ranges::any_of(items_, [](const Item& one) { return one.value.sql.ends_with('*'); }))
      place = 0;
  } else if (item.is_name()) {
    place = 1 + std::ranges::find(items_, item.folded(), &Item::alias) - items_.begin();
  }
  if (place == 0 || place > items_.size() || !items_[place - 1].value.is_variant())
    return std::nullopt;
  return items_[place - 1].value;
}

Result<std::optional<Value>> Block::call(std::string_view name, std::span<const Value> arguments) {
  if (!name.starts_with("system$")) return std::nullopt;
  if (name != "system$pipe_status") return unsupported(upper_case(printable(name)));
  if (arguments.size() != 1 || !arguments[0].literal) {
    return invalid("SYSTEM$PIPE_STATUS takes a pipe's name, in quotes.");
  }
  const TableName pipe = HG_TRY(pass_.current().complete_text(*arguments[0].literal));
  return Value{sql_string(HG_TRY(pipe_status(pass_.home, pass_.session.options().caller, pipe))),
               Value::Type::text};
}

}  // namespace headgate::snowflake
