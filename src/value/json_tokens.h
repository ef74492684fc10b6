#pragma once

#include <hwy/highway.h>

#include <bit>
#include <cstdint>

#include "base/buffer.h"
#include "value/digit_words.h"

// The innermost steps of reading JSON. Tokens are short, so these use the 16-byte vectors that
// every processor has, inline, in place of a call to wider ones. All read past the token.

namespace headgate {

namespace narrow {

namespace hn = hwy::HWY_NAMESPACE;
inline constexpr hn::Full128<std::uint8_t> tag;

[[nodiscard]] inline auto load(const char* at) {
  return hn::LoadU(tag, reinterpret_cast<const std::uint8_t*>(at));
}

/// A bit for each of the 16 bytes at `at` that is a quote, a backslash or a control character.
[[nodiscard]] inline std::uint64_t string_stops(const char* at) {
  const auto bytes = load(at);
  const auto control = hn::Eq(hn::Min(bytes, hn::Set(tag, 0x1F)), bytes);
  const auto marks = hn::Or(hn::Eq(bytes, hn::Set(tag, '"')), hn::Eq(bytes, hn::Set(tag, '\\')));
  return hn::BitsFromMask(tag, hn::Or(control, marks));
}

/// A bit for each of 16 bytes in which the two texts agree.
[[nodiscard]] inline std::uint64_t equal_bytes(const char* left, const char* right) {
  return hn::BitsFromMask(tag, hn::Eq(load(left), load(right)));
}

}  // namespace narrow

/// The first quote, backslash or control character from `at` on.
[[nodiscard]] [[gnu::always_inline]] inline const char* find_string_stop(const char* at) {
  for (;; at += 32) {
    const std::uint64_t stops = narrow::string_stops(at) | (narrow::string_stops(at + 16) << 16);
    if (stops != 0) [[likely]]
      return at + std::countr_zero(stops);
  }
}

/// The same, where it will probably be `expected`. The processor then goes on from there without
/// waiting for the search, which it checks later.
[[nodiscard]] [[gnu::always_inline]] inline const char* find_string_stop(const char* at,
                                                                         const char* expected) {
  const char* const found = find_string_stop(at);
  const char* same = expected;
  asm("" : "+r"(same));  // Hides from the compiler that both ways return the same.
  if (found == same) [[likely]] {
    asm volatile("");  // Keeps this a branch.
    return expected;
  }
  return found;
}

[[nodiscard]] inline bool is_json_space(char c) {
  return c == ' ' || c == '\n' || c == '\r' || c == '\t';
}

/// Sets `may_span_lines` if it passes anything but a space.
[[nodiscard]] [[gnu::always_inline]] inline const char* skip_json_spaces(const char* at,
                                                                         bool& may_span_lines) {
  for (; static_cast<unsigned char>(*at) <= ' '; ++at) {
    if (*at == ' ') continue;
    if (!is_json_space(*at)) break;
    may_span_lines = true;
  }
  return at;
}

/// The end of the number at `at`, or null if there is none.
[[nodiscard]] [[gnu::always_inline]] inline const char* skip_json_number(const char* at) {
  if (*at == '-') ++at;
  const char* end = digit_words::skip(at);
  if (end == at || (*at == '0' && end != at + 1)) return nullptr;
  if (*end == '.') {
    at = end + 1;
    end = digit_words::skip(at);
    if (end == at) return nullptr;
  }
  if ((*end | 0x20) == 'e') [[unlikely]] {
    at = end + (end[1] == '+' || end[1] == '-' ? 2 : 1);
    end = digit_words::skip(at);
    if (end == at) return nullptr;
  }
  return end;
}

/// The length of the `true` or `false` at `at`, or zero. It has no branch on which of them it is.
[[nodiscard]] [[gnu::always_inline]] inline unsigned boolean_length(const char* at) {
  const auto word = read_unaligned<std::uint64_t>(at);
  const auto is_true = static_cast<unsigned>((word & 0xFFFF'FFFFU) == 0x6575'7274U);
  const auto is_false = static_cast<unsigned>((word & 0xFF'FFFF'FFFFU) == 0x65'736C'6166U);
  return (is_true * 4) + (is_false * 5);
}

}  // namespace headgate
