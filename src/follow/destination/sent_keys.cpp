#include "follow/destination/sent_keys.h"

#include <algorithm>
#include <string>

#include "base/hash.h"
#include "follow/row_bytes.h"

namespace headgate {
namespace {

constexpr std::size_t keys_max = 4 << 20;

}  // namespace

SentKeys::Key SentKeys::key_of(const Batch& rows, std::size_t row) const {
  std::string bytes;
  for (const std::size_t column : key_) append_value_bytes(bytes, rows.columns[column], row);
  const Digest digest = hash_block(bytes);
  return {digest.low, digest.high};
}

void SentKeys::add(const Batch& rows) {
  if (key_.empty()) return;
  for (std::size_t row = 0; row < rows.size() && sent_.size() < keys_max; ++row) {
    sent_.push_back(key_of(rows, row));
  }
}

void SentKeys::sift(Batch& removed) {
  if (sent_.empty()) return;
  if (!std::exchange(is_sorted_, true)) std::ranges::sort(sent_);
  std::vector<std::uint32_t> kept;
  for (std::uint32_t row = 0; row < removed.size(); ++row) {
    if (!std::ranges::binary_search(sent_, key_of(removed, row))) kept.push_back(row);
  }
  removed.keep(kept);
}

}  // namespace headgate
