#pragma once

#include <optional>

#include "catalog/deletes.h"

namespace headgate {

/// Afterwards exactly `positions` are deleted.
[[nodiscard]] inline Status set_deleted(Transaction& transaction, CommitId commit, FileId file,
                                        const PositionSet& positions, std::optional<LoadId> cause) {
  PositionSet revived = HG_TRY(deleted_positions(transaction.catalog(), file));
  revived -= positions;
  HG_TRY(take_back_deletes(transaction, commit, file, revived));
  return add_delete(transaction, commit, file, positions, cause);
}

}  // namespace headgate
