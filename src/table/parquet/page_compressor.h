#pragma once

#include <cstddef>
#include <string_view>

#include "base/buffer.h"

namespace headgate {

/// Appends `bytes` in Snappy's format without compressing them. A column chunk has one codec, and
/// this lets each of its pages choose.
void append_as_literal(std::string_view bytes, Buffer<char>& out);

/// Compresses one column's pages with Snappy for as long as that pays.
class PageCompressor {
 public:
  void append(std::string_view page, Buffer<char>& out);

 private:
  std::size_t pages_to_skip_ = 0;
};

}  // namespace headgate
