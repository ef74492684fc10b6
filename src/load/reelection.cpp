#include "load/reelection.h"

#include "catalog/deletes.h"

namespace headgate {

Result<Eligibility> eligibility_with(Catalog& catalog, TableId table,
                                     std::span<LoadRecord* const> entries) {
  // Never committed. It spares us a second statement of the ledger's rules.
  Transaction trial = HG_TRY(Transaction::begin(catalog, Durability::unsynced));
  for (const LoadRecord* entry : entries) HG_TRY(put_load(trial, *entry));
  return read_eligibility(catalog, table);
}

Result<std::vector<Recount>> reelect(const Home& home, Snapshot& snapshot, const ElectionRule& rule,
                                     std::size_t workers) {
  const std::vector<PositionSet> losers = HG_TRY(elect_all(home, snapshot.files, rule, workers));
  std::vector<Recount> recounts;
  for (std::size_t index = 0; index < losers.size(); ++index) {
    FileRecord& file = snapshot.files[index];
    if (file.kind == FileKind::rejects) continue;
    const PositionSet before = HG_TRY(deleted_positions(home.catalog(), file.id));
    if (before == losers[index]) continue;
    file.deleted_rows = losers[index].size();
    Recount recount{.file = file, .deleted = losers[index], .restored = before};
    recount.deleted -= before;
    recount.restored -= losers[index];
    recounts.push_back(std::move(recount));
  }
  return recounts;
}

Status apply_recounts(Transaction& transaction, CommitId commit, std::span<const Recount> recounts,
                      LoadId cause) {
  for (const Recount& recount : recounts) {
    HG_TRY(take_back_deletes(transaction, commit, recount.file.id, recount.restored));
    HG_TRY(add_delete(transaction, commit, recount.file.id, recount.deleted, cause));
  }
  return {};
}

}  // namespace headgate
