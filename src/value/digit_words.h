#pragma once

#include <bit>
#include <cstdint>

#include "base/buffer.h"

// Reads decimal digits eight at a time, with no branch on how many there are. The "digits" of a
// word of text are that word ^ `zeros`.

namespace headgate::digit_words {

inline constexpr std::uint64_t each_byte = 0x0101'0101'0101'0101U;
inline constexpr std::uint64_t zeros = each_byte * '0';

/// The top bit of each byte above nine. Bytes after the first such may be wrong.
[[nodiscard]] [[gnu::always_inline]] inline std::uint64_t non_digits(std::uint64_t digits) {
  return (digits | (digits + (each_byte * 0x76))) & (each_byte * 0x80);
}

/// Of eight digits, the most significant first.
[[nodiscard]] [[gnu::always_inline]] inline std::uint64_t value_of(std::uint64_t digits) {
  digits = ((digits * 10) + (digits >> 8)) & 0x00FF'00FF'00FF'00FFU;
  digits = ((digits * 100) + (digits >> 16)) & 0x0000'FFFF'0000'FFFFU;
  return ((digits * 10'000) + (digits >> 32)) & 0xFFFF'FFFFU;
}

/// The first byte from `at` on that is not a digit. It reads up to seven bytes past that.
[[nodiscard]] [[gnu::always_inline]] inline const char* skip(const char* at) {
  for (;; at += 8) {
    const std::uint64_t others = non_digits(read_unaligned<std::uint64_t>(at) ^ zeros);
    if (others != 0) [[likely]]
      return at + (std::countr_zero(others) / 8);
  }
}

}  // namespace headgate::digit_words
