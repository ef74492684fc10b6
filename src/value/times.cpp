#include "value/times.h"

#include <fmt/format.h>

#include <chrono>

namespace headgate {
namespace {

bool is_digit(char c) {
  return c >= '0' && c <= '9';
}

/// `+01:00`, in seconds.
std::optional<int> parse_offset(std::string_view text) {
  if (text == "Z" || text == "z") return 0;
  if (text.size() != 6 || (text[0] != '+' && text[0] != '-')) return std::nullopt;
  const std::array clock{text[1], text[2], text[3], text[4], text[5], ':', '0', '0'};
  const auto parts = parse_digit_pairs(clock.data(), ':');
  if (!parts || (*parts)[0] > 23 || (*parts)[1] > 59) return std::nullopt;
  const int seconds = ((*parts)[0] * 3600) + ((*parts)[1] * 60);
  return text[0] == '-' ? -seconds : seconds;
}

}  // namespace

bool TimeOfDay::take_fraction(std::string_view& text) {
  static constexpr std::array worth{100'000, 10'000, 1000, 100, 10, 1};
  std::size_t count = 0;
  for (; count < text.size() && is_digit(text[count]); ++count) {
    if (count < worth.size()) {
      micros += std::int64_t{text[count] - '0'} * worth[count];
    } else if (text[count] != '0') {
      finer_than_micros = true;
    }
  }
  text.remove_prefix(count);
  return count > 0;
}

bool TimeOfDay::add_fraction_and_offset(std::string_view text) {
  if (text.starts_with('.')) {
    text.remove_prefix(1);
    if (!take_fraction(text)) return false;
  }
  if (!text.empty()) {
    offset = parse_offset(text);
    if (!offset) return false;
  }
  return !leap_second || ((micros / micros_per_second) - offset.value_or(0)) % 86'400 == 0;
}

std::string format_date(std::int64_t days) {
  const std::chrono::year_month_day date{std::chrono::sys_days{std::chrono::days{days}}};
  return fmt::format("{:04}-{:02}-{:02}", int{date.year()}, unsigned{date.month()},
                     unsigned{date.day()});
}

std::string format_instant(std::int64_t micros) {
  const std::chrono::microseconds since_1970{micros};
  const auto days = std::chrono::floor<std::chrono::days>(since_1970);
  const std::chrono::hh_mm_ss time{since_1970 - days};
  std::string text =
      fmt::format("{}T{:02}:{:02}:{:02}", format_date(days.count()), time.hours().count(),
                  time.minutes().count(), time.seconds().count());
  if (time.subseconds().count() != 0) {
    text += fmt::format(".{:06}", time.subseconds().count());
    text.erase(text.find_last_not_of('0') + 1);
  }
  return text + 'Z';
}

}  // namespace headgate
