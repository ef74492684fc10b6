#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "base/buffer.h"

namespace headgate {

/// A hash of each of a column's values, in the order of the rows.
struct HashedColumn {
  std::size_t column = 0;
  Buffer<std::uint64_t> hashes;
};

/// Folds the hash of a key's next column into that of the columns before it.
constexpr std::uint64_t combine_hashes(std::uint64_t before, std::uint64_t next) {
  const std::uint64_t mixed = (before + next) * 0x9E3779B97F4A7C15;
  return mixed ^ (mixed >> 32);
}

/// The first two columns, or else three, that are unique together where chance would have made
/// many rows alike; none if there are no such. The order of the rows does not matter.
[[nodiscard]] std::vector<std::size_t> find_composite_key(std::span<const HashedColumn> columns);

}  // namespace headgate
