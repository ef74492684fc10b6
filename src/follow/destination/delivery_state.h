#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/result.h"
#include "catalog/catalog.h"
#include "catalog/ids.h"
#include "follow/destination/mark.h"

namespace headgate {

/// What the home remembers of one table at one destination. The warehouse's mark may be ahead of
/// it, after a crash.
struct DeliveryState {
  [[nodiscard]] static Result<DeliveryState> read(Catalog& catalog, const std::string& job,
                                                  TableId table);
  [[nodiscard]] Status write(Transaction& transaction, const std::string& job, TableId table) const;
  [[nodiscard]] static Status forget(Transaction& transaction, const std::string& job,
                                     TableId table);
  /// The tables of which something is remembered.
  [[nodiscard]] static Result<std::vector<TableId>> tables(Catalog& catalog,
                                                           const std::string& job);

  /// The commit up to which the table has been delivered; 0 if it never was.
  [[nodiscard]] CommitId delivered() const { return cursor.value_or(mark ? mark->commit : 0); }

  /// A table with `mark` holds the rows of this snapshot. It runs ahead of the mark's own commit
  /// over commits that change no row.
  std::optional<CommitId> cursor;
  std::optional<TableMark> mark;
  /// The warehouse's files may still hold rows that have been erased.
  bool must_purge = false;
  /// Those who were granted the table.
  std::vector<std::string> readers;
};

/// Tells this home from any other that delivers to the same warehouse. Not in a transaction.
[[nodiscard]] Result<std::string> home_id(Catalog& catalog);

}  // namespace headgate
