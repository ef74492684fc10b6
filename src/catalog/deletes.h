#pragma once

#include <map>
#include <optional>
#include <vector>

#include "base/result.h"
#include "catalog/catalog.h"
#include "catalog/ids.h"
#include "catalog/position_set.h"

namespace headgate {

/// Positions of one file that one commit deleted. A file's deletes never overlap in a snapshot.
struct Delete {
  PositionSet positions;
  CommitId added = 0;
  /// The load that beat these rows, or closed these rejects.
  std::optional<LoadId> cause;
};

/// Deletes those of `positions` that are live.
[[nodiscard]] Status add_delete(Transaction& transaction, CommitId commit, FileId file,
                                const PositionSet& positions, std::optional<LoadId> cause);
/// The same for several causes in turn, at little more than the cost of one. 0 stands for none.
[[nodiscard]] Status add_deletes(Transaction& transaction, CommitId commit, FileId file,
                                 const std::map<LoadId, PositionSet>& by_cause);

/// Makes those of `positions` that are deleted live again. Earlier snapshots do not change.
[[nodiscard]] Status take_back_deletes(Transaction& transaction, CommitId commit, FileId file,
                                       const PositionSet& positions);

/// Gives the file `to`, which holds the rows of `from` but for `dropped`, all the deletes of
/// `from`, past ones too.
[[nodiscard]] Status move_deletes(Transaction& transaction, FileId from, FileId to,
                                  const PositionSet& dropped);

/// What is deleted now. Its cost does not grow with the number of deletes.
[[nodiscard]] Result<PositionSet> deleted_positions(Catalog& catalog, FileId file);
[[nodiscard]] Result<PositionSet> deleted_positions(Catalog& catalog, FileId file, CommitId as_of);
/// What `commit` deleted on account of loads with a higher number than `load`.
[[nodiscard]] Result<PositionSet> deleted_by_later_loads(Catalog& catalog, FileId file,
                                                         CommitId commit, LoadId load);
/// The deletes in force, oldest first.
[[nodiscard]] Result<std::vector<Delete>> deletes_of(Catalog& catalog, FileId file);

}  // namespace headgate
