#include "snowflake_sql/syntax/parser.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "base/whole_number.h"
#include "value/text.h"

namespace headgate::snowflake {
namespace {

using Kind = Token::Kind;

bool is_plain_value(Tokens value) {
  return value.size() == 1 && value.front().kind != Kind::symbol;
}

}  // namespace

Result<TableName> Namespace::complete(std::vector<std::string> parts) const {
  if (parts.size() == 1) parts.insert(parts.begin(), schema);
  if (parts.size() == 2) parts.insert(parts.begin(), database);
  return TableName::parse(fmt::to_string(fmt::join(parts, "."))).transform_error([](Error error) {
    return Error{.code = Errc::bad_input, .message = std::move(error.message)};
  });
}

Result<TableName> Namespace::complete_text(std::string_view text) const {
  const std::vector<Token> tokens = tokens_of(text);
  Parser parser(tokens);
  TableName name = HG_TRY(parser.object_name(*this));
  HG_TRY(parser.expect_end());
  return name;
}

std::unexpected<Error> invalid(std::string message) {
  return fail(Errc::bad_input, std::move(message));
}

std::unexpected<Error> unsupported(std::string_view what, std::string_view remedy) {
  return invalid(fmt::format("{} is not supported.{}{}", what, remedy.empty() ? "" : " ", remedy));
}

Tokens Parser::take(std::size_t count) {
  const Tokens taken = rest_.first(std::min(count, rest_.size()));
  rest_ = rest_.subspan(taken.size());
  return taken;
}

bool Parser::accept(Words words) {
  std::size_t count = 0;
  for (const std::string_view word : words) {
    if (!peek(count++).is(word)) return false;
  }
  take(count);
  return true;
}

Status Parser::expect(std::string_view word) {
  if (accept(word)) return {};
  return expected(upper_case(word));
}

Status Parser::expect_end() const {
  if (is_done()) return {};
  if (peek().kind != Kind::word) return expected("nothing more");
  return unsupported(upper_case(printable(peek().text)) + " in this place");
}

std::unexpected<Error> Parser::expected(std::string_view what) const {
  const std::string found = is_done()                     ? "nothing"
                            : peek().kind == Kind::string ? "a string"
                                                          : enquote(peek().text);
  return invalid(fmt::format("expected {}, but found {}.", what, found));
}

Result<std::string> Parser::string() {
  if (peek().kind != Kind::string) return expected("a string in single quotes");
  return take(1).front().value();
}

Result<std::string> Parser::name() {
  if (!peek().is_name()) return expected("a name");
  return take(1).front().value();
}

Result<std::vector<std::string>> Parser::dotted_name() {
  std::vector<std::string> parts;
  while (parts.empty() || accept(".")) {
    if (parts.size() == 1 && accept(".")) parts.emplace_back("public");
    if (!peek().is_name()) return expected("a name");
    parts.push_back(take(1).front().folded());
  }
  return parts;
}

Result<TableName> Parser::object_name(const Namespace& current) {
  return current.complete(HG_TRY(dotted_name()));
}

Result<Tokens> Parser::group() {
  if (!peek().is("(")) return expected("(");
  return inside(take(peek().extent), 0);
}

Tokens Options::take_value(Parser& parser) {
  std::size_t size = parser.peek().extent;
  while (parser.peek(size - 1).is_name() && parser.peek(size).is(".")) size += 2;
  return parser.take(size);
}

Status Options::read(Parser& parser) {
  while (parser.peek().kind == Kind::word && parser.peek(1).is_any({"=", "=>"})) {
    const std::string name = parser.take(2).front().folded();
    const Tokens value = take_value(parser);
    if (value.empty()) return parser.expected("a value for " + upper_case(name));
    if (!values_.emplace(name, value).second) {
      return invalid(fmt::format("{} is given twice.", upper_case(name)));
    }
    parser.accept(",");
  }
  return {};
}

Result<Options> Options::of(Tokens tokens) {
  Options options;
  Parser parser(tokens);
  HG_TRY(options.read(parser));
  HG_TRY(parser.expect_end());
  return options;
}

std::optional<Tokens> Options::take(std::string_view name) {
  const auto found = values_.find(name);
  if (found == values_.end()) return std::nullopt;
  return values_.extract(found).mapped();
}

Result<std::optional<std::string>> Options::text(std::string_view name) {
  const std::optional<Tokens> value = take(name);
  if (!value) return std::nullopt;
  if (is_plain_value(*value)) return value->front().value();
  return invalid(fmt::format("{} takes one value, such as a string.", upper_case(name)));
}

Result<std::optional<std::string>> Options::choice(std::string_view name, Words choices) {
  const auto given = HG_TRY(text(name));
  if (!given) return std::nullopt;
  std::string folded = fold_case(*given);
  if (std::ranges::contains(choices, folded)) return folded;
  return unsupported(upper_case(fmt::format("{} = {}", name, printable(*given))),
                     fmt::format("It may be {}.",
                                 upper_case(fmt::to_string(fmt::join(std::span(choices), ", ")))));
}

Result<std::optional<bool>> Options::flag(std::string_view name) {
  const auto given = HG_TRY(choice(name, {"true", "false"}));
  if (!given) return std::nullopt;
  return given == "true";
}

Result<std::optional<std::int64_t>> Options::count(std::string_view name) {
  const auto given = HG_TRY(text(name));
  if (!given) return std::nullopt;
  if (const auto number = parse_whole<std::int32_t>(*given); number >= 0) return number;
  return invalid(fmt::format("{} takes a whole number.", upper_case(name)));
}

Result<std::optional<std::vector<std::string>>> Options::texts(std::string_view name) {
  const std::optional<Tokens> value = take(name);
  if (!value) return std::nullopt;
  std::vector<std::string> texts;
  for (const Tokens item : split_at_commas(value->front().is("(") ? inside(*value, 0) : *value)) {
    if (item.size() != 1 || item.front().kind != Kind::string) {
      return invalid(fmt::format("{} takes strings, as in ('a', 'b').", upper_case(name)));
    }
    texts.push_back(item.front().value());
  }
  return texts;
}

Status Options::allow_only(std::string_view name, std::string_view value) {
  HG_TRY(choice(name, {value}));
  return {};
}

Status Options::finish(std::string_view owner) const {
  if (values_.empty()) return {};
  return unsupported(
      fmt::format("the option {} of {}", upper_case(printable(values_.begin()->first)), owner),
      "Take it out; docs/snowflake-sql.md lists the options.");
}

}  // namespace headgate::snowflake
