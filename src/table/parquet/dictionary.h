#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>
#include <type_traits>

#include "base/buffer.h"

namespace headgate {

/// Working memory, which a file's dictionaries share.
struct DictionaryScratch {
  /// What Dictionary::encode() gives.
  Buffer<std::uint16_t> indexes;
  Buffer<std::uint32_t> hashes;
  Buffer<std::uint32_t> offsets;
  Buffer<std::uint32_t> misses;
};

/// Numbers the distinct values of a column chunk. `Value` is std::int64_t or std::string_view.
template <class Value>
class Dictionary {
 public:
  explicit Dictionary(std::size_t bytes_max);

  /// Finds or adds each value. Returns false if the values seen so far suggest that the whole
  /// chunk has too many; it is then as it was before the call, but encodes no more until clear().
  [[nodiscard]] bool encode(std::span<const Value> values, DictionaryScratch& scratch);
  void clear();
  /// Begins an empty one with `count` consecutive integers, which encode() finds by subtraction.
  [[nodiscard]] bool begin_with_range(std::int64_t least, std::size_t count)
    requires(std::is_integral_v<Value>);

  [[nodiscard]] std::size_t size() const { return size_; }
  [[nodiscard]] Value at(std::size_t index) const {
    if constexpr (is_text) {
      return text_at(plain_.data() + offsets_[index]);
    } else {
      return read_unaligned<Value>(plain_.data() + (index * sizeof(Value)));
    }
  }
  /// The values in Parquet's PLAIN encoding.
  [[nodiscard]] std::string_view plain() const { return plain_.view(); }
  [[nodiscard]] std::size_t memory_bytes() const {
    return plain_.size() + (slots_.size() * sizeof(std::uint16_t));
  }

 private:
  static constexpr bool is_text = std::is_same_v<Value, std::string_view>;

  static std::string_view text_at(const char* entry) {
    return {entry + sizeof(std::uint32_t), read_unaligned<std::uint32_t>(entry)};
  }

  /// Looks only in each value's first slot, without branching, and lists those it did not find.
  void find_quickly(std::span<const Value> values, DictionaryScratch& scratch) const;
  [[nodiscard]] bool find_or_add_misses(std::span<const Value> values, DictionaryScratch& scratch);
  [[nodiscard]] bool add(Value value);
  void resize_slots(std::size_t count);

  std::size_t bytes_max_;
  std::size_t size_ = 0;
  /// So many of the first values are consecutive integers.
  std::size_t range_size_ = 0;
  Buffer<char> plain_;
  Buffer<std::uint32_t> offsets_;
  /// Open addressing. An empty slot holds 0, so value 0 is always compared first and has no slot.
  Buffer<std::uint16_t> slots_;
};

extern template class Dictionary<std::int64_t>;
extern template class Dictionary<std::string_view>;

}  // namespace headgate
