#include "table/keys/index_writer.h"

#include <algorithm>
#include <array>
#include <bit>
#include <numeric>
#include <utility>

#include "contract/row_layout.h"
#include "table/short_hash.h"
#include "table/vectorized.h"

namespace headgate {
namespace {

/// This also keeps the distances within a segment to 32 bits.
constexpr std::uint64_t index_bytes_max = std::uint64_t{1} << 30;
/// A look-up then reads half a page of entries, and the buckets are few enough to stay in cache.
constexpr std::size_t bucket_entries = 256;

template <class T>
bool is_constant(const T* values, std::size_t count) {
  return std::memcmp(values, values + 1, (count - 1) * sizeof(T)) == 0;
}

/// Turns ordinals into excesses, and fills in what the segment says of them.
HG_VECTORIZED void take_excesses(std::int64_t* ordinals, std::int64_t count, Segment& segment) {
  std::int64_t base = ordinals[0];
  for (std::int64_t row = 0; row < count; ++row) base = std::min(base, ordinals[row] - row);
  std::uint64_t bits = 0;
  for (std::int64_t row = 0; row < count; ++row) {
    ordinals[row] -= base + row;
    bits |= ordinals[row];
  }
  segment.ordinal_base = base;
  segment.excess_bytes = bits == 0 ? 0 : bits >> 16 == 0 ? 2 : bits >> 32 == 0 ? 4 : 8;
}

/// Appends the low `width` bytes of each of a segment's numbers.
template <class T>
void append_packed(const Buffer<T>& numbers, std::size_t width, CheckedOutput& output) {
  std::array<char, (segment_rows + 1) * sizeof(T)> packed;
  char* to = packed.data();
  for (const T number : numbers) {
    write_unaligned(number, to);
    to += width;
  }
  output.append({packed.data(), to});
}

}  // namespace

IndexWriter::IndexWriter(const Contract& contract, FileKind kind, FileSystem& files,
                         std::string path)
    : output_(files, std::move(path), Caching::keep) {
  if (kind != FileKind::rejects && !contract.primary_key.empty()) keys_.emplace(contract);
}

Status IndexWriter::write(const Batch& rows, std::size_t first, std::size_t count) {
  HG_ASSERT(count > 0 && rows_ + count <= file_rows_max);
  extend_runs(rows, first, count);
  while (count > 0) {
    const std::size_t taken = std::min(count, segment_rows - (rows_ % segment_rows));
    if (keys_) add_keys(rows, first, taken);
    rows_ += taken;
    first += taken;
    count -= taken;
  }
  return output_.status();
}

bool IndexWriter::is_full() const {
  return output_.size() >= index_bytes_max;
}

void IndexWriter::extend_runs(const Batch& rows, std::size_t first, std::size_t count) {
  const std::int64_t* loads = &column_of(rows, Lineage::load).integers[first];
  const std::int64_t* times = &column_of(rows, Lineage::time).integers[first];
  const std::int64_t* replays = &column_of(rows, Lineage::replay).integers[first];
  const bool is_one_run =
      is_constant(loads, count) && is_constant(times, count) && is_constant(replays, count);
  const std::size_t step = is_one_run ? count : 1;
  for (std::size_t row = 0; row < count; row += step) {
    if (runs_.empty() || runs_.back().load != loads[row] || runs_.back().time != times[row] ||
        runs_.back().replay != replays[row]) {
      runs_.push_back({.load = loads[row],
                       .time = times[row],
                       .replay = replays[row],
                       .begin = static_cast<Position>(rows_ + row)});
    }
    runs_.back().end = rows_ + row + step;
  }
}

void IndexWriter::add_keys(const Batch& rows, std::size_t first, std::size_t count) {
  keys_->encode(rows, first, count);
  add_records(keys_->records(), keys_->record_sizes());
  entries_.add(keys_->hashes(), rows_);
  ordinals_.append({&column_of(rows, Lineage::ordinal).integers[first], count});
  if (ordinals_.size() == segment_rows) end_segment();
}

void IndexWriter::add_records(std::string_view records, std::span<const std::uint32_t> sizes) {
  if (record_sizes_.empty()) shared_record_ = records.substr(0, sizes.front());
  if (shared_record_) {
    const std::size_t size = shared_record_->size();
    const bool is_still_shared = sizes.front() == size && records.starts_with(*shared_record_) &&
                                 records.starts_with(records.substr(size)) &&
                                 is_constant(sizes.data(), sizes.size());
    if (!is_still_shared) {
      for (std::size_t row = 0; row < record_sizes_.size(); ++row) output_.append(*shared_record_);
      shared_record_.reset();
    }
  }
  if (!shared_record_) output_.append(records);
  record_sizes_.append(sizes);
}

void IndexWriter::end_segment() {
  const std::size_t count = ordinals_.size();
  if (count == 0) return;
  Segment segment{.records_offset = records_offset_, .shares_record = shared_record_.has_value()};
  if (shared_record_) output_.append(*shared_record_);
  output_.align();
  if (is_constant(record_sizes_.data(), count)) {
    segment.record_bytes = record_sizes_[0];
  } else {
    segment.ends_at = output_.size() - records_offset_;
    segment.end_bytes = segment.ends_at >> 16 == 0 ? 2 : 4;
    record_sizes_.push_back(0);
    std::exclusive_scan(record_sizes_.begin(), record_sizes_.end(), record_sizes_.begin(), 0U);
    append_packed(record_sizes_, segment.end_bytes, output_);
  }
  take_excesses(ordinals_.data(), static_cast<std::int64_t>(count), segment);
  if (segment.excess_bytes > 0) {
    segment.excesses_at = output_.size() - records_offset_;
    append_packed(ordinals_, segment.excess_bytes, output_);
  }
  output_.align();
  segments_.push_back(segment);
  records_offset_ = output_.size();
  record_sizes_.clear();
  ordinals_.clear();
}

void IndexWriter::write_entries(IndexFooter& footer) {
  footer.entries_offset = output_.size();
  footer.bucket_bits = std::bit_width(rows_ / (2 * bucket_entries));
  std::vector<std::uint32_t> buckets;
  std::uint32_t written = 0;
  entries_.drain([&](std::span<const IndexEntry> entries) {
    if (entries.empty()) return;
    const auto bucket_of = [&](IndexEntry entry) { return top_bits(entry, footer.bucket_bits); };
    while (buckets.size() <= bucket_of(entries.back())) {
      const auto start = std::ranges::lower_bound(entries, buckets.size(), {}, bucket_of);
      buckets.push_back(written + (start - entries.begin()));
    }
    output_.append(bytes_of(entries.data(), entries.size()));
    written += entries.size();
  });
  buckets.resize((std::size_t{1} << footer.bucket_bits) + 1, written);
  output_.append(bytes_of(buckets.data(), buckets.size()));
  output_.align();
}

Result<Checksum> IndexWriter::finish() {
  IndexFooter footer{.rows = rows_, .run_count = static_cast<std::uint32_t>(runs_.size())};
  if (keys_) {
    footer.is_keyed = 1;
    footer.order_bytes = keys_->order_bytes();
    end_segment();
    write_entries(footer);
    output_.append(bytes_of(segments_.data(), segments_.size()));
  }
  std::string tail(bytes_of(runs_.data(), runs_.size()));
  tail += bytes_of(&footer, 1).substr(0, offsetof(IndexFooter, digest));
  const Digest digest = hash_block(tail);
  output_.append(tail);
  output_.append(bytes_of(&digest, 1));
  return output_.finish();
}

}  // namespace headgate
