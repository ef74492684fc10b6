#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <optional>
#include <string_view>
#include <utility>

namespace headgate {

/// The words that stand for an enum's values in the catalog, in the enum's order.
template <class Enum, std::size_t count>
struct Names {
  [[nodiscard]] std::string_view of(Enum value) const { return words[std::to_underlying(value)]; }
  [[nodiscard]] std::optional<Enum> find(std::string_view word) const {
    const auto found = std::ranges::find(words, word);
    if (found == words.end()) return std::nullopt;
    return static_cast<Enum>(found - words.begin());
  }

  std::array<std::string_view, count> words;
};

}  // namespace headgate
