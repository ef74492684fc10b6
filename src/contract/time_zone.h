#pragma once

#include <cstdint>
#include <expected>
#include <memory>
#include <string>
#include <string_view>

#include "base/result.h"

namespace headgate {

/// An IANA time zone, from the zone data that Headgate ships with. Cheap to copy; thread-safe.
class TimeZone {
 public:
  /// What daylight saving did to a local time.
  enum class Gap : std::uint8_t { skipped, repeated };

  [[nodiscard]] static Result<TimeZone> find(std::string_view name);

  [[nodiscard]] const std::string& name() const;
  /// Both in microseconds since 1970.
  [[nodiscard]] std::expected<std::int64_t, Gap> to_utc(std::int64_t local_micros) const;

 private:
  struct Rules;
  std::shared_ptr<const Rules> rules_;
};

}  // namespace headgate
