#include "table/parquet/dictionary.h"

#include <bit>
#include <limits>

#include "table/short_hash.h"
#include "table/vectorized.h"

namespace headgate {
namespace {

constexpr std::size_t entry_count_max = std::numeric_limits<std::uint16_t>::max();
/// Longer texts would let a small file stand for more rows than a reader can hold.
constexpr std::size_t text_bytes_max = 4096;
/// So sparse that few values are pushed from their first slot.
constexpr std::size_t slots_per_entry = 8;
constexpr std::size_t prefetch_distance = 32;

std::uint32_t hash_of(std::int64_t value) {
  return fold_product(value ^ 0x243f6a8885a308d3, 0x9e3779b97f4a7c15) >> 32;
}
std::uint32_t hash_of(std::string_view text) {
  return short_hash(text);
}
bool is_same(std::int64_t left, std::int64_t right) {
  return left == right;
}
bool is_same(std::string_view left, std::string_view right) {
  return is_same_text(left, right);
}

/// Whether all are among the `size` integers from `least`.
HG_VECTORIZED bool find_in_range(std::span<const std::int64_t> values, std::uint64_t least,
                                 std::uint64_t size, std::uint16_t* indexes) {
  std::uint64_t outside = 0;
  for (std::size_t row = 0; row < values.size(); ++row) {
    const std::uint64_t index = static_cast<std::uint64_t>(values[row]) - least;
    outside |= index >= size ? 1 : 0;
    indexes[row] = static_cast<std::uint16_t>(index);
  }
  return outside == 0;
}

}  // namespace

template <class Value>
Dictionary<Value>::Dictionary(std::size_t bytes_max) : bytes_max_(bytes_max) {}

template <class Value>
void Dictionary<Value>::clear() {
  size_ = 0;
  range_size_ = 0;
  plain_.clear();
  offsets_.clear();
  slots_.clear();
}

template <class Value>
bool Dictionary<Value>::begin_with_range(std::int64_t least, std::size_t count)
  requires(std::is_integral_v<Value>)
{
  if (count > entry_count_max || count * sizeof(Value) > bytes_max_) return false;
  while (size_ < count) std::ignore = add(least + static_cast<std::int64_t>(size_));
  range_size_ = count;
  resize_slots(std::bit_ceil(count * slots_per_entry));
  return true;
}

template <class Value>
bool Dictionary<Value>::encode(std::span<const Value> values, DictionaryScratch& scratch) {
  scratch.indexes.resize(values.size());
  if (values.empty()) return true;
  if constexpr (!is_text) {
    if (range_size_ > 0 && find_in_range(values, at(0), range_size_, scratch.indexes.data())) {
      return true;
    }
  }
  const std::size_t size_before = size_;
  const std::size_t bytes_before = plain_.size();
  if (size_ == 0) {
    if (!add(values.front())) return false;
    resize_slots(256);
  }

  find_quickly(values, scratch);
  if (find_or_add_misses(values, scratch)) {
    // The share of values that were known is about the share of all distinct ones that are held.
    const std::size_t known = values.size() - (size_ - size_before);
    if (known > 0) {
      const std::size_t expected = (size_before + size_) * values.size() / (2 * known);
      if (expected <= entry_count_max && expected * plain_.size() / size_ <= bytes_max_)
        return true;
    }
  }
  size_ = size_before;
  plain_.resize(bytes_before);
  return false;
}

template <class Value>
void Dictionary<Value>::find_quickly(std::span<const Value> values,
                                     DictionaryScratch& scratch) const {
  const std::size_t count = values.size();
  const std::size_t mask = slots_.size() - 1;
  scratch.hashes.resize(count);
  scratch.misses.resize(count);
  const std::uint16_t* slots = slots_.data();
  std::uint16_t* indexes = scratch.indexes.data();
  std::uint32_t* hashes = scratch.hashes.data();
  std::uint32_t* miss = scratch.misses.data();

  const char* plain = plain_.data();

  // Between two pages the table leaves the cache. Short loops let many misses overlap.
  for (std::size_t row = 0; row < count; ++row) hashes[row] = hash_of(values[row]);
  for (std::size_t row = 0; row < count; ++row) indexes[row] = slots[hashes[row] & mask];
  if constexpr (is_text) {
    scratch.offsets.assign(count + prefetch_distance, 0);
    std::uint32_t* offsets = scratch.offsets.data();
    for (std::size_t row = 0; row < count; ++row) offsets[row] = offsets_[indexes[row]];
    for (std::size_t row = 0; row < count; ++row) {
      const char* ahead = plain + offsets[row + prefetch_distance];
      __builtin_prefetch(ahead);
      __builtin_prefetch(ahead + values[row].size());
      *miss = row;
      miss += is_same(values[row], text_at(plain + offsets[row])) ? 0 : 1;
    }
  } else {
    for (std::size_t row = 0; row < count; ++row) {
      *miss = row;
      miss += values[row] == read_unaligned<Value>(plain + (indexes[row] * sizeof(Value))) ? 0 : 1;
    }
  }
  scratch.misses.resize(miss - scratch.misses.data());
}

template <class Value>
bool Dictionary<Value>::find_or_add_misses(std::span<const Value> values,
                                           DictionaryScratch& scratch) {
  // Values made to collide must not take quadratic time.
  std::size_t probes_left = 1024 + (8 * values.size());
  for (const std::uint32_t row : scratch.misses) {
    const std::size_t mask = slots_.size() - 1;
    std::size_t slot = scratch.hashes[row] & mask;
    while (slots_[slot] != 0 && !is_same(values[row], at(slots_[slot]))) {
      if (--probes_left == 0) return false;
      slot = (slot + 1) & mask;
    }
    if (slots_[slot] == 0 && !is_same(values[row], at(0))) {
      if (!add(values[row])) return false;
      slots_[slot] = size_ - 1;
    }
    scratch.indexes[row] = slots_[slot];
    if (size_ * slots_per_entry > slots_.size()) resize_slots(slots_.size() * 2);
  }
  return true;
}

template <class Value>
bool Dictionary<Value>::add(Value value) {
  if (size_ == entry_count_max || plain_.size() > bytes_max_) return false;
  if constexpr (is_text) {
    if (value.size() > text_bytes_max) return false;
    offsets_.push_back(plain_.size());
    char* to = plain_.extend(sizeof(std::uint32_t) + value.size());
    copy_padded(value, write_unaligned<std::uint32_t>(value.size(), to));
  } else {
    write_unaligned(value, plain_.extend(sizeof value));
  }
  ++size_;
  return true;
}

template <class Value>
void Dictionary<Value>::resize_slots(std::size_t count) {
  slots_.assign(count, 0);
  for (std::size_t index = 1; index < size_; ++index) {
    std::size_t slot = hash_of(at(index)) & (count - 1);
    while (slots_[slot] != 0) slot = (slot + 1) & (count - 1);
    slots_[slot] = index;
  }
}

template class Dictionary<std::int64_t>;
template class Dictionary<std::string_view>;

}  // namespace headgate
