#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdlib>
#include <cstring>
#include <span>
#include <string_view>
#include <type_traits>
#include <utility>

#include "base/result.h"

namespace headgate {

/// Bytes past the end of every Buffer that may be read or overwritten, so that vector loops
/// need no scalar tail.
inline constexpr std::size_t padding_bytes = 128;

/// A growable array for hot loops. Unlike std::vector it leaves new elements uninitialised, and
/// it is followed by `padding_bytes` once it has held anything.
template <class T>
  requires std::is_trivially_copyable_v<T>
class Buffer {
 public:
  Buffer() = default;
  explicit Buffer(std::span<const T> items) { append(items); }
  Buffer(Buffer&& other) noexcept { swap(other); }
  Buffer& operator=(Buffer&& other) noexcept {
    swap(other);
    return *this;
  }
  Buffer(const Buffer&) = delete;
  Buffer& operator=(const Buffer&) = delete;
  ~Buffer() { std::free(static_cast<void*>(data_)); }

  [[nodiscard]] T* data() { return data_; }
  [[nodiscard]] const T* data() const { return data_; }
  [[nodiscard]] std::size_t size() const { return size_; }
  [[nodiscard]] bool empty() const { return size_ == 0; }
  [[nodiscard]] T* begin() { return data_; }
  [[nodiscard]] T* end() { return data_ + size_; }
  [[nodiscard]] const T* begin() const { return data_; }
  [[nodiscard]] const T* end() const { return data_ + size_; }
  [[nodiscard]] T& back() { return data_[size_ - 1]; }
  T& operator[](std::size_t index) { return data_[index]; }
  const T& operator[](std::size_t index) const { return data_[index]; }

  [[nodiscard]] std::string_view view() const
    requires std::is_same_v<T, char>
  {
    return {data_, size_};
  }

  void clear() { size_ = 0; }
  void reserve(std::size_t capacity) {
    if (capacity > capacity_ || data_ == nullptr) [[unlikely]]
      grow(capacity);
  }
  void resize(std::size_t size) {
    reserve(size);
    size_ = size;
  }
  /// Adds `count` uninitialised elements and returns the first.
  T* extend(std::size_t count) {
    resize(size_ + count);
    return end() - count;
  }
  void push_back(T item) { *extend(1) = item; }
  void append(std::span<const T> items) { std::ranges::copy(items, extend(items.size())); }
  void assign(std::size_t count, T item) {
    resize(count);
    std::fill_n(data_, count, item);
  }
  void swap(Buffer& other) noexcept {
    std::swap(data_, other.data_);
    std::swap(size_, other.size_);
    std::swap(capacity_, other.capacity_);
  }

 private:
  [[gnu::noinline]] void grow(std::size_t capacity) {
    capacity_ = std::max(capacity, capacity_ * 2);
    void* grown = std::realloc(static_cast<void*>(data_), (capacity_ * sizeof(T)) + padding_bytes);
    HG_ASSERT(grown != nullptr && "memory is available");
    data_ = static_cast<T*>(grown);
  }

  T* data_ = nullptr;
  std::size_t size_ = 0;
  std::size_t capacity_ = 0;
};

/// Reads a T from memory of any alignment.
template <class T>
[[nodiscard]] T read_unaligned(const void* from) {
  T value;
  std::memcpy(&value, from, sizeof value);
  return value;
}

}  // namespace headgate
