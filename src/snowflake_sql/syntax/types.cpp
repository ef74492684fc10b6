#include "snowflake_sql/syntax/types.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "base/whole_number.h"
#include "value/text.h"

namespace headgate::snowflake {
namespace {

using enum DataType::Family;

struct TypeNames {
  DataType::Family family;
  /// Each is between spaces.
  std::string_view shared;
  std::string_view own;
};

constexpr std::array type_names{
    TypeNames{integer, " int integer bigint smallint tinyint ", " byteint "},
    TypeNames{decimal, " decimal dec numeric ", " number "},
    TypeNames{floating, " float float4 float8 double real ", ""},
    TypeNames{boolean, " boolean bool ", ""},
    TypeNames{text, " varchar string text char character nchar nvarchar ", " nvarchar2 varchar2 "},
    TypeNames{date, " date ", ""},
    TypeNames{time, " time ", ""},
    TypeNames{timestamp, " timestamp datetime ", " timestamp_ntz timestampntz "},
    TypeNames{instant, " timestamptz ", " timestamp_tz timestamp_ltz timestampltz "},
    TypeNames{variant, " variant json ", ""},
    TypeNames{object, "", " object "},
    TypeNames{array, "", " array "},
};

struct FamilyFacts {
  std::string_view sql;
  ColumnType column;
};

/// In the order of the families.
constexpr std::array<FamilyFacts, 12> facts{{{"BIGINT", ColumnType::integer},
                                             {"", ColumnType::decimal},
                                             {"DOUBLE", ColumnType::number},
                                             {"BOOLEAN", ColumnType::boolean},
                                             {"VARCHAR", ColumnType::text},
                                             {"DATE", ColumnType::date},
                                             {"TIME", ColumnType::text},
                                             {"TIMESTAMP", ColumnType::instant},
                                             {"TIMESTAMPTZ", ColumnType::instant},
                                             {"JSON", ColumnType::json},
                                             {"JSON", ColumnType::json},
                                             {"JSON", ColumnType::json}}};

bool take_sizes(Parser& parser, DataType& type) {
  std::vector<int> sizes;
  for (const Tokens size : split_at_commas(parser.group().value_or(Tokens()))) {
    sizes.push_back(parse_whole<int>(text_of(size)).value_or(-1));
  }
  if (sizes.empty() || sizes.size() > (type.family == decimal ? 2 : 1) || sizes[0] < 0)
    return false;
  if (type.family == text) type.length = sizes[0];
  if (type.family != decimal) return true;
  type.precision = sizes[0];
  type.scale = sizes.size() == 2 ? sizes[1] : 0;
  return type.precision >= 1 && type.precision <= 38 && type.scale >= 0 &&
         type.scale <= type.precision;
}

}  // namespace

std::optional<DataType> DataType::accept(Parser& parser) {
  if (parser.peek().kind != Token::Kind::word) return std::nullopt;
  Parser ahead = parser;
  const std::string name = ' ' + ahead.take(1).front().folded() + ' ';
  const auto* const names = std::ranges::find_if(type_names, [&](const TypeNames& some) {
    return some.shared.contains(name) || some.own.contains(name);
  });
  if (names == type_names.end()) return std::nullopt;
  DataType type{.family = names->family, .is_own = names->own.contains(name)};
  if (type.family == floating) ahead.accept("precision");
  if (type.family == text) ahead.accept("varying");
  if (ahead.peek().is("(") && !take_sizes(ahead, type)) return std::nullopt;
  if (type.family == timestamp && !ahead.accept({"without", "time", "zone"}) &&
      (ahead.accept({"with", "time", "zone"}) || ahead.accept({"with", "local", "time", "zone"}))) {
    type.family = instant;
  }
  if (ahead.peek().is_any({"[", "array"}) ||
      (ahead.peek().is("with") && ahead.peek(1).is("time"))) {
    return std::nullopt;
  }
  parser = ahead;
  return type;
}

Result<DataType> DataType::parse(Parser& parser) {
  if (const auto type = accept(parser)) return *type;
  if (parser.peek().kind != Token::Kind::word) return parser.expected("a type");
  const Tokens written =
      parser.take(1 + (parser.peek(1).is_any({"(", "["}) ? parser.peek(1).extent : 0));
  return unsupported("the type " + upper_case(printable(text_of(written))));
}

std::string DataType::sql() const {
  if (family == decimal) return fmt::format("DECIMAL({},{})", precision, scale);
  return std::string(facts[std::to_underlying(family)].sql);
}

SqlColumn DataType::column(std::string name) const {
  return {.name = std::move(name),
          .type = facts[std::to_underlying(family)].column,
          .precision = precision,
          .scale = scale};
}

std::string type_name_of(const SqlColumn& column) {
  if (column.type == ColumnType::decimal) {
    return fmt::format("NUMBER({},{})", column.precision, column.scale);
  }
  constexpr std::array names{"BIGINT", "FLOAT",         "",        "BOOLEAN", "VARCHAR",
                             "DATE",   "TIMESTAMP_LTZ", "VARIANT", "BINARY"};
  return names[std::to_underlying(column.type)];
}

Result<std::string> time_pattern(std::string_view format, bool is_for_output) {
  using Element = std::pair<std::string_view, std::string_view>;
  // One that begins another comes after it.
  constexpr auto elements = std::to_array<Element>(
      {{"YYYY", "%Y"}, {"YY", "%y"},  {"MMMM", "%B"}, {"MON", "%b"},     {"MM", "%m"},
       {"DD", "%d"},   {"DY", "%a"},  {"HH24", "%H"}, {"HH12", "%I"},    {"HH", "%H"},
       {"MI", "%M"},   {"SS", "%S"},  {"AM", "%p"},   {"PM", "%p"},      {"FF3", "%g"},
       {"FF6", "%f"},  {"FF9", "%n"}, {"FF", "%f"},   {"TZH:TZM", "%z"}, {"TZHTZM", "%z"},
       {"TZH", "%z"},  {"%", "%%"},   {"T", "T"},     {"Z", "Z"}});
  const std::string upper = upper_case(format);
  std::string pattern;
  for (std::size_t at = 0; at < format.size();) {
    const auto* const element = std::ranges::find_if(elements, [&](const Element& candidate) {
      return std::string_view(upper).substr(at).starts_with(candidate.first);
    });
    if (format[at] == '"') {
      const std::size_t end = std::min(format.find('"', at + 1), format.size());
      for (const char letter : format.substr(at + 1, end - at - 1)) {
        pattern.append(letter == '%' ? 2 : 1, letter);
      }
      at = end + 1;
    } else if (element != elements.end()) {
      pattern += element->first.starts_with("FF") && !is_for_output ? "%f" : element->second;
      at += element->first.size();
    } else if ((upper[at] >= 'A' && upper[at] <= 'Z') || (upper[at] >= '0' && upper[at] <= '9')) {
      return unsupported(
          fmt::format("{} in the format {}", enquote(format.substr(at)), enquote(format)),
          "Only formats of dates and times are.");
    } else {
      pattern += format[at++];
    }
  }
  return pattern;
}

}  // namespace headgate::snowflake
