#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "base/result.h"
#include "catalog/snapshot.h"
#include "catalog/tables.h"
#include "table/election.h"

namespace headgate {

/// What a table's eligibility would be if the ledger had these entries. Changes nothing.
[[nodiscard]] Result<Eligibility> eligibility_with(Catalog& catalog, TableId table,
                                                   std::span<LoadRecord* const> entries);

/// What a new election changes in one stored file.
struct Recount {
  FileRecord file;
  PositionSet deleted;
  PositionSet restored;
};

/// Holds the whole election again under a new rule. The snapshot's counts of deleted rows become
/// the new ones. Needs the table's lock.
[[nodiscard]] Result<std::vector<Recount>> reelect(const Home& home, Snapshot& snapshot,
                                                   const ElectionRule& rule, std::size_t workers);

/// `alter` checks only the rows that are live, so one that comes back may break the contract. Fails
/// with Errc::refused if any does, by a message that begins "it would" and quotes no value.
[[nodiscard]] Status check_restored(const Home& home, const Table& table,
                                    std::span<const Recount> recounts);

[[nodiscard]] Status apply_recounts(Transaction& transaction, CommitId commit,
                                    std::span<const Recount> recounts, LoadId cause);

}  // namespace headgate
