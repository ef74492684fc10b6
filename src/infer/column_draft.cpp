#include "infer/column_draft.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <optional>

#include "value/numbers.h"

namespace headgate {
namespace {

ColumnDraft text_because(std::string doubt) {
  return {.column = {.type = ColumnType::text}, .doubt = std::move(doubt)};
}

/// The plainest reading that took every value and satisfies `wanted`, or null.
template <class Wanted>
const Column* find_reading(const Profile& profile, const std::vector<Reading>& readings,
                           Wanted wanted) {
  for (std::size_t position = 0; position < readings.size(); ++position) {
    const Column& column = readings[position].column;
    if (((profile.readings >> position) & 1U) != 0 && wanted(column)) return &column;
  }
  return nullptr;
}

const Column* find_number(const Profile& profile, const std::vector<Reading>& readings,
                          std::string_view mark) {
  return find_reading(profile, readings, [mark](const Column& column) {
    return column.type == ColumnType::number && column.style.decimal_mark == mark;
  });
}

/// Nothing if no type of number holds them all.
std::optional<ColumnDraft> draft_by_shape(Column column, const NumberShape& shape) {
  // Room to grow, in the sizes that databases store as 64 and 128 bits.
  constexpr std::size_t short_precision = 18;
  constexpr std::size_t spare_digits = 2;
  const std::size_t scale = shape.fraction_digits_max;
  const std::size_t digits = shape.whole_digits + scale;
  if (shape.has_exponent) {
    return ColumnDraft{.column = std::move(column),
                       .doubt = shape.exceeds_double
                                    ? "is a double, which keeps fewer digits than "
                                      "some values have. If they count, make it text."
                                    : ""};
  }
  const bool is_like_money = scale == 2 && shape.fraction_digits_min == 2;
  if (scale == 0 && !shape.exceeds_integer) {
    column.type = ColumnType::integer;
  } else if ((scale == 0 || is_like_money || shape.exceeds_double) &&
             digits <= decimal_precision_max) {
    column.type = ColumnType::decimal;
    column.precision =
        digits + spare_digits <= short_precision ? short_precision : decimal_precision_max;
    column.scale = static_cast<int>(scale);
  } else if (shape.exceeds_double) {
    return std::nullopt;
  }
  return ColumnDraft{.column = std::move(column)};
}

std::optional<ColumnDraft> draft_number(const Profile& profile,
                                        const std::vector<Reading>& readings,
                                        bool has_decimal_commas) {
  const Column* point = find_number(profile, readings, ".");
  const Column* comma = find_number(profile, readings, ",");
  if (point != nullptr && comma != nullptr && profile.has_plain_cell) {
    // `1.234` alone is read as everyone would; it is in doubt only beside decimal commas.
    const bool has_commas = point->style.thousands_mark == ",";
    if (has_commas || (has_decimal_commas && comma->style.thousands_mark == ".")) {
      return text_because(fmt::format(
          "is left as text: in numbers like 1{0}234, the mark could be the decimal one or the "
          "thousands one. Make it a number, and set decimalMark or thousandsMark to \"{0}\".",
          has_commas ? "," : "."));
    }
  }
  if (point != nullptr) {
    auto draft = draft_by_shape(*point, profile.with_point);
    if (draft && comma != nullptr && profile.has_plain_cell && comma->style.thousands_mark == ".") {
      draft->doubt =
          R"(has only numbers like 1.234, and the point is taken for the decimal mark. If it )"
          R"(groups thousands, set "decimalMark": "," and "thousandsMark": ".".)";
    }
    return draft;
  }
  return comma != nullptr ? draft_by_shape(*comma, profile.with_comma) : std::nullopt;
}

std::optional<ColumnDraft> draft_moment(const Profile& profile,
                                        const std::vector<Reading>& readings) {
  const auto is_moment = [&](const Column& column) {
    return column.type == ColumnType::instant ||
           (column.type == ColumnType::date && !profile.has_time_of_day);
  };
  const Column* first = find_reading(profile, readings, is_moment);
  if (first == nullptr) return std::nullopt;
  const std::string& pattern = first->style.date_format;
  const Column* rival = find_reading(profile, readings, [&](const Column& column) {
    return is_moment(column) && column.style.date_format != pattern;
  });
  if (pattern.empty() || rival == nullptr) return ColumnDraft{.column = *first};
  return text_because(fmt::format(
      R"(is left as text: the data cannot say whether the day or the month is first. Add "format": )"
      R"("{}", with "dateFormat": "{}" or "{}"{}.)",
      first->type == ColumnType::date ? "date" : "date-time", pattern, rival->style.date_format,
      first->timezone ? ", and a \"timezone\"" : ""));
}

std::optional<ColumnDraft> draft_typed(const Profile& profile, const std::vector<Reading>& readings,
                                       bool has_decimal_commas) {
  if (auto number = draft_number(profile, readings, has_decimal_commas)) return number;
  const Column* boolean = find_reading(
      profile, readings, [](const Column& column) { return column.type == ColumnType::boolean; });
  if (boolean != nullptr && (profile.has_boolean_word || (profile.has_true && profile.has_false))) {
    return ColumnDraft{.column = *boolean};
  }
  return draft_moment(profile, readings);
}

ColumnDraft draft_untyped(const Profile& profile) {
  static constexpr auto type_names = std::to_array<std::pair<JsonKind, std::string_view>>({
      {JsonKind::object, "object"},
      {JsonKind::array, "array"},
      {JsonKind::string, "string"},
      {JsonKind::number, "number"},
      {JsonKind::boolean, "boolean"},
  });
  ColumnDraft draft{.column = {.type = ColumnType::json}};
  for (const auto& [kind, name] : type_names) {
    if (profile.has_kind(kind)) draft.json_types.emplace_back(name);
  }
  const bool has_text =
      profile.has_plain_cell || profile.has_total || profile.placeholders_seen != 0;
  if (has_text || draft.json_types == std::vector<std::string>{"string"}) return text_because("");
  // Numbers that nothing holds exactly are kept as they were sent.
  if (draft.json_types == std::vector<std::string>{"number"}) draft.json_types.clear();
  return draft;
}

}  // namespace

bool needs_decimal_comma(const Profile& profile, const std::vector<Reading>& readings) {
  return find_number(profile, readings, ".") == nullptr &&
         find_number(profile, readings, ",") != nullptr;
}

ColumnDraft draft_column(const Profile& profile, const std::vector<Reading>& readings,
                         bool has_decimal_commas) {
  if (profile.kinds == 0 && !profile.has_plain_cell) {
    return text_because(profile.has_total ? "" : "has no values to learn from, so it is text.");
  }
  std::optional<ColumnDraft> typed = draft_typed(profile, readings, has_decimal_commas);
  if (!typed) return draft_untyped(profile);
  if (profile.has_total) {
    ColumnDraft draft = draft_untyped(profile);
    draft.doubt =
        "has a cell such as \"Total\", so a row that sums the others would load as data. Give "
        "the column its type, and such rows are rejected.";
    return draft;
  }
  if (profile.placeholders_seen == 0 || typed->column.type == ColumnType::text) return *typed;

  std::vector<std::string_view> seen;
  for (std::size_t position = 0; position < placeholders.size(); ++position) {
    if (((profile.placeholders_seen >> position) & 1U) != 0) seen.push_back(placeholders[position]);
  }
  const std::string list = fmt::format("\"{}\"", fmt::join(seen, "\", \""));
  // Where JSON files have numbers or booleans for it, text is no way out.
  if (profile.has_kind(JsonKind::number) || profile.has_kind(JsonKind::boolean)) {
    typed->column.style.null_values.assign(seen.begin(), seen.end());
    typed->doubt = fmt::format("has {}, which is taken to mean no value.", list);
    return *typed;
  }
  return text_because(fmt::format(R"(is left as text only because of {0}. If that means no value, )"
                                  R"(add "nullValues": [{0}] and give the column its type.)",
                                  list));
}

}  // namespace headgate
