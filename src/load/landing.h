#pragma once

#include <cstddef>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "base/result.h"
#include "catalog/commits.h"
#include "catalog/snapshot.h"
#include "catalog/tables.h"
#include "load/reelection.h"
#include "table/changes.h"
#include "table/election.h"

namespace headgate {

class ChildUpdate;

/// The one way in which rows enter a table, for a load, a release and a replay alike: elect(),
/// then apply(), with the table's lock held throughout.
class Landing {
 public:
  struct Cargo {
    CommitKind kind = CommitKind::load;
    /// Synced files that are new, or held.
    std::vector<FileRecord> files;
    /// The entries that count the files' records, each with its status, `read`, `rejected` and,
    /// for rows of erased keys, `rows_dropped`. The landing fills in the rest.
    std::vector<LoadRecord*> loads;
    /// Failed loads that count as landed from now on, as rows of theirs are being replayed.
    std::vector<LoadRecord*> revived;
    /// For a view's refresh: the rows of earlier ones that it takes away, in present files.
    std::map<FileId, PositionSet> withdrawn;
  };

  /// Decides which rows win. Not in a transaction, since it may take long. Fails with
  /// Errc::refused, and leaves the entries as they were, as check_restored() does.
  [[nodiscard]] static Result<Landing> elect(const Home& home, const Table& table, Cargo cargo,
                                             std::size_t workers);

  /// The stored rows that the cargo beats.
  [[nodiscard]] std::map<FileId, PositionSet> beaten() const;

  /// Makes the commit, or joins another table's: files, deletes and ledger entries.
  [[nodiscard]] Result<CommitId> apply(Transaction& transaction,
                                       std::optional<CommitId> joined = {});

 private:
  Landing(const Home& home, const Table& table, Cargo cargo);

  [[nodiscard]] std::vector<LoadRecord*> entries() const;
  [[nodiscard]] std::vector<Recount> lasting_recounts() const;
  [[nodiscard]] Changes changes() const;
  [[nodiscard]] Status count(LoadRecord& load) const;
  [[nodiscard]] Result<std::string> explain(const Loss& loss, const LoadRecord& load) const;

  const Home* home_;
  const Table* table_;
  Cargo cargo_;
  Snapshot snapshot_;
  std::vector<Recount> recounts_;
  Election election_;
  /// Null for a table with no child tables.
  std::shared_ptr<ChildUpdate> children_;
};

}  // namespace headgate
