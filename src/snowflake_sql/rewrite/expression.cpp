#include "snowflake_sql/rewrite/expression.h"

#include <fmt/format.h>

#include <absl/strings/str_replace.h>
#include <algorithm>

#include "base/whole_number.h"
#include "query/sql_text.h"
#include "snowflake_sql/rewrite/functions.h"
#include "snowflake_sql/rewrite/terms.h"

namespace headgate::snowflake {
namespace {

using Kind = Token::Kind;
using Type = Value::Type;
using Terms = std::vector<Term>;

/// Some functions repeat an argument, so nesting them makes the text grow as a power.
constexpr std::size_t swollen_bytes_max = 32 << 20;

/// DuckDB's strings cannot spell a zero byte, as Snowflake's `\0` does.
std::string string_literal(std::string_view text) {
  if (!text.contains('\0')) return sql_string(text);
  const std::string_view zero("\0", 1);
  return '(' + absl::StrReplaceAll(sql_string(text), {{zero, "' || chr(0) || '"}}) + ')';
}

bool begins_path(const Parser& parser) {
  return parser.peek().is(":") && parser.peek(1).is_name() && !parser.peek(2).is("(");
}

/// Whether a call's arguments are more than a list of values.
bool has_clauses(Tokens arguments) {
  for (std::size_t index = 0; index < arguments.size(); index += arguments[index].extent) {
    if (arguments[index].is_any({"lambda", "by", "from", "as", "=>", ":="}) &&
        !at(arguments, index - 1).is_any({":", "."})) {
      return true;
    }
  }
  return false;
}

class ExpressionRewriter {
 public:
  ExpressionRewriter(Scope& scope, Reading& reading) : scope_(scope), reading_(reading) {}

  Result<Terms> terms_of(Tokens tokens, Colons colons) {
    Terms terms;
    bool owes_colon = colons != Colons::paths;
    for (Parser parser(tokens); !parser.is_done();) {
      const Tokens rest = parser.rest();
      const bool names_table =
          !terms.empty() && terms.back().tokens.back().is_any({"into", "table"});
      Term term = HG_TRY(take_term(parser, !owes_colon, !names_table));
      term.tokens = rest.first(rest.size() - parser.rest().size());
      const std::size_t size = term.value.sql.size();
      if (size > 20 * text_of(term.tokens).size()) reading_.swollen_bytes += size;
      if (reading_.swollen_bytes > swollen_bytes_max) {
        return invalid("the expression nests too many of Snowflake's functions. Split it up.");
      }
      if (term.is_any({":"})) owes_colon = colons == Colons::other;
      if ((term.is_any({","}) && colons == Colons::keys) || term.is_any({"lambda"}))
        owes_colon = true;
      terms.push_back(std::move(term));
    }
    if (reading_.is_snowflake) convert_variants(terms, scope_);
    return terms;
  }

  Result<Value> value_of(Tokens tokens, Colons colons, bool is_enclosed) {
    Terms terms = HG_TRY(terms_of(tokens, colons));
    if (terms.size() == 1) return std::move(terms.front().value);
    return Value{is_enclosed ? '(' + sql_of(terms) + ')' : sql_of(terms)};
  }

 private:
  Result<Term> take_term(Parser& parser, bool allows_colon, bool allows_call) {
    const Token& first = parser.peek();
    const bool is_call = first.kind == Kind::word && parser.peek(1).is("(");
    if ((first.kind == Kind::symbol && first.extent == 1) ||
        (is_keyword(first) && !(is_call && first.is_any({"left", "right"})))) {
      return Term{.value = {std::string(parser.take(1).front().text)}};
    }
    Term term{.is_operand = true};
    if (first.extent > 1) {
      HG_TRY(take_brackets(parser, term));
    } else if (first.kind == Kind::string || first.kind == Kind::number) {
      parser.take(1);
      term.value = {
          .sql = first.has_escapes ? string_literal(first.value()) : std::string(first.text),
          .type = first.kind == Kind::string ? Type::text : Type::number,
          .literal = first.value()};
      allows_colon = false;
    } else if (first.is_any({"date", "timestamp", "timestamptz"}) &&
               parser.peek(1).kind == Kind::string) {
      term.value = {std::string(text_of(parser.take(2)))};
    } else if (is_call && allows_call) {
      parser.take(1);
      term.value = HG_TRY(call(first, HG_TRY(parser.group())));
    } else {
      term.value = HG_TRY(take_reference(parser, allows_colon));
    }
    HG_TRY(take_suffixes(parser, term.value, allows_colon));
    return term;
  }

  Status take_brackets(Parser& parser, Term& term) {
    const Tokens whole = parser.take(parser.peek().extent);
    const Tokens content = inside(whole, 0);
    const Colons colons = whole[0].is("(")   ? Colons::paths
                          : whole[0].is("{") ? Colons::keys
                                             : Colons::other;
    if (whole[0].is("(") && is_query(content)) {
      term.value = {'(' + HG_TRY(scope_.subquery(content)) + ')'};
      return {};
    }
    const Terms terms = HG_TRY(terms_of(content, colons));
    if (const auto first = std::ranges::find_if(terms, &Term::is_operand); first != terms.end()) {
      term.first_inside = first->value;
    }
    if (terms.size() == 1 && whole[0].is("(")) term.value = terms.front().value;
    term.value.sql = fmt::format("{}{}{}", whole.front().text, sql_of(terms), whole.back().text);
    return {};
  }

  Result<Value> take_reference(Parser& parser, bool allows_colon) {
    std::size_t size = 1;
    std::vector<std::string> names{parser.peek().folded()};
    for (; parser.peek(size).is(".") &&
           (parser.peek(size + 1).is_name() || parser.peek(size + 1).kind == Kind::position);
         size += 2) {
      names.push_back(parser.peek(size + 1).folded());
    }
    const Tokens column = parser.take(size);
    Value value{std::string(text_of(column))};
    if (size == 1 && column[0].is_any({"true", "false"})) value.type = Type::boolean;

    const bool has_colon = allows_colon && begins_path(parser);
    reading_.saw_snowflake = reading_.saw_snowflake || has_colon;
    std::vector<PathStep> path;
    if (has_colon ||
        (reading_.is_snowflake && parser.peek().is("[") && scope_.is_json_column(column))) {
      path = take_path(parser, allows_colon);
      value.type = Type::variant;
    }
    if (auto resolved = HG_TRY(scope_.resolve(names, path))) return *std::move(resolved);
    return at_path(value, path);
  }

  Status take_suffixes(Parser& parser, Value& value, bool allows_colon) {
    while (true) {
      if (allows_colon && begins_path(parser)) {
        reading_.saw_snowflake = true;
      } else if (parser.peek().is("::")) {
        HG_TRY(take_cast(parser, value));
        continue;
      } else if (!value.is_variant() || !parser.peek().is_any({"[", "."})) {
        return {};
      }
      if (const std::vector<PathStep> path = take_path(parser, allows_colon); !path.empty()) {
        value = at_path(value, path);
      } else if (parser.peek().is("[")) {
        const Tokens step = inside(parser.take(parser.peek().extent), 0);
        const Value key = HG_TRY(value_of(step, Colons::paths, true));
        value = {fmt::format("json_extract({}, {})", value.sql, key.sql), Type::variant};
      } else {
        return {};
      }
    }
  }

  Status take_cast(Parser& parser, Value& value) {
    parser.take(1);
    const Tokens rest = parser.rest();
    const std::optional<DataType> type = DataType::accept(parser);
    if (type) reading_.saw_snowflake = reading_.saw_snowflake || type->is_own;
    // DuckDB's cast to JSON parses a text, which Snowflake's to VARIANT does not.
    if (type && reading_.is_snowflake && !rest.front().is("json")) {
      value = cast(value, *type);
      return {};
    }
    if (!type) parser.take(1 + (parser.peek(1).is("(") ? parser.peek(1).extent : 0));
    const Tokens written = rest.first(rest.size() - parser.rest().size());
    const bool is_scalar = reading_.is_snowflake && value.is_variant() && !type &&
                           !parser.peek().is("[") && !at(written, 0).is_any({"struct", "map"});
    value = {fmt::format("{}::{}", (is_scalar ? as_text(value) : value).sql, text_of(written)),
             type && type->is_json() && reading_.is_snowflake ? Type::variant : Type::unknown};
    return {};
  }

  /// Nothing if it is left to DuckDB.
  Result<std::optional<Value>> cast_call(Tokens arguments, bool is_try) {
    std::size_t as = 0;
    for (std::size_t index = 0; index < arguments.size(); index += arguments[index].extent) {
      if (arguments[index].is("as")) as = index;
    }
    if (as == 0 || at(arguments, as + 1).is("json")) return std::nullopt;
    Parser parser(arguments.subspan(as + 1));
    const std::optional<DataType> type = DataType::accept(parser);
    if (!type || !parser.is_done()) return std::nullopt;
    reading_.saw_snowflake = reading_.saw_snowflake || type->is_own;
    if (!reading_.is_snowflake) return std::nullopt;
    return cast(HG_TRY(value_of(arguments.first(as), Colons::paths, true)), *type, is_try);
  }

  Result<Value> call(const Token& function, Tokens content) {
    const std::string name = function.folded();
    if (is_query(content))
      return Value{fmt::format("{}({})", function.text, HG_TRY(scope_.subquery(content)))};
    if (name == "cast" || name == "try_cast") {
      if (auto value = HG_TRY(cast_call(content, name == "try_cast"))) return *std::move(value);
    }
    const bool is_macro = reading_.macros != nullptr && reading_.macros->contains(name);
    if (!is_macro && (is_own_function(name) || name.starts_with("system$")))
      reading_.saw_snowflake = true;
    const std::string_view quantifier = at(content, 0).is("distinct") ? "DISTINCT " : "";
    if (!reading_.is_snowflake || is_macro || (has_clauses(content) && !is_own_function(name))) {
      return Value{
          fmt::format("{}({})", function.text, sql_of(HG_TRY(terms_of(content, Colons::paths))))};
    }

    std::vector<Value> arguments;
    std::string listed;
    std::vector<bool> is_compound;
    for (const Tokens argument : split_at_commas(content.subspan(quantifier.empty() ? 0 : 1))) {
      const auto part = arguments.empty() && argument.size() == 1 && takes_date_part(name)
                            ? date_part_named(argument.front().folded())
                            : std::nullopt;
      Terms terms = part ? Terms() : HG_TRY(terms_of(argument, Colons::paths));
      is_compound.push_back(!part && terms.size() != 1);
      arguments.push_back(part ? Value{sql_string(*part), Type::text, std::string(*part)}
                          : is_compound.back() ? Value{'(' + sql_of(terms) + ')'}
                                               : std::move(terms.front().value));
    }
    if (auto value = HG_TRY(scope_.call(name, arguments))) return *std::move(value);
    const Type type = convert_arguments(name, arguments);
    if (auto value = quantifier.empty() ? HG_TRY(translate_call(name, arguments)) : std::nullopt) {
      if (value->type == Type::unknown) value->type = type;
      return *std::move(value);
    }
    for (std::size_t index = 0; index < arguments.size(); ++index) {
      const std::string_view sql = arguments[index].sql;
      listed.append(index == 0 ? "" : ", ")
          .append(is_compound[index] ? sql.substr(1, sql.size() - 2) : sql);
    }
    return Value{fmt::format("{}({}{})", function.text, quantifier, listed), type};
  }

  Scope& scope_;
  Reading& reading_;
};

}  // namespace

Result<Value> rewrite_expression(Tokens tokens, Scope& scope, Reading& reading, Colons colons) {
  return ExpressionRewriter(scope, reading).value_of(tokens, colons, false);
}

Result<Value> rewrite_operand(Tokens tokens, Scope& scope, Reading& reading) {
  if (tokens.empty()) return Parser(tokens).expected("an expression");
  return ExpressionRewriter(scope, reading).value_of(tokens, Colons::paths, true);
}

bool is_keyword(const Token& token) {
  return token.is_any(
      {"all",     "and",    "anti",   "any",     "as",          "asc",  "asof",  "between",
       "by",      "case",   "cross",  "desc",    "distinct",    "else", "end",   "except",
       "from",    "full",   "group",  "having",  "ilike",       "in",   "inner", "intersect",
       "is",      "join",   "lambda", "lateral", "left",        "like", "limit", "natural",
       "not",     "offset", "on",     "or",      "order",       "over", "pivot", "positional",
       "qualify", "right",  "select", "semi",    "tablesample", "then", "union", "unpivot",
       "using",   "when",   "where",  "window",  "with"});
}

bool is_query(Tokens tokens) {
  return at(tokens, 0).is_any({"select", "with", "from"});
}

bool is_volatile(Tokens tokens) {
  for (std::size_t index = 0; index + 1 < tokens.size(); ++index) {
    if (tokens[index + 1].is("(") && is_volatile_function(tokens[index].folded())) return true;
  }
  return false;
}

std::vector<PathStep> take_path(Parser& parser, bool allows_colon) {
  std::vector<PathStep> path;
  while (true) {
    const Token& step = parser.peek(1);
    if ((parser.peek().is(".") || (allows_colon && parser.peek().is(":"))) && step.is_name() &&
        !parser.peek(2).is("(")) {
      path.emplace_back(step.value());
      parser.take(2);
      continue;
    }
    if (!parser.peek().is("[") || parser.peek().extent != 3) return path;
    if (step.kind == Kind::string) {
      path.emplace_back(step.value());
    } else if (const auto place = parse_whole<std::int32_t>(step.text)) {
      path.emplace_back(static_cast<std::size_t>(*place));
    } else {
      return path;
    }
    parser.take(3);
  }
}

}  // namespace headgate::snowflake
