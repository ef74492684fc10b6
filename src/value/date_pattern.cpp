#include "value/date_pattern.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <span>

#include "value/digits.h"
#include "value/text.h"

namespace headgate {
namespace {

using namespace std::string_view_literals;

constexpr std::array month_names{"january"sv,   "february"sv, "march"sv,    "april"sv,
                                 "may"sv,       "june"sv,     "july"sv,     "august"sv,
                                 "september"sv, "october"sv,  "november"sv, "december"sv};
constexpr std::array day_names{"monday"sv, "tuesday"sv,  "wednesday"sv, "thursday"sv,
                               "friday"sv, "saturday"sv, "sunday"sv};

/// Takes the parts of a timestamp off the front of a text. After a call that returns false, the
/// reader is of no more use.
class TimestampReader {
 public:
  explicit TimestampReader(std::string_view text) : text_(text) {}

  bool follow(std::string_view pattern) {
    for (std::size_t at = 0; at < pattern.size(); ++at) {
      if (pattern[at] == '%' && at + 1 < pattern.size()) {
        if (!directive(pattern[++at])) return false;
      } else if (pattern[at] == ' ') {
        if (!spaces()) return false;
      } else if (!take(pattern[at])) {
        return false;
      }
    }
    return true;
  }

  /// Reads a time if the pattern had none, and requires the text to end there.
  std::optional<Timestamp> finish() {
    if (!has_hour_ && !text_.empty() && !spelled_time()) return std::nullopt;
    if (afternoon_) {
      if (hour_ < 1 || hour_ > 12) return std::nullopt;
      hour_ = (hour_ % 12) + (*afternoon_ ? 12 : 0);
    }
    const auto days = days_from_civil(year_, month_, day_);
    if (!text_.empty() || !days || hour_ > 23 || minute_ > 59 || second_ > 59) return std::nullopt;
    time_.micros += ((hour_ * 3600) + (minute_ * 60) + second_) * micros_per_second;
    return Timestamp{.days = *days, .time = time_};
  }

 private:
  bool directive(char letter) {
    switch (letter) {
      case 'Y':
        return number(4, 4, year_);
      case 'y':
        return short_year();
      case 'm':
        return number(1, 2, month_);
      case 'e':
      case 'd':
        return number(1, 2, day_);
      case 'b':
      case 'B':
      case 'h':
        month_ = name(month_names);
        return month_ != 0;
      case 'a':
      case 'A':
        return name(day_names) != 0;
      case 'H':
      case 'I':
        has_hour_ = true;
        return number(1, 2, hour_);
      case 'M':
        return number(2, 2, minute_);
      case 'S':
        return number(2, 2, second_);
      case 'f':
        return time_.take_fraction(text_);
      case 'p':
        return half_of_day();
      case 'z':
      case 'Z':
        return offset();
      case 'F':
        return follow("%Y-%m-%d");
      case 'D':
        return follow("%m/%d/%y");
      case 'T':
        return follow("%H:%M:%S");
      case 'R':
        return follow("%H:%M");
      default:
        return take(letter);
    }
  }

  bool spelled_time() {
    take(',');
    if (!spaces() && !word("t")) return false;
    if (!follow("%H:%M")) return false;
    if (take(':') && (!follow("%S") || (take('.') && !follow("%f")))) return false;
    spaces();
    if (half_of_day()) spaces();
    return text_.empty() || offset();
  }

  bool short_year() {
    if (!number(2, 2, year_)) return false;
    year_ += year_ < 69 ? 2000 : 1900;  // As POSIX has it.
    return true;
  }

  bool half_of_day() {
    if (word("am")) {
      afternoon_ = false;
    } else if (word("pm")) {
      afternoon_ = true;
    }
    return afternoon_.has_value();
  }

  /// Names other than UTC's are not read: several zones share each.
  bool offset() {
    time_.offset = 0;
    if (word("z") || word("utc") || word("gmt")) return true;
    const bool west = take('-');
    int hours = 0;
    int minutes = 0;
    if ((!west && !take('+')) || !number(2, 2, hours)) return false;
    if (take(':') ? !number(2, 2, minutes) : next_is_digit() && !number(2, 2, minutes))
      return false;
    time_.offset = ((hours * 3600) + (minutes * 60)) * (west ? -1 : 1);
    return hours < 24 && minutes < 60;
  }

  bool number(int digits_min, int digits_max, int& value) {
    int digits = 0;
    for (value = 0; digits < digits_max && next_is_digit(); ++digits) {
      value = (value * 10) + (text_.front() - '0');
      text_.remove_prefix(1);
    }
    return digits >= digits_min;
  }

  /// The place from 1 of a name, in full or by three letters; 0 for none.
  int name(std::span<const std::string_view> names) {
    for (int index = 0; index < std::ssize(names); ++index) {
      if (word(names[index]) || word(names[index].substr(0, 3))) return index + 1;
    }
    return 0;
  }

  bool word(std::string_view lower_case) {
    if (!equals_ascii_lower(text_.substr(0, lower_case.size()), lower_case)) return false;
    text_.remove_prefix(lower_case.size());
    return true;
  }

  bool spaces() {
    const std::size_t before = text_.size();
    // Some systems write a no-break space before AM and PM.
    while (take(' ') || word("\u202F") || word("\u00A0")) {
    }
    return text_.size() < before;
  }

  bool take(char expected) {
    if (!text_.starts_with(expected)) return false;
    text_.remove_prefix(1);
    return true;
  }

  [[nodiscard]] bool next_is_digit() const { return !text_.empty() && is_digit(text_.front()); }

  std::string_view text_;
  int year_ = -1;
  int month_ = 1;
  int day_ = 1;
  int hour_ = 0;
  int minute_ = 0;
  int second_ = 0;
  bool has_hour_ = false;
  std::optional<bool> afternoon_;
  TimeOfDay time_;
};

}  // namespace

std::optional<std::string> check_date_pattern(std::string_view pattern) {
  constexpr std::string_view known = "YymdebBhaAHIMSfpzZFDTR%";
  std::string used;
  for (std::size_t at = 0; at < pattern.size(); ++at) {
    if (pattern[at] != '%') continue;
    ++at;
    if (at == pattern.size() || !known.contains(pattern[at])) {
      return fmt::format("has {}, which is not one of %{}", enquote(pattern.substr(at - 1, 2)),
                         fmt::join(known, " %"));
    }
    used += pattern[at];
  }
  const auto has = [&](std::string_view any) {
    return used.find_first_of(any) != std::string::npos;
  };
  if (!has("YyFD")) return "has no year (%Y)";
  if (!has("mbBhFD")) return "has no month (%m or %b)";
  if (has("M") && !has("HI")) return "has minutes (%M) but no hour; the month is %m";
  if (has("I") && !has("p")) return "has a 12-hour clock (%I) but no AM or PM (%p)";
  return std::nullopt;
}

std::optional<Timestamp> parse_by_pattern(std::string_view pattern, std::string_view text) {
  TimestampReader reader(text);
  return reader.follow(pattern) ? reader.finish() : std::nullopt;
}

std::optional<Timestamp> parse_spelled_timestamp(std::string_view text) {
  static constexpr std::array year_first{"%Y-%m-%d"sv, "%Y/%m/%d"sv, "%Y.%m.%d"sv};
  static constexpr std::array day_first{"%d %b %Y"sv, "%d-%b-%Y"sv};
  static constexpr std::array month_first{"%b %d, %Y"sv, "%b %d %Y"sv};
  // Trying every pattern on every cell would make a file of bad dates slow.
  if (std::ranges::none_of(text, is_digit)) return std::nullopt;
  std::span<const std::string_view> patterns = month_first;
  if (is_digit(text.front())) {
    const bool has_year = std::ranges::find_if_not(text, is_digit) - text.begin() > 2;
    patterns = has_year ? std::span<const std::string_view>(year_first) : day_first;
  }
  for (const std::string_view pattern : patterns) {
    if (const auto timestamp = parse_by_pattern(pattern, text)) return timestamp;
  }
  return std::nullopt;
}

}  // namespace headgate
