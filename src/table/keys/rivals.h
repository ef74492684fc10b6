#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>

#include "base/buffer.h"
#include "base/result.h"
#include "table/keys/index_format.h"
#include "table/keys/mapped_index.h"

namespace headgate {

/// A row of one of the indexes.
struct RowRef {
  std::uint32_t file = 0;
  Position position = 0;

  bool operator==(const RowRef&) const = default;
};

/// Finds rows whose keys have equal hashes, one range of hashes at a time. The first `lead_count`
/// indexes lead: all their rows are considered, and the others are searched only for their hashes.
///
/// In place of a merge, which mispredicts at every step, it marks each hash in a bitmap that fits
/// the cache and sorts only the rows whose mark was made twice.
class RivalFinder {
 public:
  /// How many top bits of a hash to take as the number of its range.
  [[nodiscard]] static unsigned range_bits_for(std::uint64_t lead_rows);

  RivalFinder(std::span<const MappedIndex> indexes, std::size_t lead_count, unsigned range_bits)
      : indexes_(indexes), lead_count_(lead_count), range_bits_(range_bits) {}

  /// Takes a range or a part of one. If a hash in it has too many rows to list, it returns that
  /// hash as an entry at position 0, and finds nothing.
  [[nodiscard]] Result<std::optional<IndexEntry>> search(IndexEntry least, IndexEntry most);

  /// What search() found: groups of two rows or more, each with a leading row.
  [[nodiscard]] std::span<const RowRef> rows() const { return rows_; }
  [[nodiscard]] std::span<const std::uint32_t> group_ends() const { return group_ends_; }

 private:
  struct Marks {
    std::uint64_t once = 0;
    std::uint64_t twice = 0;
  };

  /// Returns whether a hash has too many rows, among these or earlier ones.
  bool look_for_crowd(std::span<const IndexEntry> entries);
  void mark_leads();
  [[nodiscard]] Status look_up_leads(std::uint32_t file);
  void collect_marked(std::span<const IndexEntry> entries, std::uint32_t file);
  void add_candidate(IndexEntry entry, std::uint32_t file);
  [[nodiscard]] Status group_candidates();

  std::span<const MappedIndex> indexes_;
  std::size_t lead_count_;
  unsigned range_bits_;

  /// For each index, its entries in the range; none if it is too large to be worth scanning.
  Buffer<std::span<const IndexEntry>> entries_;
  std::size_t lead_rows_ = 0;
  std::optional<IndexEntry> crowd_;
  Buffer<Marks> marks_;
  Buffer<IndexEntry> lead_hashes_;
  /// The low 32 bits of a hash, above an index into `candidate_rows_`.
  Buffer<std::uint64_t> candidates_;
  Buffer<RowRef> candidate_rows_;
  Buffer<std::uint64_t> spare_;
  Buffer<RowRef> rows_;
  Buffer<std::uint32_t> group_ends_;
};

}  // namespace headgate
