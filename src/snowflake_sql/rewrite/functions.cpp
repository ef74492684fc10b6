#include "snowflake_sql/rewrite/functions.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>

#include "query/sql_text.h"
#include "value/text.h"

namespace headgate::snowflake {
namespace {

using enum Value::Type;
using Arguments = std::span<const Value>;
using Family = DataType::Family;

/// `names` has a space on both sides of each.
bool is_among(std::string_view name, std::string_view names) {
  return names.contains(fmt::format(" {} ", name));
}

constexpr std::size_t any_count = SIZE_MAX;

/// In `sql`, `@r0` is the first argument as it is, `@t0` as text, `@n0` as a number and `@v0` as a
/// variant. `@r*` is all of them.
struct Rule {
  std::string_view names;
  std::size_t count;
  std::string_view sql;
  Value::Type type = unknown;
};

constexpr auto own_rules = std::to_array<Rule>({
    {" iff ", 3, "(CASE WHEN @r0 THEN @r1 ELSE @r2 END)"},
    {" nvl ", 2, "coalesce(@r0, @r1)"},
    {" nvl2 ", 3, "(CASE WHEN @r0 IS NOT NULL THEN @r1 ELSE @r2 END)"},
    {" equal_null ", 2, "(@r0 IS NOT DISTINCT FROM @r1)", boolean},
    {" zeroifnull ", 1, "coalesce(@n0, 0)", number},
    {" nullifzero ", 1, "nullif(@n0, 0)", number},
    {" div0 ", 2, "(CASE WHEN @n1 = 0 THEN 0 ELSE @n0 / @n1 END)", number},
    {" square ", 1, "pow(@n0, 2)", number},
    {" parse_json ", 1, "CAST(@t0 AS JSON)", variant},
    {" try_parse_json ", 1, "TRY_CAST(@t0 AS JSON)", variant},
    {" to_variant ", 1, "@v0", variant},
    {" object_construct_keep_null ", any_count, "json_object(@r*)", variant},
    {" array_construct ", any_count, "json_array(@r*)", variant},
    {" object_keys ", 1, "to_json(list_sort(json_keys(@v0)))", variant},
    {" array_size ", 1,
     "(CASE WHEN json_type(@v0) = 'ARRAY' THEN json_array_length(@v0)::BIGINT END)", number},
    {" get ", 2, "json_extract(@v0, @r1)", variant},
    {" get_path ", 2, "json_extract(@v0, replace('$.' || @t1, '$.[', '$['))", variant},
    {" is_null_value ", 1, "(json_type(@v0) = 'NULL')", boolean},
    {" is_array ", 1, "(json_type(@v0) = 'ARRAY')", boolean},
    {" is_object ", 1, "(json_type(@v0) = 'OBJECT')", boolean},
    {" strip_null_value ", 1, "(CASE WHEN json_type(@v0) <> 'NULL' THEN @v0 END)", variant},
    {" to_varchar to_char ", 1, "@t0", text},
    {" charindex ", 2, "strpos(@t1, @t0)", number},
    {" startswith ", 2, "starts_with(@t0, @t1)", boolean},
    {" endswith ", 2, "ends_with(@t0, @t1)", boolean},
    {" regexp_like rlike ", 2, "regexp_full_match(@t0, @t1)", boolean},
    {" regexp_like rlike ", 3, "regexp_full_match(@t0, @t1, @t2)", boolean},
    {" regexp_count ", 2, "len(regexp_extract_all(@t0, @t1))", number},
    {" regexp_substr ", 2, "regexp_extract_all(@t0, @t1)[1]", text},
    {" regexp_substr ", 3, "regexp_extract_all(substr(@t0, @r2), @t1)[1]", text},
    {" regexp_substr ", 4, "regexp_extract_all(substr(@t0, @r2), @t1)[@r3]", text},
    {" regexp_substr ", 5,
     "regexp_extract_all(substr(@t0, @r2), @t1, contains(@t4, 'e')::INT, replace(@t4, 'e', "
     "''))[@r3]",
     text},
    {" regexp_substr ", 6,
     "regexp_extract_all(substr(@t0, @r2), @t1, @r5, replace(@t4, 'e', ''))[@r3]", text},
    {" date_from_parts ", 3, "make_date(@r*)"},
    {" sysdate ", 0, "timezone('UTC', now())"},
    {" uuid_string ", 0, "uuid()::VARCHAR", text},
});

/// DuckDB has these names for something else.
constexpr auto differing_rules = std::to_array<Rule>({
    {" current_timestamp ", 0, "now()"},
    {" split ", 2, "to_json(string_split(@t0, @t1))", variant},
    {" regexp_replace ", 2, "regexp_replace(@t0, @t1, '', 'g')", text},
    {" regexp_replace ", 3, "regexp_replace(@t0, @t1, @t2, 'g')", text},
    {" substr substring ", 3, "substr(@t0, coalesce(nullif(@r1, 0), @r1 + 1), @r2)", text},
    {" listagg ", 1, "string_agg(@r0, '')", text},
});

constexpr std::string_view own_date_functions =
    " dateadd timeadd timestampadd timediff timestampdiff ";

struct Conversion {
  std::string_view names;
  Family family;
};

constexpr auto conversions = std::to_array<Conversion>({
    {" to_number to_decimal to_numeric ", Family::decimal},
    {" to_double ", Family::floating},
    {" to_boolean ", Family::boolean},
    {" to_date date ", Family::date},
    {" to_time ", Family::time},
    {" to_timestamp to_timestamp_ntz ", Family::timestamp},
    {" to_timestamp_tz to_timestamp_ltz ", Family::instant},
});

const Conversion* conversion_named(std::string_view name) {
  if (name.starts_with("try_to_")) name.remove_prefix(4);
  const auto* const found = std::ranges::find_if(
      conversions, [&](const Conversion& conversion) { return is_among(name, conversion.names); });
  return found == conversions.end() ? nullptr : found;
}

std::string joined(Arguments arguments, std::string_view between,
                   Value (*convert)(const Value&) = nullptr) {
  std::string sql;
  for (const Value& argument : arguments) {
    if (!sql.empty()) sql += between;
    sql += convert != nullptr ? convert(argument).sql : argument.sql;
  }
  return sql;
}

std::string expand(std::string_view pattern, Arguments arguments) {
  std::string sql;
  for (std::size_t at = 0; at < pattern.size(); ++at) {
    if (pattern[at] != '@') {
      sql += pattern[at];
      continue;
    }
    const char form = pattern[++at];
    if (pattern[++at] == '*') {
      sql += joined(arguments, ", ");
      continue;
    }
    const Value& argument = arguments[pattern[at] - '0'];
    sql += form == 't'   ? as_text(argument).sql
           : form == 'n' ? as_number(argument).sql
           : form == 'v' ? as_variant(argument).sql
                         : argument.sql;
  }
  return sql;
}

std::unexpected<Error> bad_arguments(std::string_view name) {
  return unsupported(upper_case(name) + " with these arguments");
}

Result<Value> convert(std::string_view name, Family family, Arguments arguments) {
  if (arguments.empty()) return bad_arguments(name);
  const bool is_try = name.starts_with("try_");
  const Arguments more = arguments.subspan(1);
  if (!std::ranges::all_of(more, [](const Value& value) { return value.literal.has_value(); })) {
    return bad_arguments(name);
  }
  DataType type{.family = family};
  if (family == Family::decimal && !more.empty()) {
    const std::string written = fmt::format("NUMBER({})", joined(more, ","));
    const std::vector<Token> tokens = tokens_of(written);
    Parser parser(tokens);
    const auto sized = DataType::accept(parser);
    if (!sized) return bad_arguments(name);
    return cast(arguments[0], *sized, is_try);
  }
  if (more.empty() || equals_ascii_lower(*more[0].literal, "auto")) {
    return cast(family < Family::text ? arguments[0] : as_text(arguments[0]), type, is_try);
  }
  if (more.size() > 1 || family < Family::text) return bad_arguments(name);
  const std::string moment =
      more[0].type == number
          ? expand(
                "make_timestamp(CAST(CAST(@t0 AS DECIMAL(30,6)) * 1000000 AS HUGEINT) "
                "// CAST(pow(10, @r1) AS HUGEINT))",
                arguments)
          : fmt::format("{}strptime({}, {})", is_try ? "try_" : "", as_text(arguments[0]).sql,
                        sql_string(HG_TRY(time_pattern(*more[0].literal))));
  return Value{fmt::format("{}(CAST({} AS {}))", is_try && more[0].type == number ? "TRY" : "",
                           moment, type.sql())};
}

Value as_timestamp(const Value& value) {
  return value.type == unknown ? value : cast(value, {.family = Family::timestamp});
}

Result<Value> date_arithmetic(std::string_view name, Arguments arguments) {
  if (arguments.size() != 3 || !arguments[0].literal) return bad_arguments(name);
  const std::string& part = *arguments[0].literal;
  if (!date_part_named(part)) return unsupported("the date part " + enquote(part));
  const std::string end = as_timestamp(arguments[2]).sql;
  if (name.ends_with("diff")) {
    return Value{fmt::format("datediff('{}', {}, {})", part, as_timestamp(arguments[1]).sql, end),
                 number};
  }
  const std::string sum =
      fmt::format("{} + ({}) * INTERVAL '1 {}'", end, as_number(arguments[1]).sql, part);
  // A date stays one, unless a part of a day is added.
  if (!is_among(part, " year quarter month week day ")) return Value{fmt::format("({})", sum)};
  return Value{fmt::format("cast_to_type({}, {})", sum, end)};
}

Value split_part(Arguments arguments) {
  const auto& delimiter = arguments[1].literal;
  const auto& place = arguments[2].literal;
  if (delimiter && !delimiter->empty() && place &&
      place->find_first_not_of('0') != std::string::npos) {
    return {expand("split_part(@t0, @t1, @r2)", arguments), text};
  }
  return {with_it(expand("{'s': @t0, 'd': @t1, 'n': CAST(@n2 AS BIGINT)}", arguments),
                  fmt::format("CASE WHEN {0}.n IS NULL OR {0}.s IS NULL THEN NULL WHEN {0}.d <> '' "
                              "THEN split_part({0}.s, {0}.d, coalesce(nullif({0}.n, 0), 1)) WHEN "
                              "{0}.d = '' THEN if(abs({0}.n) <= 1, {0}.s, '') END",
                              "headgate$it")),
          text};
}

/// A pair with SQL's null is left out. JSON's null stays, at any depth.
Value object_construct(Arguments arguments) {
  if (arguments.empty()) return {"json_object()", variant};
  std::string pairs;
  for (std::size_t at = 0; at < arguments.size(); at += 2) {
    pairs +=
        expand(at == 0 ? "{'k': @t0, 'v': @v1}" : ", {'k': @t0, 'v': @v1}", arguments.subspan(at));
  }
  return {fmt::format("to_json(map_from_entries(list_filter([{0}], lambda {1}: {1}.k IS NOT NULL "
                      "AND {1}.v IS NOT NULL)))",
                      pairs, "headgate$it"),
          variant};
}

Value decode(Arguments arguments) {
  std::string sql = "(CASE";
  for (std::size_t at = 1; at + 1 < arguments.size(); at += 2) {
    sql += fmt::format(" WHEN {} IS NOT DISTINCT FROM {} THEN {}",
                       as_type_of(arguments[0], arguments[at]).sql, arguments[at].sql,
                       arguments[at + 1].sql);
  }
  return {sql + (arguments.size() % 2 == 0 ? " ELSE " + arguments.back().sql : "") + " END)"};
}

std::optional<Value> translate_on_variant(std::string_view name, Arguments arguments) {
  if (arguments.size() == 2 && name == "array_contains" && arguments[1].is_variant()) {
    return Value{expand("list_contains(json_extract(@r1, '$[*]'), @v0)", arguments), boolean};
  }
  if (arguments.empty() || !arguments[0].is_variant()) return std::nullopt;
  if (arguments.size() == 2 && name == "array_to_string") {
    return Value{expand("array_to_string(json_extract_string(@r0, '$[*]'), @t1)", arguments), text};
  }
  if (arguments.size() != 1) return std::nullopt;
  if (name == "min" || name == "max") {
    return Value{fmt::format("arg_{}({}, {})", name, arguments[0].sql, sort_key(arguments[0]).sql),
                 variant};
  }
  if (name == "to_json") return Value{expand("CAST(@r0 AS VARCHAR)", arguments), text};
  if (name != "typeof") return std::nullopt;
  return Value{
      expand("MAP {'NULL': 'NULL_VALUE', 'UBIGINT': 'INTEGER', 'BIGINT': 'INTEGER', 'DOUBLE': "
             "'DECIMAL', 'VARCHAR': 'VARCHAR', 'BOOLEAN': 'BOOLEAN', 'ARRAY': 'ARRAY', "
             "'OBJECT': 'OBJECT'}[json_type(@r0)]",
             arguments),
      text};
}

}  // namespace

bool is_own_function(std::string_view name) {
  return std::ranges::any_of(own_rules,
                             [&](const Rule& rule) { return is_among(name, rule.names); }) ||
         is_among(name, own_date_functions) || name == "object_construct" ||
         (conversion_named(name) != nullptr && !is_among(name, " date to_timestamp "));
}

bool takes_date_part(std::string_view name) {
  return is_among(name, own_date_functions) || is_among(name, " datediff date_trunc date_part ");
}

std::optional<std::string_view> date_part_named(std::string_view word) {
  for (const std::string_view names :
       {" year y yy yyyy yr years ", " quarter q qtr quarters ", " month mm mon mons months ",
        " week w wk weeks ", " day d dd days ", " hour h hh hr hours ", " minute m mi min minutes ",
        " second s sec seconds ", " millisecond ms msec milliseconds ",
        " microsecond us usec microseconds "}) {
    if (is_among(word, names)) return names.substr(1, names.find(' ', 1) - 1);
  }
  return std::nullopt;
}

bool is_volatile_function(std::string_view name) {
  return is_among(name, " random uuid uuid_string uuidv4 uuidv7 gen_random_uuid nextval error ");
}

Value::Type convert_arguments(std::string_view name, std::span<Value> arguments) {
  if (is_among(
          name,
          " sum avg median stddev stddev_pop stddev_samp variance var_pop var_samp abs round ceil "
          "floor trunc sqrt ln log exp pow power mod sign corr quantile_cont ")) {
    for (Value& argument : arguments) argument = as_number(argument);
  } else if (is_among(
                 name,
                 " upper lower length len trim ltrim rtrim substr substring left right replace "
                 "contains concat_ws lpad rpad reverse md5 sha1 listagg string_agg starts_with "
                 "ends_with regexp_matches regexp_extract strptime translate ")) {
    for (Value& argument : arguments) {
      if (argument.is_variant()) argument = as_text(argument);
    }
  } else if (is_among(
                 name,
                 " coalesce nvl ifnull nullif iff nvl2 equal_null greatest least any_value ") &&
             !arguments.empty()) {
    // A literal among variants says which type is meant.
    const auto values = arguments.subspan(name == "iff" || name == "nvl2" ? 1 : 0);
    const auto typed = std::ranges::find_if(
        values, [](const Value& value) { return value.type != unknown && !value.is_variant(); });
    if (typed != values.end()) {
      for (Value& value : values) value = as_type_of(value, *typed);
    } else if (name == "greatest" || name == "least") {
      for (Value& value : values) value = as_number(value);
    } else if (name != "equal_null" && std::ranges::any_of(values, &Value::is_variant)) {
      return variant;
    }
  }
  return unknown;
}

Result<std::optional<Value>> translate_call(std::string_view name, Arguments arguments) {
  for (const auto rules :
       {std::span<const Rule>(own_rules), std::span<const Rule>(differing_rules)}) {
    for (const Rule& rule : rules) {
      if (is_among(name, rule.names) &&
          (rule.count == any_count || rule.count == arguments.size())) {
        return Value{expand(rule.sql, arguments), rule.type};
      }
    }
  }
  if (const Conversion* conversion = conversion_named(name)) {
    return convert(name, conversion->family, arguments);
  }
  if (is_among(name, own_date_functions) || name == "datediff")
    return date_arithmetic(name, arguments);
  if (is_among(name, " to_char to_varchar ") && arguments.size() == 2 && arguments[1].literal) {
    return Value{fmt::format("strftime({}, {})", as_timestamp(arguments[0]).sql,
                             sql_string(HG_TRY(time_pattern(*arguments[1].literal, true)))),
                 text};
  }
  if (name == "split_part" && arguments.size() == 3) return split_part(arguments);
  if (name == "object_construct" && arguments.size() % 2 == 0) return object_construct(arguments);
  if (name == "decode" && arguments.size() >= 3) return decode(arguments);
  if (name == "concat" && !arguments.empty())
    return Value{'(' + joined(arguments, " || ", as_text) + ')', text};
  if ((name == "greatest" || name == "least") && arguments.size() > 1) {
    return Value{fmt::format("(CASE WHEN {} IS NOT NULL THEN {}({}) END)",
                             joined(arguments, " IS NOT NULL AND "), name,
                             joined(arguments, ", "))};
  }
  if (is_own_function(name)) return bad_arguments(name);
  return translate_on_variant(name, arguments);
}

}  // namespace headgate::snowflake
