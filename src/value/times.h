#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "base/buffer.h"

// The readers of RFC 3339 are inline because they run once for each cell.

namespace headgate {

inline constexpr std::int64_t micros_per_second = 1'000'000;
inline constexpr std::int64_t micros_per_day = 86'400 * micros_per_second;

/// Days since 1970 of a real day in the years 0 to 9999.
[[nodiscard]] inline std::optional<std::int64_t> days_from_civil(int year, int month, int day) {
  static constexpr std::array<unsigned, 12> lengths{31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31};
  // Counting from March puts the leap day last.
  static constexpr std::array<int, 12> starts{306, 337, 0,   31,  61,  92,
                                              122, 153, 184, 214, 245, 275};
  if (static_cast<unsigned>(year) > 9999 || month - 1U >= 12) return std::nullopt;
  if (day - 1U >= lengths[month - 1]) [[unlikely]] {
    const bool leap = year % 4 == 0 && (year % 100 != 0 || year % 400 == 0);
    if (!leap || month != 2 || day != 29) return std::nullopt;
  }
  constexpr std::int64_t days_from_march_of_year_minus_400 = 865'565;
  const unsigned years = year + 400 - static_cast<int>(month <= 2);
  return (std::int64_t{years} * 365) + (years / 4) - (years / 100) + (years / 400) +
         starts[month - 1] + day - 1 - days_from_march_of_year_minus_400;
}

/// Three numbers of two digits, such as `09:30:00`, read from eight bytes at once.
[[nodiscard]] inline std::optional<std::array<int, 3>> parse_digit_pairs(const char* text,
                                                                         char separator) {
  const std::uint64_t zeros = 0x3030'0030'3000'3030U + (separator * 0x0000'0100'0001'0000U);
  const std::uint64_t digits = read_unaligned<std::uint64_t>(text) ^ zeros;
  if (((digits | (digits + 0x0606'0006'0600'0606U)) & 0xF0F0'FFF0'F0FF'F0F0U) != 0) {
    return std::nullopt;
  }
  const std::uint64_t pairs = (digits * 10) + (digits >> 8);
  return std::array{static_cast<int>(pairs & 0xFF), static_cast<int>((pairs >> 24) & 0xFF),
                    static_cast<int>((pairs >> 48) & 0xFF)};
}

/// `2024-01-31`, as days since 1970.
[[nodiscard]] [[gnu::always_inline]] inline std::optional<std::int64_t> parse_date(
    std::string_view text) {
  if (text.size() != 10) return std::nullopt;
  const unsigned thousands = text[0] - '0';
  const unsigned hundreds = text[1] - '0';
  const auto rest = parse_digit_pairs(&text[2], '-');
  if (!rest || thousands > 9 || hundreds > 9) return std::nullopt;
  const auto [year, month, day] = *rest;
  return days_from_civil(static_cast<int>((thousands * 1000) + (hundreds * 100)) + year, month,
                         day);
}

/// A time of day as it was written.
struct TimeOfDay {
  /// Since midnight. A leap second counts as the first second of the next minute.
  std::int64_t micros = 0;
  /// Seconds east of UTC; nothing if no offset was written.
  std::optional<int> offset;
  bool leap_second = false;
  /// It has digits other than zero past the sixth of the fraction, which `micros` lacks.
  bool finer_than_micros = false;

  /// Adds the fraction of a second whose digits begin `text`, and removes them. False if none do.
  bool take_fraction(std::string_view& text);
  /// Adds what follows the seconds in RFC 3339. False if `text` is anything else.
  bool add_fraction_and_offset(std::string_view text);
};

/// RFC 3339's `full-time`, such as `09:30:00.25+01:00`, except that the offset may be absent.
/// A leap second must fall at the end of a UTC day.
[[nodiscard]] [[gnu::always_inline]] inline std::optional<TimeOfDay> parse_time_of_day(
    std::string_view text) {
  if (text.size() < 8) return std::nullopt;
  const auto clock = parse_digit_pairs(text.data(), ':');
  if (!clock) return std::nullopt;
  const auto [hour, minute, second] = *clock;
  if (hour > 23 || minute > 59 || second > 60) return std::nullopt;
  const std::int64_t micros = ((hour * 3600) + (minute * 60) + second) * micros_per_second;
  if (text.size() == 9 && text[8] == 'Z' && second < 60) {
    return TimeOfDay{.micros = micros, .offset = 0};
  }
  TimeOfDay time{.micros = micros, .leap_second = second == 60};
  if (!time.add_fraction_and_offset(text.substr(8))) return std::nullopt;
  return time;
}

struct Timestamp {
  std::int64_t days = 0;
  TimeOfDay time;

  [[nodiscard]] std::int64_t local_micros() const { return (days * micros_per_day) + time.micros; }
  /// Takes a timestamp without an offset to be in UTC.
  [[nodiscard]] std::int64_t utc_micros() const {
    return local_micros() - (time.offset.value_or(0) * micros_per_second);
  }
};

/// A date, then `T` or a space, then a time of day.
[[nodiscard]] [[gnu::always_inline]] inline std::optional<Timestamp> parse_timestamp(
    std::string_view text) {
  if (text.size() < 19 || (text[10] != 'T' && text[10] != ' ' && text[10] != 't')) {
    return std::nullopt;
  }
  const auto days = parse_date(text.substr(0, 10));
  const auto time = parse_time_of_day(text.substr(11));
  if (!days || !time) return std::nullopt;
  return Timestamp{.days = *days, .time = *time};
}

[[nodiscard]] std::string format_date(std::int64_t days);
/// RFC 3339 in UTC, with no zeros at the end of the fraction.
[[nodiscard]] std::string format_instant(std::int64_t micros);

}  // namespace headgate
