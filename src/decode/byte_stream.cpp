#include "decode/byte_stream.h"

#include <cstring>

#include "base/hash.h"

namespace headgate {

Result<std::size_t> ByteStream::read(std::span<char> into) {
  const std::size_t buffered = ahead_.view().substr(skipped_).copy(into.data(), into.size());
  skip(buffered);
  return buffered + HG_TRY(produce_unless_ended(into.subspan(buffered)));
}

Result<std::span<char>> ByteStream::peek(std::size_t wanted) {
  while (ahead_.size() - skipped_ < wanted && !ended_) {
    const std::size_t kept = ahead_.size() - skipped_;
    if (kept > 0) std::memmove(ahead_.data(), &ahead_[skipped_], kept);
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
