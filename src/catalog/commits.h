#pragma once

#include <cstdint>

#include "base/clock.h"
#include "base/result.h"
#include "catalog/catalog.h"
#include "catalog/ids.h"

namespace headgate {

enum class CommitKind : std::uint8_t {
  create,
  load,
  replace,
  replay,
  undo,
  alter,
  compact,
  erase,
  drop
};

struct Commit {
  CommitId id = 0;
  CommitKind kind = CommitKind::load;
  /// Never before that of an earlier commit.
  Micros time = 0;
};

/// Takes the next number, for the transaction's changes to bear.
[[nodiscard]] Result<CommitId> add_commit(Transaction& transaction, CommitKind kind, Micros now);

[[nodiscard]] Result<Commit> get_commit(Catalog& catalog, CommitId commit);
/// 0 if there is none.
[[nodiscard]] Result<CommitId> last_commit(Catalog& catalog);
/// The last one made before `time`; 0 if there is none.
[[nodiscard]] Result<CommitId> last_commit_before(Catalog& catalog, Micros time);

/// The oldest commit as of which a table can be read. Loads of later commits can be undone.
/// It is 0 until history is given up.
[[nodiscard]] Result<CommitId> history_start(Catalog& catalog, TableId table);
/// Gives up history before `commit`. Never moves the start back.
[[nodiscard]] Status advance_history_start(Transaction& transaction, TableId table,
                                           CommitId commit);

}  // namespace headgate
