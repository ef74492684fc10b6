#pragma once

#include <optional>
#include <span>
#include <vector>

#include "catalog/ledger.h"

// How the ledger stores its rolls; see ledger_rolls.h.

namespace headgate {

/// Some entries of one table, from `first` to `last`. Others, also of other rolls, may lie between.
struct Roll {
  TableId table = 0;
  LoadId first = 0;
  LoadId last = 0;
};

/// Those of one table, or of all, that reach into the loads from `least` to `most`. By `first`.
[[nodiscard]] Result<std::vector<Roll>> list_rolls(Catalog& catalog, std::optional<TableId> table,
                                                   LoadId least, LoadId most);
/// Ascending.
[[nodiscard]] Result<std::vector<LoadRecord>> read_roll(Catalog& catalog, const Roll& roll);
/// Adds a roll, or overwrites the one with the same entries. They ascend, and all are `loaded`,
/// with no floor, and neither replays nor replacements.
[[nodiscard]] Status put_roll(Transaction& transaction, std::span<const LoadRecord> loads);

}  // namespace headgate
