#pragma once

#include <charconv>
#include <concepts>
#include <optional>
#include <string_view>

namespace headgate {

/// Nothing unless all of `text` is a number that fits. It takes no `+` and no spaces.
template <std::integral T>
[[nodiscard]] std::optional<T> parse_whole(std::string_view text, int base = 10) {
  T number = 0;
  const auto [end, fault] = std::from_chars(text.begin(), text.end(), number, base);
  return fault == std::errc() && end == text.end() ? std::optional(number) : std::nullopt;
}

}  // namespace headgate
