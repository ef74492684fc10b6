#pragma once

#include <cstddef>
#include <string_view>
#include <vector>

#include "base/buffer.h"

namespace headgate {

/// Holds many small texts at addresses that stay put until clear(), also when the arena moves.
/// Each is followed by `padding_bytes` of readable memory.
class TextArena {
 public:
  /// Room for `size` bytes, to be followed by commit() with as many as were used.
  [[nodiscard]] char* reserve(std::size_t size) {
    if (size >= left_) [[unlikely]]
      open_page(size);
    return next_;
  }
  std::string_view commit(std::size_t size) {
    const std::string_view text(next_, size);
    next_ += size;
    left_ -= size;
    return text;
  }
  std::string_view copy(std::string_view text) {
    text.copy(reserve(text.size()), text.size());
    return commit(text.size());
  }
  /// Forgets the texts and keeps the memory.
  void clear();

 private:
  void open_page(std::size_t size);

  std::vector<Buffer<char>> pages_;
  std::size_t pages_used_ = 0;
  char* next_ = nullptr;
  std::size_t left_ = 0;
};

}  // namespace headgate
