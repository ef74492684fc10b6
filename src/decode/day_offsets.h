#pragma once

#include <cstdint>
#include <vector>

#include "contract/time_zone.h"
#include "value/times.h"

namespace headgate {

/// Remembers a zone's offset on recent local days, since looking one up takes 50 ns. The zone must
/// outlive it.
class DayOffsets {
 public:
  explicit DayOffsets(const TimeZone& zone) : zone_(&zone) {}

  /// Turns a local time into an instant. False, leaving it, on a day when the clocks change.
  [[nodiscard]] bool to_utc(std::int64_t& micros) {
    const auto day = static_cast<std::int32_t>((micros / micros_per_day) -
                                               (micros % micros_per_day < 0 ? 1 : 0));
    if (days_.empty()) days_.resize(day_count);
    Day& known = days_[static_cast<std::uint32_t>(day) % day_count];
    if (known.day != day) [[unlikely]]
      known = {.day = day, .seconds_east = look_up(day)};
    if (known.seconds_east == none) return false;
    micros -= known.seconds_east * micros_per_second;
    return true;
  }

 private:
  static constexpr std::uint32_t day_count = 4096;
  static constexpr std::int32_t none = INT32_MIN;

  struct Day {
    std::int32_t day = none;
    std::int32_t seconds_east = none;
  };

  /// No zone has changed its clocks and changed them back within a day.
  [[nodiscard]] std::int32_t look_up(std::int64_t day) const {
    const std::int64_t first = day * micros_per_day;
    const auto begins = zone_->to_utc(first);
    const auto ends = zone_->to_utc(first + micros_per_day - 1);
    if (!begins || !ends || *ends - *begins != micros_per_day - 1) return none;
    return static_cast<std::int32_t>((first - *begins) / micros_per_second);
  }

  const TimeZone* zone_;
  std::vector<Day> days_;
};

}  // namespace headgate
