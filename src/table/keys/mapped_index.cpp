#include "table/keys/mapped_index.h"

#include <algorithm>

namespace headgate {

Result<MappedIndex> MappedIndex::open(const Home& home, const FileRecord& file) {
  MappedIndex index;
  index.path_ = home.path_of(index_path_of(file.path));
  auto mapped = home.files().map(index.path_);
  if (!mapped && mapped.error().code == Errc::not_found) return index.damaged();
  index.file_ = HG_TRY(std::move(mapped));
  const std::string_view bytes = index.file_->bytes();
  if (bytes.size() != file.index_bytes || !index.locate_parts(bytes) || index.rows() != file.rows ||
      !index.do_runs_cover_rows()) {
    return index.damaged();
  }
  return index;
}

std::unexpected<Error> MappedIndex::damaged() const {
  return fail(Errc::corrupt, path_ + ": this index is missing or damaged. Run `headgate verify`.");
}

bool MappedIndex::locate_parts(std::string_view bytes) {
  if (bytes.size() < sizeof footer_ || bytes.size() % 8 != 0) return false;
  footer_ = read_unaligned<IndexFooter>(bytes.data() + bytes.size() - sizeof footer_);
  const std::uint64_t tail_bytes = (footer_.run_count * sizeof(Run)) + sizeof footer_;
  if (footer_.magic != IndexFooter::our_magic || tail_bytes > bytes.size()) return false;
  const std::uint64_t runs_offset = bytes.size() - tail_bytes;
  if (hash_block(bytes.substr(runs_offset, tail_bytes - sizeof(Digest))) != footer_.digest) {
    return false;
  }
  runs_ = {reinterpret_cast<const Run*>(bytes.data() + runs_offset), footer_.run_count};
  if (!is_keyed()) return runs_offset == 0;

  if (footer_.bucket_bits > position_bits || footer_.entries_offset > runs_offset) return false;
  const std::uint64_t buckets_offset = footer_.entries_offset + (rows() * sizeof(IndexEntry));
  const std::uint64_t bucket_bytes = ((1ULL << footer_.bucket_bits) + 1) * sizeof(std::uint32_t);
  const std::uint64_t segments_offset = buckets_offset + ((bucket_bytes + 7) / 8 * 8);
  const std::uint64_t segment_count = (rows() + segment_rows - 1) / segment_rows;
  if (segments_offset + (segment_count * sizeof(Segment)) != runs_offset) return false;
  body_ = bytes.substr(0, footer_.entries_offset);
  entries_ = reinterpret_cast<const IndexEntry*>(bytes.data() + footer_.entries_offset);
  buckets_ = reinterpret_cast<const std::uint32_t*>(bytes.data() + buckets_offset);
  segments_ = reinterpret_cast<const Segment*>(bytes.data() + segments_offset);
  return true;
}

bool MappedIndex::do_runs_cover_rows() const {
  Position next = 0;
  for (const Run& run : runs_) {
    if (run.begin != next || run.end <= run.begin) return false;
    next = run.end;
  }
  return next == rows();
}

std::optional<std::span<const IndexEntry>> MappedIndex::entries_between(IndexEntry least,
                                                                        IndexEntry most) const {
  const std::uint32_t begin = buckets_[top_bits(least, footer_.bucket_bits)];
  const std::uint32_t end = buckets_[top_bits(most, footer_.bucket_bits) + 1];
  if (begin > end || end > rows()) return {};
  const IndexEntry* first = std::lower_bound(entries_ + begin, entries_ + end, least);
  const IndexEntry* last = entries_ + end;
  if (first != last && last[-1] > most) {
    // One key mostly has few entries, so the steps begin small.
    std::ptrdiff_t step = 1;
    while (step < last - first && first[step] <= most) step *= 2;
    last = std::upper_bound(first, first + std::min(step, last - first), most);
  }
  return std::span(first, last);
}

}  // namespace headgate
