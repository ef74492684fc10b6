#pragma once

#include <cstdint>

#include "base/result.h"
#include "catalog/home.h"

// Files that compaction has replaced, and that only earlier snapshots still read.

namespace headgate {

struct ThinningLimits {
  /// So many are always kept.
  std::int64_t files_kept = 20'000;
  /// And all that were replaced this recently, for readers that hold no pin.
  Micros age_min = 15 * micros_in_minute;
  /// How many go at once.
  std::int64_t step = 200;
};

/// Keeps a table that commits without pause from piling up files for all of its history: past the
/// limits, it gives up the oldest snapshots and deletes the files that no pin or cursor needs.
/// Returns how many it deleted. Its cost does not grow with history. Not in a transaction.
[[nodiscard]] Result<std::size_t> thin_snapshots(const Home& home, TableId table,
                                                 const ThinningLimits& limits = {});

}  // namespace headgate
