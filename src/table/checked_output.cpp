#include "table/checked_output.h"

#include <algorithm>

namespace headgate {
namespace {

constexpr std::size_t small_piece_bytes = 64 << 10;

}  // namespace

void CheckedOutput::append(std::string_view bytes) {
  while (!bytes.empty()) {
    const std::size_t taken = std::min(bytes.size(), hash_block_bytes - block_.size());
    block_.append(bytes.substr(0, taken));
    bytes.remove_prefix(taken);
    if (block_.size() == hash_block_bytes) write_block();
  }
}

void CheckedOutput::align() {
  constexpr char zeros[8] = {};
  append({zeros, -size() % sizeof zeros});
}

void CheckedOutput::write_block() {
  if (block_.empty()) return;
  if (blocks_are_whole_) digests_.push_back(hash_block(block_.view()));
  written_ += block_.size();
  if (status_) status_ = write(block_.view());
  block_.clear();
}

Status CheckedOutput::write(std::string_view bytes) {
  if (!file_) file_ = HG_TRY(files_->create(path_));
  const std::size_t piece = caching_ == Caching::keep ? small_piece_bytes : bytes.size();
  for (std::size_t at = 0; at < bytes.size(); at += piece) {
    HG_TRY(file_->append(bytes.substr(at, piece)));
  }
  if (bytes.size() == hash_block_bytes) {
    file_->start_write_back();
    if (caching_ == Caching::drop) file_->drop_cached();
  }
  return {};
}

void CheckedOutput::release_memory() {
  blocks_are_whole_ = blocks_are_whole_ && block_.empty();
  write_block();
  block_ = {};
}

Result<Checksum> CheckedOutput::finish() {
  write_block();
  HG_TRY(status());
  HG_ASSERT(file_ != nullptr);
  HG_TRY(file_->sync());
  file_.reset();
  if (!blocks_are_whole_) return checksum_file(*files_, path_);
  return Checksum{.bytes = written_, .hash = hash_of_blocks(digests_)};
}

}  // namespace headgate
