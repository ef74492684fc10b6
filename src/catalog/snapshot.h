#pragma once

#include <cstdint>
#include <vector>

#include "base/result.h"
#include "catalog/catalog.h"
#include "catalog/files.h"
#include "catalog/ids.h"

namespace headgate {

/// A table's files as of one commit. It reads no bitmaps; for a file with deleted rows, call
/// deleted_positions(catalog, file.id, snapshot.commit).
struct Snapshot {
  TableId table = 0;
  CommitId commit = 0;
  /// Of all kinds, by id, those with no live row included.
  std::vector<FileRecord> files;

  /// For rejects, those still open.
  [[nodiscard]] std::uint64_t live_rows(FileKind kind = FileKind::data) const;
};

/// As of the home's last commit. Its cost does not grow with history.
[[nodiscard]] Result<Snapshot> read_snapshot(Catalog& catalog, TableId table);
/// Fails with Errc::refused if `as_of` is before the table's history_start().
[[nodiscard]] Result<Snapshot> read_snapshot(Catalog& catalog, TableId table, CommitId as_of);

}  // namespace headgate
