#pragma once

#include <algorithm>
#include <initializer_list>
#include <string>
#include <string_view>

#include "work/settings.h"

namespace headgate {

/// The first of a setting's names that is given; else the first.
[[nodiscard]] inline std::string_view spelling(const Settings& settings,
                                               std::initializer_list<std::string_view> keys) {
  const auto* given = std::ranges::find_if(keys, [&](auto key) { return settings.has(key); });
  return given == keys.end() ? *keys.begin() : *given;
}

/// The text under any of a setting's names.
[[nodiscard]] inline Result<std::string> text_or(const Settings& settings,
                                                 std::initializer_list<std::string_view> keys,
                                                 std::string otherwise = "") {
  return HG_TRY(settings.text(spelling(settings, keys))).value_or(std::move(otherwise));
}

}  // namespace headgate
