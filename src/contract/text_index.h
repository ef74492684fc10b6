#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "base/buffer.h"

namespace headgate {

/// Finds a text among a fixed few, such as an enum's or an object's property names. Texts of up to
/// 16 bytes are found with no branch on their length or content, which random data would
/// mispredict.
class TextIndex {
 public:
  static constexpr std::uint32_t absent = UINT32_MAX;

  TextIndex() : TextIndex(std::vector<std::string>()) {}
  explicit TextIndex(std::vector<std::string> texts);

  /// The first position of `text` among the texts, or `absent`. Unless it is empty, `text` must be
  /// followed by `padding_bytes`.
  [[nodiscard]] std::uint32_t find(std::string_view text) const { return find(key_of(text), text); }

  /// The same among texts that all differ, and sooner if it is at `expected`, which may be one
  /// past the last.
  [[nodiscard]] [[gnu::always_inline]] std::uint32_t find(std::string_view text,
                                                          std::uint32_t expected) const {
    const Key key = key_of(text);
    return is_at(keys_[expected], expected, key, text) ? expected : find(key, text);
  }

 private:
  static constexpr std::size_t key_bytes = 16;

  /// A text's first bytes, filled up with zeros, and its size.
  struct Key {
    std::uint64_t low = 0;
    std::uint64_t high = 0;
    std::uint64_t size = UINT64_MAX;

    bool operator==(const Key& other) const {
      return ((low ^ other.low) | (high ^ other.high) | (size ^ other.size)) == 0;
    }
  };
  struct Slot {
    Key key;
    std::uint32_t position = absent;
  };

  static Key key_of(std::string_view text) {
    static constexpr std::array<std::uint64_t, 4> masks = {UINT64_MAX, UINT64_MAX, 0, 0};
    const char* mask =
        reinterpret_cast<const char*>(masks.data()) + key_bytes - std::min(text.size(), key_bytes);
    const char* bytes = text.empty() ? mask : text.data();
    const auto word = [&](std::size_t at) {
      return read_unaligned<std::uint64_t>(bytes + at) & read_unaligned<std::uint64_t>(mask + at);
    };
    return {.low = word(0), .high = word(8), .size = text.size()};
  }

  [[nodiscard]] bool is_at(const Key& there, std::uint32_t position, const Key& key,
                           std::string_view text) const {
    return there == key && (text.size() <= key_bytes || texts_[position] == text);
  }

  [[nodiscard]] std::uint32_t find(const Key& key, std::string_view text) const {
    for (std::size_t at = home_of(key, text);; at = (at + 1) & (slots_.size() - 1)) {
      const Slot& slot = slots_[at];
      if (is_at(slot.key, slot.position, key, text)) return slot.position;
      if (slot.position == absent) return absent;
    }
  }

  [[nodiscard]] std::size_t home_of(const Key& key, std::string_view text) const {
    std::uint64_t mixed = ((key.low * multiplier_) >> 29) + key.low + key.high + key.size;
    if (text.size() > key_bytes) mixed += std::hash<std::string_view>()(text);
    return (mixed * multiplier_) >> shift_;
  }

  /// Returns whether every text lies in its home slot.
  bool fill_slots();

  std::vector<std::string> texts_;
  /// One for each text, and then one that no text has.
  std::vector<Key> keys_;
  std::vector<Slot> slots_;
  std::uint64_t multiplier_ = 0x9E3779B97F4A7C15;
  int shift_ = 0;
};

}  // namespace headgate
