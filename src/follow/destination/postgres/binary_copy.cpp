#include "follow/destination/postgres/binary_copy.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>
#include <limits>

#include "base/buffer.h"
#include "value/times.h"

namespace headgate {
namespace {

using namespace std::string_view_literals;

constexpr auto copy_header = "PGCOPY\n\xFF\r\n\0\0\0\0\0\0\0\0\0"sv;
constexpr auto copy_trailer = "\xFF\xFF"sv;
/// PostgreSQL counts from the year 2000.
constexpr std::int64_t epoch_days = 10'957;
constexpr char jsonb_version = 1;
constexpr std::size_t numeric_groups_max = 11;
/// The most that a field takes, but for the bytes of a text.
constexpr std::size_t field_bytes_max = 4 + 8 + (2 * numeric_groups_max);

static_assert(std::endian::native == std::endian::little);

template <class Integer>
char* put(char* out, auto value) {
  const Integer swapped = std::byteswap(static_cast<Integer>(value));
  std::memcpy(out, &swapped, sizeof swapped);
  return out + sizeof swapped;
}

template <class Integer>
char* put_field(char* out, auto value) {
  return put<Integer>(put<std::int32_t>(out, sizeof(Integer)), value);
}

/// Groups of four decimal digits, aligned on the point.
template <class Integer>
char* put_numeric(char* out, Integer scaled, int scale) {
  constexpr auto powers = std::to_array({1, 10, 100, 1000, 10'000});
  Integer rest = scaled < 0 ? -scaled : scaled;
  std::array<std::int16_t, numeric_groups_max> groups{};
  int count = 0;
  if (const auto odd_digits = static_cast<std::size_t>(scale % 4); odd_digits != 0) {
    groups[0] = static_cast<std::int16_t>(rest % powers[odd_digits] * powers[4 - odd_digits]);
    rest /= powers[odd_digits];
    count = 1;
  }
  for (; rest != 0; rest /= powers[4]) {
    groups[static_cast<std::size_t>(count++)] = static_cast<std::int16_t>(rest % powers[4]);
  }
  out = put<std::int32_t>(out, 8 + (2 * count));
  out = put<std::int16_t>(out, count);
  out = put<std::int16_t>(out, count - ((scale + 3) / 4) - 1);
  out = put<std::int16_t>(out, scaled < 0 ? 0x4000 : 0);
  out = put<std::int16_t>(out, scale);
  while (count > 0) out = put<std::int16_t>(out, groups[static_cast<std::size_t>(--count)]);
  return out;
}

char* put_value(char* out, const Column& column, const ColumnValues& values, std::size_t row) {
  switch (column.type) {
    case ColumnType::integer:
      return put_field<std::int64_t>(out, values.integers[row]);
    case ColumnType::number:
      return put_field<std::int64_t>(out, std::bit_cast<std::int64_t>(values.numbers[row]));
    case ColumnType::decimal:
      // Dividing 128 bits is several times as slow.
      return column.precision <= std::numeric_limits<std::int64_t>::digits10
                 ? put_numeric(out, static_cast<std::int64_t>(values.decimals[row]), column.scale)
                 : put_numeric(out, values.decimals[row], column.scale);
    case ColumnType::boolean:
      return put_field<std::int8_t>(out, values.integers[row]);
    case ColumnType::date:
      return put_field<std::int32_t>(out, values.integers[row] - epoch_days);
    case ColumnType::instant:
      return put_field<std::int64_t>(out, values.integers[row] - (epoch_days * micros_per_day));
    case ColumnType::json:
      out = put<std::int8_t>(put<std::int32_t>(out, values.texts[row].size() + 1), jsonb_version);
      return std::ranges::copy(values.texts[row], out).out;
    default:
      out = put<std::int32_t>(out, values.texts[row].size());
      return std::ranges::copy(values.texts[row], out).out;
  }
}

void encode(const Contract& contract, const Batch& rows, CopyLayout layout, bool are_removed,
            Buffer<char>& bytes) {
  const std::size_t columns = contract.columns.size();
  std::vector<std::uint8_t> is_sent(columns, are_removed && !contract.primary_key.empty() ? 0 : 1);
  for (const std::size_t column : contract.primary_key) is_sent[column] = 1;
  std::size_t bound = rows.size() * (columns + 1) * field_bytes_max;
  for (std::size_t column = 0; column < columns; ++column) {
    for (const std::string_view text : rows.columns[column].texts) bound += text.size();
  }
  bytes.resize(bound);

  char* out = bytes.data();
  for (std::size_t row = 0; row < rows.size(); ++row) {
    out = put<std::int16_t>(out, layout == CopyLayout::flagged ? columns + 1 : columns);
    for (std::size_t column = 0; column < columns; ++column) {
      const ColumnValues& values = rows.columns[column];
      out = (values.present[row] & is_sent[column]) != 0
                ? put_value(out, contract.columns[column], values, row)
                : put<std::int32_t>(out, -1);
    }
    if (layout == CopyLayout::flagged) out = put_field<std::int8_t>(out, are_removed);
  }
  bytes.resize(static_cast<std::size_t>(out - bytes.data()));
}

}  // namespace

Result<std::string> write_binary_copy(const TableDelivery& delivery, CopyLayout layout,
                                      const PostgresConnection::CopySink& sink) {
  HG_ASSERT(layout == CopyLayout::flagged || delivery.removed_rows == 0);
  HG_TRY(sink(copy_header));
  Buffer<char> bytes;
  std::string mark = HG_TRY(delivery.read([&](const Batch& rows, bool are_removed) {
    encode(*delivery.table.contract, rows, layout, are_removed, bytes);
    return sink(bytes.view());
  }));
  HG_TRY(sink(copy_trailer));
  return mark;
}

}  // namespace headgate
