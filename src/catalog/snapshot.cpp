#include "catalog/snapshot.h"

#include <algorithm>
#include <iterator>

#include "catalog/commits.h"
#include "catalog/cursors.h"
#include "catalog/database.h"

namespace headgate {

std::uint64_t Snapshot::live_rows(FileKind kind) const {
  std::uint64_t rows = 0;
  for (const FileRecord& file : files) {
    if (file.kind == kind) rows += file.live_rows();
  }
  return rows;
}

Result<Snapshot> read_snapshot(Catalog& catalog, TableId table) {
  const auto reading = HG_TRY(ReadTransaction::begin(catalog));
  const CommitId commit = HG_TRY(last_commit(catalog));
  return Snapshot{.table = table, .commit = commit, .files = HG_TRY(present_files(catalog, table))};
}

Result<Snapshot> read_snapshot(Catalog& catalog, TableId table, CommitId as_of) {
  const auto reading = HG_TRY(ReadTransaction::begin(catalog));
  const CommitId last = HG_TRY(last_commit(catalog));
  if (as_of == last) return read_snapshot(catalog, table);
  if (as_of < HG_TRY(oldest_readable(catalog, table))) {
    return fail(Errc::refused, "the table's history no longer reaches back that far.");
  }
  Snapshot snapshot{.table = table, .commit = as_of};
  std::vector<FileRecord> files = HG_TRY(present_files(catalog, table));
  std::ranges::move(HG_TRY(removed_files(catalog, table, as_of, last)), std::back_inserter(files));
  std::ranges::sort(files, {}, &FileRecord::id);
  for (FileRecord& file : files) {
    if (!file.added || *file.added > as_of) continue;
    file.deleted_rows = static_cast<std::uint64_t>(HG_TRY(catalog.database().integer(
        "SELECT sum(row_count) FROM deletes "
        "WHERE file_id = $1 AND added <= $2 AND (removed IS NULL OR removed > $2)",
        {file.id, as_of})));
    snapshot.files.push_back(std::move(file));
  }
  return snapshot;
}

}  // namespace headgate
