#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "base/buffer.h"
#include "base/result.h"
#include "catalog/files.h"
#include "catalog/home.h"
#include "table/keys/index_format.h"
#include "table/run.h"

namespace headgate {

/// An index file in memory. Whatever its bytes, nothing reads outside it: what cannot be right
/// comes back as nothing, and the caller then reports damaged(). Threads may share it.
class MappedIndex {
 public:
  /// Reads only the footer and the runs.
  [[nodiscard]] static Result<MappedIndex> open(const Home& home, const FileRecord& file);

  [[nodiscard]] bool is_keyed() const { return footer_.is_keyed != 0; }
  [[nodiscard]] std::size_t rows() const { return footer_.rows; }
  [[nodiscard]] std::span<const Run> runs() const { return runs_; }
  [[nodiscard]] std::unexpected<Error> damaged() const;

  /// The entries from `least` to `most`, both included.
  [[nodiscard]] std::optional<std::span<const IndexEntry>> entries_between(IndexEntry least,
                                                                           IndexEntry most) const;

  /// The rest takes positions below rows().
  [[nodiscard]] const Run& run_of(Position position) const {
    if (runs_.size() == 1) return runs_.front();
    return *std::ranges::upper_bound(runs_, position, {}, &Run::end);
  }

  /// Starts to fetch what record_of() reads first.
  void prefetch(Position position) const {
    const Segment& segment = segments_[position / segment_rows];
    const std::uint64_t row = position % segment_rows;
    const std::uint64_t distance = segment.end_bytes == 0
                                       ? distance_of_record(segment, row)
                                       : segment.ends_at + (row * segment.end_bytes);
    __builtin_prefetch(body_.data() + std::min(segment.records_offset + distance, body_.size()));
  }

  /// It is followed by enough of the file for is_same_text().
  [[nodiscard]] std::optional<std::string_view> record_of(Position position) const {
    const Segment& segment = segments_[position / segment_rows];
    const std::uint64_t row = position % segment_rows;
    if (segment.end_bytes == 0) {
      return slice(segment.records_offset + distance_of_record(segment, row), segment.record_bytes);
    }
    const std::uint64_t ends = segment.records_offset + segment.ends_at;
    const auto begin = packed_number(ends, segment.end_bytes, row);
    const auto end = packed_number(ends, segment.end_bytes, row + 1);
    if (!begin || !end) return {};
    return slice(segment.records_offset + *begin, *end - *begin);
  }

  /// Two rows have the same key if their entries have the same hash and `key` is the same.
  struct KeyAndOrder {
    std::string_view key;
    std::string_view order;
  };

  [[nodiscard]] std::optional<KeyAndOrder> split(std::string_view record) const {
    std::size_t order_bytes = footer_.order_bytes;
    if (order_bytes == varying_size) {
      if (record.size() < sizeof(std::uint32_t)) return {};
      record.remove_suffix(sizeof(std::uint32_t));
      order_bytes = read_unaligned<std::uint32_t>(record.data() + record.size());
    }
    if (order_bytes > record.size()) return {};
    const std::size_t key_bytes = record.size() - order_bytes;
    return KeyAndOrder{.key = {record.data(), key_bytes},
                       .order = {record.data() + key_bytes, order_bytes}};
  }

  [[nodiscard]] std::optional<std::uint64_t> ordinal_of(Position position) const {
    const Segment& segment = segments_[position / segment_rows];
    const std::uint64_t row = position % segment_rows;
    const auto excess =
        packed_number(segment.records_offset + segment.excesses_at, segment.excess_bytes, row);
    if (!excess) return {};
    return segment.ordinal_base + row + *excess;
  }

 private:
  MappedIndex() = default;

  [[nodiscard]] bool locate_parts(std::string_view bytes);
  [[nodiscard]] bool do_runs_cover_rows() const;
  [[nodiscard]] std::optional<std::string_view> slice(std::uint64_t offset,
                                                      std::uint64_t size) const {
    if (offset > body_.size() || size > body_.size() - offset) [[unlikely]]
      return {};
    return std::string_view(body_.data() + offset, size);
  }

  static std::uint64_t distance_of_record(const Segment& segment, std::uint64_t row) {
    return segment.shares_record != 0 ? 0 : row * segment.record_bytes;
  }

  /// One of the numbers of `width` bytes that begin at `offset`.
  [[nodiscard]] std::optional<std::uint64_t> packed_number(std::uint64_t offset, unsigned width,
                                                           std::uint64_t index) const {
    if (width == 0) return 0;
    const auto bytes = slice(offset + (index * width), width);
    if (!bytes) return {};
    return read_unaligned<std::uint64_t>(bytes->data()) & (~0ULL >> ((64 - (8 * width)) % 64));
  }

  std::string path_;
  std::unique_ptr<MappedFile> file_;
  IndexFooter footer_;
  /// The segments' bytes.
  std::string_view body_;
  const IndexEntry* entries_ = nullptr;
  const std::uint32_t* buckets_ = nullptr;
  const Segment* segments_ = nullptr;
  std::span<const Run> runs_;
};

}  // namespace headgate
