#include "value/time_text.h"

#include <charconv>
#include <chrono>
#include <cstdlib>

namespace headgate {
namespace {

constexpr std::size_t digits_max = 20;

char* write_padded(std::int64_t number, std::int64_t least, char* to) {
  for (; least > number && least > 1; least /= 10) *to++ = '0';
  return std::to_chars(to, to + digits_max, number).ptr;
}

char* write_pair(char separator, std::int64_t number, char* to) {
  to[0] = separator;
  to[1] = static_cast<char>('0' + (number / 10));
  to[2] = static_cast<char>('0' + (number % 10));
  return to + 3;
}

}  // namespace

CivilDate CivilDate::of(std::int64_t days) {
  // SQL has years that <chrono> cannot hold, and the calendar repeats every 400.
  constexpr std::int64_t cycle_days = 146'097;
  const std::chrono::year_month_day date{
      std::chrono::sys_days{std::chrono::days{days % cycle_days}}};
  return {int{date.year()} + (days / cycle_days * 400), unsigned{date.month()},
          unsigned{date.day()}};
}

char* write_date(const CivilDate& date, char* to) {
  if (date.year < 0) *to++ = '-';
  to = write_padded(std::abs(date.year), 1000, to);
  return write_pair('-', date.day, write_pair('-', date.month, to));
}

char* write_time(std::int64_t nanos, char* to) {
  constexpr std::int64_t nanos_per_second = 1'000'000'000;
  const std::int64_t seconds = nanos / nanos_per_second;
  to = write_padded(seconds / 3600, 10, to);
  to = write_pair(':', seconds % 60, write_pair(':', seconds / 60 % 60, to));
  if (nanos % nanos_per_second == 0) return to;
  *to++ = '.';
  to = write_padded(nanos % nanos_per_second, nanos_per_second / 10, to);
  while (to[-1] == '0') --to;
  return to;
}

}  // namespace headgate
