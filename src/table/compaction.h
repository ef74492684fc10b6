#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <stop_token>

#include "base/clock.h"
#include "base/result.h"
#include "catalog/home.h"
#include "catalog/ids.h"
#include "catalog/snapshot.h"

namespace headgate {

struct CompactOptions {
  /// Merges all that can be merged, as the command does. Otherwise only what is_compaction_due()
  /// complains of, so that each row is rewritten a logarithmic number of times.
  bool thorough = false;
  /// Also merges files so large that a load should not wait for it. `thorough` always does.
  bool unhurried = false;
  /// In place of the contract's `historyDays`.
  std::optional<Micros> retention;
  std::size_t workers = 1;
  /// Gives up the merge in hand, and fails with Errc::cancelled.
  std::stop_token stop;
};

struct CompactReport {
  std::uint64_t files_merged = 0;
  std::uint64_t files_written = 0;
  /// Beaten rows and closed rejects that nothing can bring back any more.
  std::uint64_t rows_dropped = 0;
  /// Files that were deleted from the disk.
  std::uint64_t files_collected = 0;
};

/// Cheap enough to ask after every load: it looks only at the records.
[[nodiscard]] bool is_compaction_due(const Snapshot& snapshot, const CompactOptions& options = {});

/// Gives up history older than the retention, merges files, collects garbage and rolls up the
/// ledger. It takes the table's lock only to commit, so the caller must hold neither that nor a
/// transaction. If another writer takes one of its files first, it fails with Errc::conflict and no
/// row has changed.
[[nodiscard]] Result<CompactReport> compact(const Home& home, TableId table,
                                            const CompactOptions& options);

}  // namespace headgate
