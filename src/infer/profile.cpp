#include "infer/profile.h"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <limits>

#include "decode/cell_reader.h"
#include "value/digits.h"
#include "value/json_kinds.h"
#include "value/numbers.h"
#include "value/text.h"

namespace headgate {
namespace {

constexpr std::uint64_t bit(std::size_t position) {
  return std::uint64_t{1} << position;
}

/// Whether it is a code, such as `00501`, `+4712345678` or `12E3`, of which a number would lose a
/// part. Programs that write an exponent give it a sign, or put a point before it.
bool is_code(std::string_view text) {
  if (text.contains('E') && text.find_first_of(".,+-") == std::string_view::npos) return true;
  if (text.starts_with('+') && text.find_first_of(".,") == std::string_view::npos) return true;
  if (text.starts_with('+') || text.starts_with('-')) text.remove_prefix(1);
  return text.size() > 1 && text[0] == '0' && is_digit(text[1]);
}

/// Whether it is how a report labels the row that sums the others.
bool is_total_label(std::string_view cell) {
  static constexpr auto labels = std::to_array<std::string_view>(
      {"Total", "TOTAL", "total", "Totals", "Total:", "Subtotal", "Grand Total", "Sum"});
  return std::ranges::contains(labels, cell);
}

bool survives_double(std::string_view text) {
  const auto number = NumberText::parse(text);
  const auto nearest = parse_double(text);
  if (!number || !nearest) return false;
  const std::string written = fmt::to_string(*nearest);
  return std::is_eq(number->compare(*NumberText::parse(written)));
}

}  // namespace

std::vector<Reading> possible_readings(const TimeZone& zone) {
  // The plain reading of numbers is the first, as Profiler::try_readings() expects.
  std::vector<Reading> readings;
  using Marks = std::pair<const char*, const char*>;
  for (const auto& [decimal, thousands] :
       {Marks(".", ""), Marks(".", ","), Marks(".", "'"), Marks(".", " "), Marks(",", ""),
        Marks(",", "."), Marks(",", " ")}) {
    const CellStyle style{.decimal_mark = decimal, .thousands_mark = thousands};
    readings.push_back({.column = {.type = ColumnType::number, .style = style},
                        .implied_by = style.decimal_mark == "." ? bit(0) : 0});
  }
  readings.push_back({.column = {.type = ColumnType::boolean}});

  const std::uint64_t plain_date = bit(readings.size());
  const std::uint64_t plain_instant = plain_date << 1;
  const std::uint64_t plain_local = plain_date << 2;
  for (const char* pattern :
       {"", "%d/%m/%Y", "%m/%d/%Y", "%d.%m.%Y", "%m.%d.%Y", "%d-%m-%Y", "%m-%d-%Y"}) {
    const CellStyle style{.date_format = pattern};
    readings.push_back(
        {.column = {.type = ColumnType::date, .style = style}, .implied_by = plain_date});
    const std::uint64_t instant = bit(readings.size());
    readings.push_back(
        {.column = {.type = ColumnType::instant, .style = style}, .implied_by = plain_instant});
    readings.push_back({.column = {.type = ColumnType::instant, .style = style, .timezone = zone},
                        .implied_by = instant | plain_local});
  }
  return readings;
}

void NumberShape::add(std::string_view number, char mark) {
  const auto* const exponent =
      std::ranges::find_if(number, [](char c) { return c == 'e' || c == 'E'; });
  const auto* const point = std::find(number.begin(), exponent, mark);
  const std::size_t whole = std::count_if(number.begin(), point, is_digit);
  const std::size_t fraction = std::count_if(point, exponent, is_digit);
  merge({.whole_digits = whole,
         .fraction_digits_min = fraction,
         .fraction_digits_max = fraction,
         .has_exponent = exponent != number.end()});
  if (whole > std::numeric_limits<std::int64_t>::digits10 && !exceeds_integer) {
    const auto exact = NumberText::parse(number);
    exceeds_integer = !exact || !to_integer(*exact);
  }
  if (whole + fraction > std::numeric_limits<double>::digits10 && !exceeds_double) {
    std::string pointed(number);
    std::ranges::replace(pointed, mark, '.');
    exceeds_double = !survives_double(pointed);
  }
}

void NumberShape::merge(const NumberShape& other) {
  whole_digits = std::max(whole_digits, other.whole_digits);
  fraction_digits_min = std::min(fraction_digits_min, other.fraction_digits_min);
  fraction_digits_max = std::max(fraction_digits_max, other.fraction_digits_max);
  has_exponent |= other.has_exponent;
  exceeds_integer |= other.exceeds_integer;
  exceeds_double |= other.exceeds_double;
}

void Profile::merge(const Profile& other) {
  readings &= other.readings;
  placeholders_seen |= other.placeholders_seen;
  kinds |= other.kinds;
  has_plain_cell |= other.has_plain_cell;
  has_total |= other.has_total;
  has_time_of_day |= other.has_time_of_day;
  has_true |= other.has_true;
  has_false |= other.has_false;
  has_boolean_word |= other.has_boolean_word;
  with_point.merge(other.with_point);
  with_comma.merge(other.with_comma);
}

void Profiler::add_cell(Profile& profile, std::string_view cell) {
  if (profile.readings == 0 && profile.has_plain_cell) return;
  cell = trim_spaces(cell);
  if (is_null_spelling(cell)) return;
  if (const auto* found = std::ranges::find(placeholders, cell); found != placeholders.end()) {
    profile.placeholders_seen |= bit(found - placeholders.begin());
  } else if (is_total_label(cell)) {
    profile.has_total = true;
  } else if ((cell.starts_with('{') || cell.starts_with('[')) && document_.parse(cell)) {
    add_json(profile, document_.root());
  } else {
    profile.has_plain_cell = true;
    try_readings(profile, cell, std::nullopt);
  }
}

void Profiler::add_json(Profile& profile, const JsonNode& value) {
  if (value.kind == JsonKind::null) return;
  profile.kinds |= bit(std::to_underlying(value.kind));
  if (value.kind == JsonKind::object || value.kind == JsonKind::array) {
    profile.readings = 0;
  } else if (profile.readings != 0) {
    try_readings(profile, value.kind == JsonKind::string ? value.text(scratch_) : value.raw(),
                 value.kind);
  }
}

void Profiler::try_readings(Profile& profile, std::string_view text,
                            std::optional<JsonKind> kind) const {
  const FileFormat format = kind ? FileFormat::json : FileFormat::csv;
  std::uint64_t taken = 0;
  bool is_point_number = false;
  bool is_comma_number = false;
  for (std::uint64_t left = profile.readings & (bit(readings_.size()) - 1); left != 0;
       left &= left - 1) {
    const int position = std::countr_zero(left);
    const auto& [column, implied_by] = readings_[position];
    const bool is_number = column.type == ColumnType::number;
    if ((kind && kind != json_kind_of(column.type)) || (is_number && !kind && is_code(text)))
      continue;
    // A plain number with no point is the same whatever the marks.
    const bool is_implied =
        (taken & implied_by) != 0 || (is_number && (taken & bit(0)) != 0 && !text.contains('.'));
    if (!is_implied) {
      const auto value = CellReader(column, format).read(text);
      if (!value) continue;
      if (column.type == ColumnType::boolean) {
        (value->integer != 0 ? profile.has_true : profile.has_false) = true;
        profile.has_boolean_word |= text.size() >= std::string_view("true").size();
      }
    }
    taken |= bit(position);
    if (is_number) (column.style.decimal_mark[0] == '.' ? is_point_number : is_comma_number) = true;
  }
  profile.readings = taken;
  profile.has_time_of_day |= text.contains(':');
  if (is_point_number) profile.with_point.add(text, '.');
  if (is_comma_number) profile.with_comma.add(text, kind ? '.' : ',');
}

}  // namespace headgate
