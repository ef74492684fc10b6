#pragma once

#include <array>
#include <cstdint>
#include <string_view>

namespace headgate {

/// The value of the four hexadecimal digits at `at`; negative if they are anything else.
[[nodiscard]] [[gnu::always_inline]] inline std::int32_t value_of_four_hex_digits(const char* at) {
  static constexpr auto values = [] {
    std::array<std::int8_t, 256> table{};
    table.fill(-1);
    for (const std::string_view digits : {"0123456789abcdef", "0123456789ABCDEF"}) {
      for (std::int8_t value = 0; value < 16; ++value) table[digits[value]] = value;
    }
    return table;
  }();
  const auto digit = [at](int place) { return values[static_cast<unsigned char>(at[place])]; };
  return (digit(0) * 4096) | (digit(1) * 256) | (digit(2) * 16) | digit(3);
}

}  // namespace headgate
