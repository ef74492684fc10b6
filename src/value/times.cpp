#include "value/times.h"

#include <array>
#include <chrono>

#include "value/digits.h"

#include "value/time_text.h"

namespace headgate {
namespace {

/// Three numbers of two digits, such as `09:30:00`.
std::optional<std::array<int, 3>> parse_digit_pairs(const char* text, char separator) {
  std::array<int, 3> pairs{};
  if (text[2] != separator || text[5] != separator) return std::nullopt;
  for (int& pair : pairs) {
    if (!is_digit(text[0]) || !is_digit(text[1])) return std::nullopt;
    pair = ((text[0] - '0') * 10) + (text[1] - '0');
    text += 3;
  }
  return pairs;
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

std::optional<std::int64_t> days_from_civil(int year, int month, int day) {
  if (year < 0 || year > 9999 || month < 1 || month > 12 || day < 1 || day > 31)
    return std::nullopt;
  const auto date = std::chrono::year(year) / month / day;
  if (!date.ok()) return std::nullopt;
  return std::chrono::sys_days(date).time_since_epoch().count();
}

std::optional<std::int64_t> parse_date(std::string_view text) {
  if (text.size() != 10) return std::nullopt;
  const unsigned thousands = text[0] - '0';
  const unsigned hundreds = text[1] - '0';
  const auto rest = parse_digit_pairs(&text[2], '-');
  if (!rest || thousands > 9 || hundreds > 9) return std::nullopt;
  const auto [year, month, day] = *rest;
  return days_from_civil(static_cast<int>((thousands * 1000) + (hundreds * 100)) + year, month,
                         day);
}

std::optional<TimeOfDay> parse_time_of_day(std::string_view text) {
  if (text.size() < 8) return std::nullopt;
  const auto clock = parse_digit_pairs(text.data(), ':');
  if (!clock) return std::nullopt;
  const auto [hour, minute, second] = *clock;
  if (hour > 23 || minute > 59 || second > 60) return std::nullopt;
  const std::int64_t micros = ((hour * 3600) + (minute * 60) + second) * micros_per_second;
  TimeOfDay time{.micros = micros, .leap_second = second == 60};
  if (!time.add_fraction_and_offset(text.substr(8))) return std::nullopt;
  return time;
}

std::optional<Timestamp> parse_timestamp(std::string_view text) {
  if (text.size() < 19 || (text[10] != 'T' && text[10] != ' ' && text[10] != 't')) {
    return std::nullopt;
  }
  const auto days = parse_date(text.substr(0, 10));
  const auto time = parse_time_of_day(text.substr(11));
  if (!days || !time) return std::nullopt;
  return Timestamp{.days = *days, .time = *time};
}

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
  std::array<char, moment_bytes_max> text{};
  return {text.data(), write_date(CivilDate::of(days), text.data())};
}

std::string format_instant(std::int64_t micros) {
  const std::int64_t rest = micros % micros_per_day;
  const std::int64_t days = (micros / micros_per_day) - (rest < 0 ? 1 : 0);
  std::array<char, moment_bytes_max> text{};
  char* end = write_date(CivilDate::of(days), text.data());
  *end++ = 'T';
  end = write_time((rest < 0 ? rest + micros_per_day : rest) * 1000, end);
  *end++ = 'Z';
  return {text.data(), end};
}

}  // namespace headgate
