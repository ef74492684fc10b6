#include "decode/byte_stream.h"

#include <algorithm>

#include "base/hash.h"

namespace headgate {

Result<std::size_t> ByteStream::read(std::span<char> into) {
  const std::size_t buffered = ahead_.view().substr(skipped_).copy(into.data(), into.size());
  skip(buffered);
  return buffered + HG_TRY(produce_unless_ended(into.subspan(buffered)));
}

Result<std::span<char>> ByteStream::peek(std::size_t wanted) {
  while (ahead_.size() - skipped_ < wanted && !ended_) {
    const std::size_t kept =
        std::shift_left(ahead_.begin(), ahead_.end(), static_cast<std::ptrdiff_t>(skipped_)) -
        ahead_.begin();
    skipped_ = 0;
    ahead_.resize(kept + hash_block_bytes);
    ahead_.resize(kept + HG_TRY(produce_unless_ended(std::span(ahead_).subspan(kept))));
  }
  return std::span(ahead_).subspan(skipped_);
}

Result<std::size_t> ByteStream::produce_unless_ended(std::span<char> into) {
  if (ended_ || into.empty()) return 0;
  const std::size_t count = HG_TRY(produce(into));
  ended_ = count < into.size();
  return count;
}

}  // namespace headgate
