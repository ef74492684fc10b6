#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <type_traits>

#include "base/hash.h"
#include "catalog/position_set.h"
#include "table/run.h"

// An index file is little-endian, and each part begins at a multiple of eight bytes:
//
//   segments   for every 1,024 rows: their records, the records' ends, their ordinals
//   entries    one for each row, ascending
//   buckets    for each value of the entries' top bits, the first entry with it; then the count
//   Segment[]
//   Run[]
//   IndexFooter
//
// A row's record is what its entry does not say of its key, followed by its order value; see
// KeyEncoder. The index of a rejects file, or of a table without a key, has only the last two
// parts.

namespace headgate {

/// The top 40 bits of a key's hash, above the row's position.
using IndexEntry = std::uint64_t;
inline constexpr int position_bits = 24;
inline constexpr std::size_t file_rows_max = std::size_t{1} << position_bits;

[[nodiscard]] constexpr IndexEntry make_entry(std::uint64_t hash, Position position) {
  return (hash >> position_bits << position_bits) | position;
}
[[nodiscard]] constexpr std::uint64_t hash_in(IndexEntry entry) {
  return entry >> position_bits;
}
[[nodiscard]] constexpr Position position_in(IndexEntry entry) {
  return entry & (file_rows_max - 1);
}
/// The top `bits` of an entry, which may be none.
[[nodiscard]] constexpr std::uint64_t top_bits(IndexEntry entry, unsigned bits) {
  return entry >> 1 >> (63 - bits);
}

inline constexpr std::size_t segment_rows = 1024;
/// In place of a size that is not the same for all rows.
inline constexpr std::uint32_t varying_size = ~0U;

struct Segment {
  std::uint64_t records_offset = 0;
  /// Row i's ordinal is this, plus i, plus its excess.
  std::uint64_t ordinal_base = 0;
  /// Of every record, if there are no ends.
  std::uint32_t record_bytes = 0;
  /// These are distances from the records' offset.
  std::uint32_t ends_at = 0;
  std::uint32_t excesses_at = 0;
  /// Of each end: 0, 2 or 4. The ends are distances too, and a zero comes before them.
  std::uint8_t end_bytes = 0;
  /// Of each excess: 0, 2, 4 or 8.
  std::uint8_t excess_bytes = 0;
  /// 1 if all rows have the same record, which is then stored once.
  std::uint16_t shares_record = 0;
};

struct IndexFooter {
  static constexpr std::array<char, 8> our_magic = {'H', 'G', 'I', 'N', 'D', 'E', 'X', '2'};

  std::uint64_t entries_offset = 0;
  std::uint32_t rows = 0;
  std::uint32_t run_count = 0;
  std::uint32_t is_keyed = 0;
  std::uint32_t bucket_bits = 0;
  /// Of every order value. If it varies, each record ends in its order value's 32-bit size.
  std::uint32_t order_bytes = 0;
  std::uint32_t unused = 0;
  std::array<char, 8> magic = our_magic;
  /// Of the runs and the fields above.
  Digest digest;
};

static_assert(std::has_unique_object_representations_v<Segment> &&
              std::has_unique_object_representations_v<IndexFooter> &&
              std::has_unique_object_representations_v<Run>);

}  // namespace headgate
