#include "catalog/removed_files.h"

#include <algorithm>
#include <functional>

#include "catalog/commits.h"
#include "catalog/cursors.h"
#include "catalog/database.h"
#include "catalog/files.h"

namespace headgate {
namespace {

/// The commit that removed the `count`th file since `after`; 0 if there are fewer.
Result<CommitId> nth_removal(Catalog& catalog, TableId table, CommitId after, std::int64_t count) {
  return catalog.database().integer(
      "SELECT removed FROM files WHERE table_id = $1 AND removed > $2 "
      "ORDER BY removed LIMIT 1 OFFSET $3",
      {table, after, count - 1});
}

}  // namespace

Result<std::size_t> thin_snapshots(const Home& home, TableId table, const ThinningLimits& limits) {
  Catalog& catalog = home.catalog();
  const Micros now = home.clock().now();
  const CommitId until = HG_TRY(nth_removal(catalog, table, 0, limits.step));
  if (until == 0 || HG_TRY(get_commit(catalog, until)).time > now - limits.age_min ||
      HG_TRY(nth_removal(catalog, table, until, limits.files_kept)) == 0) {
    return 0;
  }

  Transaction transaction = HG_TRY(Transaction::begin(catalog));
  HG_TRY(advance_snapshots_start(transaction, table, until));
  HG_TRY(end_lapsed_cursors(transaction, table, now));
  const auto pinned = HG_TRY(catalog.database().one(
      "SELECT commit_id FROM pins WHERE (table_id = $1 OR table_id IS NULL) AND expires_at > $2 "
      "ORDER BY commit_id LIMIT 1",
      {table, now}, std::mem_fn(&Row::integer)));
  const CommitId horizon =
      std::min({until, pinned.value_or(until), HG_TRY(oldest_readable(catalog, table))});
  const std::vector<FileRecord> files = HG_TRY(removed_files(catalog, table, 0, horizon));
  for (const FileRecord& file : files) HG_TRY(forget_file(transaction, file.id));
  HG_TRY(transaction.commit());

  // What a crash leaves now is garbage like any other.
  const std::vector<StoredFile> stored = stored_files(files);
  for (const StoredFile& file : stored) HG_TRY(home.files().remove(home.path_of(file.path)));
  return stored.size();
}

}  // namespace headgate
