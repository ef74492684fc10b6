#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <string_view>

#include "base/buffer.h"
#include "value/json_tokens.h"
#include "value/times.h"

// Short cuts for the commonest spelling of each type. They return false for any other, which the
// CellReader then reads or rejects. They take eight bytes at a time, past the cell's end, and do
// not branch on its length, sign or value: a wrong branch costs more than the whole cell.

namespace headgate {

inline constexpr std::array<std::int64_t, 19> powers_of_ten = [] {
  std::array<std::int64_t, 19> powers{1};
  for (std::size_t power = 1; power < powers.size(); ++power)
    powers[power] = powers[power - 1] * 10;
  return powers;
}();

/// From one to eight digits.
[[gnu::always_inline]] inline bool read_digits(const char* at, std::size_t count,
                                               std::int64_t& value) {
  if (count - 1 >= 8) return false;
  std::uint64_t digits = (read_unaligned<std::uint64_t>(at) ^ 0x3030'3030'3030'3030U)
                         << (64 - (count * 8));
  const bool are_digits =
      ((digits | (digits + 0x7676'7676'7676'7676U)) & 0x8080'8080'8080'8080U) == 0;
  digits = ((digits * 0xA01) >> 8) & 0x00FF'00FF'00FF'00FFU;
  digits = ((digits * 0x64'0001) >> 16) & 0x0000'FFFF'0000'FFFFU;
  value = static_cast<std::int64_t>((digits * 0x2710'0000'0001) >> 32);
  return are_digits;
}

/// From one to sixteen digits.
[[gnu::always_inline]] inline bool read_long_digits(const char* at, std::size_t count,
                                                    std::int64_t& value) {
  if (count <= 8) [[likely]]
    return read_digits(at, count, value);
  std::int64_t low = 0;
  if (!read_digits(at, count - 8, value) || !read_digits(at + count - 8, 8, low)) return false;
  value = (value * powers_of_ten[8]) + low;
  return true;
}

/// Takes off a minus, and returns -1 if there was one and 0 if not.
[[gnu::always_inline]] inline std::int64_t take_minus(std::string_view& cell) {
  const auto count = static_cast<std::size_t>(cell.front() == '-');
  cell.remove_prefix(count);
  return -static_cast<std::int64_t>(count);
}

[[gnu::always_inline]] inline bool read_plain_integer(std::string_view cell, std::int64_t& value) {
  const std::int64_t sign = take_minus(cell);
  std::int64_t size = 0;
  if (!read_long_digits(cell.data(), cell.size(), size)) return false;
  value = (size ^ sign) - sign;
  return true;
}

/// A number of at most 15 digits, which a double holds exactly.
struct PlainNumber {
  std::int64_t sign;
  std::int64_t digits;
  std::size_t fraction_digits;
};

[[gnu::always_inline]] inline bool read_plain_number(std::string_view cell, char mark,
                                                     PlainNumber& number) {
  number.sign = take_minus(cell);
  const char* const at = std::to_address(cell.begin());
  const std::size_t whole = skip_digits(at) - at;
  if (cell.size() > 16 || !read_digits(at, whole, number.digits)) return false;
  number.fraction_digits = 0;
  if (whole == cell.size()) return true;
  number.fraction_digits = cell.size() - whole - 1;
  std::int64_t fraction = 0;
  if (at[whole] != mark || !read_long_digits(at + whole + 1, number.fraction_digits, fraction))
    return false;
  number.digits = (number.digits * powers_of_ten[number.fraction_digits]) + fraction;
  return true;
}

[[gnu::always_inline]] inline bool read_plain_double(std::string_view cell, char mark,
                                                     double& value) {
  PlainNumber number{};
  if (!read_plain_number(cell, mark, number)) return false;
  // Both are exact, so the quotient is correctly rounded.
  const double size = static_cast<double>(number.digits) /
                      static_cast<double>(powers_of_ten[number.fraction_digits]);
  value = std::bit_cast<double>(std::bit_cast<std::int64_t>(size) | (number.sign << 63));
  return true;
}

/// `bound` is ten to the precision.
[[gnu::always_inline]] inline bool read_plain_decimal(std::string_view cell, char mark,
                                                      std::size_t scale, Int128 bound,
                                                      Int128& value) {
  PlainNumber number{};
  if (!read_plain_number(cell, mark, number) ||
      scale - number.fraction_digits >= powers_of_ten.size()) {
    return false;
  }
  const Int128 size = Int128{number.digits} * powers_of_ten[scale - number.fraction_digits];
  value = (size ^ number.sign) - number.sign;
  return size < bound;
}

/// `true` and `false` in any case, and `1` and `0`.
[[gnu::always_inline]] inline bool read_plain_boolean(std::string_view cell, std::int64_t& value) {
  if (cell.size() == 1) {
    value = cell.front() - '0';
    return (value | 1) == 1;
  }
  const std::uint64_t lower =
      read_unaligned<std::uint64_t>(std::to_address(cell.begin())) | 0x20'2020'2020U;
  value = static_cast<std::int64_t>(cell.size() == 4);
  return boolean_length(reinterpret_cast<const char*>(&lower)) == cell.size();
}

[[gnu::always_inline]] inline bool read_plain_date(std::string_view cell, std::int64_t& value) {
  const auto days = parse_date(cell);
  value = days.value_or(0);
  return days.has_value();
}

[[gnu::always_inline]] inline bool read_plain_instant(std::string_view cell, std::int64_t& value) {
  const auto timestamp = parse_timestamp(cell);
  if (!timestamp) return false;
  value = timestamp->utc_micros();
  return timestamp->time.offset && !timestamp->time.leap_second &&
         !timestamp->time.finer_than_micros;
}

}  // namespace headgate
