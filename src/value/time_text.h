#pragma once

#include <cstddef>
#include <cstdint>

// Dates and times in ISO 8601, written in place. Each function returns the end of what it wrote.

namespace headgate {

/// Room for any date, a separator, a time and a zone's letter.
inline constexpr std::size_t moment_bytes_max = 48;

struct CivilDate {
  /// From days since 1970.
  [[nodiscard]] static CivilDate of(std::int64_t days);

  std::int64_t year = 0;
  unsigned month = 0;
  unsigned day = 0;
};

/// The year has at least four digits.
char* write_date(const CivilDate& date, char* to);
/// From nanoseconds that are not negative. The fraction has no zeros at its end.
char* write_time(std::int64_t nanos, char* to);

}  // namespace headgate
