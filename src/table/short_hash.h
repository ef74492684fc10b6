#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <cstring>
#include <string_view>

#include "base/buffer.h"

// Hashing and comparing of short values, with no branch on their exact length. Texts that are not
// empty must be followed by `padding_bytes` of readable memory.

namespace headgate {

static_assert(std::endian::native == std::endian::little,
              "files are written as memory is laid out");

[[nodiscard]] inline std::uint64_t fold_product(std::uint64_t left, std::uint64_t right) {
  const auto product = static_cast<unsigned __int128>(left) * right;
  // Taking both halves from `product` makes GCC pass them through the stack.
  return (left * right) ^ static_cast<std::uint64_t>(product >> 64);
}

/// Up to 16 bytes, filled up with zeros.
struct ShortText {
  static constexpr std::size_t bytes_max = 16;

  std::uint64_t low = 0;
  std::uint64_t high = 0;

  [[nodiscard]] static ShortText of(std::string_view text) {
    static constexpr std::array<std::uint64_t, 4> ones_then_zeros = {~0ULL, ~0ULL, 0, 0};
    const char* mask =
        reinterpret_cast<const char*>(ones_then_zeros.data()) + bytes_max - text.size();
    const char* data = text.empty() ? mask : text.data();
    return {
        .low = read_unaligned<std::uint64_t>(data) & read_unaligned<std::uint64_t>(mask),
        .high = read_unaligned<std::uint64_t>(data + 8) & read_unaligned<std::uint64_t>(mask + 8)};
  }
};

/// Index files are sorted by this, so it must never change.
[[nodiscard]] inline std::uint64_t short_hash(std::string_view text) {
  std::uint64_t state = 0xa4093822299f31d0;
  const auto absorb = [&state](std::uint64_t low, std::uint64_t high) {
    state = fold_product(low ^ 0x243f6a8885a308d3, high ^ state);
  };
  const auto absorb_at = [&absorb](const char* data) {
    absorb(read_unaligned<std::uint64_t>(data), read_unaligned<std::uint64_t>(data + 8));
  };
  if (text.size() <= ShortText::bytes_max) {
    const ShortText whole = ShortText::of(text);
    absorb(whole.low, whole.high);
  } else {
    const char* last = text.data() + text.size() - 16;
    for (const char* data = text.data(); data < last; data += 16) absorb_at(data);
    absorb_at(last);
  }
  return fold_product(state ^ text.size(), 0x9e3779b97f4a7c15);
}

[[nodiscard]] inline bool is_same_text(std::string_view left, std::string_view right) {
  if (left.size() != right.size()) return false;
  if (left.size() > ShortText::bytes_max) return left == right;
  const ShortText one = ShortText::of(left);
  const ShortText other = ShortText::of(right);
  return ((one.low ^ other.low) | (one.high ^ other.high)) == 0;
}

/// Copies `text`, and may overwrite up to 64 bytes in all. Returns the end of the copy.
inline char* copy_padded(std::string_view text, char* to) {
  constexpr std::size_t stride = 64;
  if (text.size() - 1 < stride) {
    std::memcpy(to, text.data(), stride);
  } else if (!text.empty()) {
    std::memcpy(to, text.data(), text.size());
  }
  return to + text.size();
}

/// Writes to memory of any alignment, and returns the end.
template <class T>
char* write_unaligned(T value, char* to) {
  std::memcpy(to, &value, sizeof value);
  return to + sizeof value;
}

template <class T>
[[nodiscard]] std::string_view bytes_of(const T* items, std::size_t count) {
  return {reinterpret_cast<const char*>(items), count * sizeof(T)};
}

}  // namespace headgate
