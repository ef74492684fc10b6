#include "table/checked_output.h"

#include <algorithm>

namespace headgate {
namespace {

constexpr std::uint64_t write_back_bytes = 4 * hash_block_bytes;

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
  HG_TRY(file_->append(bytes));
  if (written_ % write_back_bytes < bytes.size()) file_->start_write_back();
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
