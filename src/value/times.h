#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace headgate {

inline constexpr std::int64_t micros_per_second = 1'000'000;
inline constexpr std::int64_t micros_per_day = 86'400 * micros_per_second;

/// Days since 1970 of a real day in the years 0 to 9999.
[[nodiscard]] std::optional<std::int64_t> days_from_civil(int year, int month, int day);

/// `2024-01-31`, as days since 1970.
[[nodiscard]] std::optional<std::int64_t> parse_date(std::string_view text);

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
[[nodiscard]] std::optional<TimeOfDay> parse_time_of_day(std::string_view text);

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
[[nodiscard]] std::optional<Timestamp> parse_timestamp(std::string_view text);

[[nodiscard]] std::string format_date(std::int64_t days);
/// RFC 3339 in UTC, with no zeros at the end of the fraction.
[[nodiscard]] std::string format_instant(std::int64_t micros);

}  // namespace headgate
