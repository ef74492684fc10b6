#include "follow/destination/row_screen.h"

#include <algorithm>
#include <ranges>
#include <span>

#include "value/digits.h"
#include "value/numbers.h"
#include "value/times.h"

namespace headgate {
namespace {

constexpr std::int64_t postgres_whole_digits_max = 131'072;
constexpr std::int64_t postgres_fraction_digits_max = 16'383;
constexpr std::size_t postgres_key_bytes_max = 2704;
constexpr std::size_t postgres_row_bytes_max = 8160;
/// A longer value can leave its row, for a pointer that is no longer.
constexpr std::size_t postgres_inline_bytes_max = 24;
constexpr std::size_t double_digits = 17;

/// The days from `first` up to, but not including, `end`.
struct DayRange {
  std::int64_t first;
  std::int64_t end;
  std::string_view reason;
};
constexpr DayRange clickhouse_days{-25'567, 120'530,
                                   "ClickHouse holds only the years 1900 to 2299."};
constexpr DayRange snowflake_days{-719'162, 2'932'897, "Snowflake holds only the years 1 to 9999."};

/// A quick look that spares most JSON its parse.
bool may_trouble_postgres(std::string_view json) {
  if (std::cmp_greater(json.size(), postgres_fraction_digits_max)) return true;
  bool has_exponent = false;
  for (std::size_t at = 1; at < json.size(); ++at) {
    has_exponent |= is_digit(json[at - 1]) && (json[at] | ' ') == 'e';
  }
  return has_exponent || json.contains("\\u0000");
}

bool fits_postgres(const NumberText& number) {
  return std::ssize(number.whole) + number.exponent <= postgres_whole_digits_max &&
         std::ssize(number.fraction) - number.exponent <= postgres_fraction_digits_max;
}

/// Snowflake keeps a number exactly if it has no exponent and 38 digits, and else as a double.
bool fits_snowflake(const NumberText& number, std::string_view text) {
  const std::size_t digits = number.whole.size() + number.fraction.size();
  if (!number.has_exponent && digits <= decimal_precision_max) return true;
  return number.significant_digits().size() <= double_digits && parse_double(text);
}

std::size_t aligned(std::size_t offset, std::size_t to) {
  return (offset + to - 1) / to * to;
}

/// Where a value ends that PostgreSQL stores at `offset`, or a little later.
std::size_t postgres_end(std::size_t offset, const Column& column, std::size_t text_bytes) {
  switch (column.type) {
    case ColumnType::boolean:
      return offset + 1;
    case ColumnType::date:
      return aligned(offset, 4) + 4;
    case ColumnType::decimal:
      return offset + 7 + static_cast<std::size_t>(column.precision / 2);
    case ColumnType::json:
      return offset + postgres_inline_bytes_max;
    case ColumnType::text:
      return text_bytes < 127 ? offset + 1 + text_bytes : aligned(offset, 4) + 4 + text_bytes;
    default:
      return aligned(offset, 8) + 8;
  }
}

}  // namespace

std::vector<Misfit> RowScreen::find(const Batch& rows) {
  std::vector<Misfit> misfits;
  for (std::size_t column = 0; column < contract_.columns.size(); ++column) {
    check_column(rows.columns[column], column, misfits);
  }
  if (dialect_ == Dialect::postgres) check_postgres_sizes(rows, misfits);
  std::ranges::stable_sort(misfits, {}, &Misfit::row);
  misfits.erase(std::ranges::unique(misfits, {}, &Misfit::row).begin(), misfits.end());
  return misfits;
}

std::size_t RowScreen::sift(Batch& rows) {
  const std::vector<Misfit> misfits = find(rows);
  if (misfits.empty()) return 0;
  std::vector<std::uint32_t> kept;
  for (std::uint32_t row = 0; row < rows.size(); ++row) {
    if (!std::ranges::binary_search(misfits, row, {}, &Misfit::row)) kept.push_back(row);
  }
  rows.keep(kept);
  return misfits.size();
}

void RowScreen::check_column(const ColumnValues& values, std::size_t column,
                             std::vector<Misfit>& misfits) {
  const auto check = [&](const auto& fault_of) {
    for (std::uint32_t row = 0; row < values.size(); ++row) {
      if (values.present[row] == 0) continue;
      const std::string_view reason = fault_of(row);
      if (!reason.empty()) misfits.push_back({.row = row, .column = column, .reason = reason});
    }
  };
  const bool is_time = values.type == ColumnType::date || values.type == ColumnType::instant;
  if (is_time && dialect_ != Dialect::postgres) {
    const DayRange& days = dialect_ == Dialect::clickhouse ? clickhouse_days : snowflake_days;
    const std::int64_t day = values.type == ColumnType::date ? 1 : micros_per_day;
    check([&](std::uint32_t row) {
      const std::int64_t value = values.integers[row];
      return value >= days.first * day && value < days.end * day ? "" : days.reason;
    });
  } else if (values.type == ColumnType::text && dialect_ == Dialect::postgres) {
    check([&](std::uint32_t row) -> std::string_view {
      return values.texts[row].contains('\0') ? "PostgreSQL cannot hold a NUL character." : "";
    });
  } else if (values.type == ColumnType::json && dialect_ != Dialect::clickhouse) {
    check([&](std::uint32_t row) { return json_fault(values.texts[row]); });
  }
}

std::string_view RowScreen::json_fault(std::string_view text) {
  const bool is_postgres = dialect_ == Dialect::postgres;
  if (is_postgres && !may_trouble_postgres(text)) return "";
  if (!document_.parse(text)) return "The JSON cannot be read.";
  for (const JsonNode& node : std::span(&document_.root(), document_.root().node_count)) {
    if (is_postgres && node.kind == JsonKind::string && node.escaped &&
        node.text().contains('\0')) {
      return "PostgreSQL cannot hold a NUL character, even in JSON.";
    }
    const auto number =
        node.kind == JsonKind::number ? NumberText::parse(node.raw()) : std::nullopt;
    if (!number) continue;
    if (is_postgres && !fits_postgres(*number)) {
      return "A number in the JSON has more digits than PostgreSQL holds.";
    }
    if (!is_postgres && !fits_snowflake(*number, node.raw())) {
      return "Snowflake would round a number in the JSON.";
    }
  }
  return "";
}

void RowScreen::check_postgres_sizes(const Batch& rows, std::vector<Misfit>& misfits) const {
  const std::vector<Column>& columns = contract_.columns;
  const auto text_bytes = [&](std::size_t column, std::uint32_t row) {
    return columns[column].type == ColumnType::text ? rows.columns[column].texts[row].size() : 0;
  };
  const std::size_t header_bytes = aligned(24 + (columns.size() / 8), 8);
  std::size_t widest_row = header_bytes;
  for (const Column& column : columns) {
    widest_row = postgres_end(widest_row, column, postgres_inline_bytes_max);
  }
  for (std::uint32_t row = 0; row < rows.size(); ++row) {
    std::size_t key_bytes = 8;
    for (const std::size_t column : contract_.primary_key) {
      key_bytes = postgres_end(key_bytes, columns[column], text_bytes(column, row));
    }
    if (key_bytes > postgres_key_bytes_max) {
      misfits.push_back({.row = row, .reason = "The key is too long for an index in PostgreSQL."});
    }
    if (widest_row <= postgres_row_bytes_max) continue;
    std::size_t row_bytes = header_bytes;
    for (std::size_t column = 0; column < columns.size(); ++column) {
      if (rows.columns[column].present[row] == 0) continue;
      row_bytes = postgres_end(row_bytes, columns[column],
                               std::min(text_bytes(column, row), postgres_inline_bytes_max));
    }
    if (row_bytes > postgres_row_bytes_max) {
      misfits.push_back(
          {.row = row, .reason = "The row has too many values for a page in PostgreSQL."});
    }
  }
}

}  // namespace headgate
