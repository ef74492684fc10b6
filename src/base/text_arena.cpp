#include "base/text_arena.h"

namespace headgate {

void TextArena::clear() {
  pages_used_ = 0;
  left_ = 0;
}

void TextArena::open_page(std::size_t size) {
  constexpr std::size_t page_bytes = 256 << 10;
  if (pages_used_ == pages_.size()) pages_.emplace_back();
  Buffer<char>& page = pages_[pages_used_++];
  page.resize(std::max(size + 1, page_bytes));
  next_ = page.data();
  left_ = page.size();
}

}  // namespace headgate
