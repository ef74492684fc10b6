#include "contract/time_zone.h"

#include <absl/time/time.h>
#include <fmt/format.h>

#include <algorithm>
#include <filesystem>

#include "base/installation.h"
#include "value/text.h"
#include "value/times.h"

namespace headgate {
namespace {

/// The host's own zone data may be older or absent, and must not change a result.
std::filesystem::path zone_folder() {
  return installation_folder() / "share" / "zoneinfo";
}

/// Zones begin with a capital, unlike the folder's other files, and have no dot to climb out by.
bool is_zone_name(std::string_view name) {
  constexpr std::string_view capitals = "ABCDEFGHIJKLMNOPQRSTUVWXYZ";
  constexpr std::string_view others = "abcdefghijklmnopqrstuvwxyz0123456789/_+-";
  return !name.empty() && capitals.contains(name.front()) && name != "Factory" &&
         std::ranges::all_of(name,
                             [&](char c) { return capitals.contains(c) || others.contains(c); });
}

}  // namespace

struct TimeZone::Rules {
  std::string name;
  absl::TimeZone zone;
};

Result<TimeZone> TimeZone::find(std::string_view name) {
  Rules rules{.name = std::string(name), .zone = absl::UTCTimeZone()};
  if (name != "UTC") {
    const std::filesystem::path folder = zone_folder();
    if (std::error_code ignored; !std::filesystem::is_directory(folder, ignored)) {
      return fail(Errc::io, fmt::format("The time zone data is missing from {}. Install tzdata "
                                        "into that environment.",
                                        folder.string()));
    }
    if (!is_zone_name(name) || !absl::LoadTimeZone((folder / name).string(), &rules.zone)) {
      return fail(Errc::invalid_contract,
                  fmt::format("{} is not a time zone. Use an IANA name, such as \"Europe/Oslo\" or "
                              "\"UTC\", in its own letter case.",
                              enquote(name)));
    }
  }
  TimeZone zone;
  zone.rules_ = std::make_shared<const Rules>(std::move(rules));
  return zone;
}

const std::string& TimeZone::name() const {
  return rules_->name;
}

std::expected<std::int64_t, TimeZone::Gap> TimeZone::to_utc(std::int64_t local_micros) const {
  const std::int64_t seconds =
      (local_micros / micros_per_second) - (local_micros % micros_per_second < 0 ? 1 : 0);
  const absl::TimeZone::TimeInfo found = rules_->zone.At(absl::CivilSecond(1970) + seconds);
  if (found.kind == absl::TimeZone::TimeInfo::SKIPPED) return std::unexpected(Gap::skipped);
  if (found.kind == absl::TimeZone::TimeInfo::REPEATED) return std::unexpected(Gap::repeated);
  return local_micros + ((absl::ToUnixSeconds(found.pre) - seconds) * micros_per_second);
}

}  // namespace headgate
