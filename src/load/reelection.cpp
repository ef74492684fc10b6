#include "load/reelection.h"

#include <fmt/format.h>

#include "catalog/deletes.h"
#include "load/recheck.h"
#include "load/reject_tally.h"
#include "load/wording.h"
#include "table/file_reader.h"
#include "value/text.h"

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

Status check_restored(const Home& home, const Table& table, std::span<const Recount> recounts) {
  if (table.contract_version == 1) return {};
  RejectTally breaking;
  Recheck recheck(*table.contract);
  const auto sink = [&](Batch& rows, auto) {
    Faults faults(rows.size());
    recheck.check(rows, faults);
    for (std::size_t row = 0; row < rows.size(); ++row) {
      if (const auto& fault = faults[row]) breaking.add(reject_for(rows, row, *fault));
    }
    return Status();
  };
  for (const Recount& recount : recounts) {
    if (recount.file.kind != FileKind::data || recount.restored.empty()) continue;
    HG_TRY(read_rows(home, table, recount.file, {.only = &recount.restored}, sink));
  }
  if (breaking.count() == 0) return {};
  const Reject example = breaking.groups().front().examples.front();
  return fail(
      Errc::refused,
      fmt::format("it would bring back {} that the contract now forbids: line {} of load "
                  "{} breaks {}{}. Loosen the rule with `headgate alter` first.",
                  counted(breaking.count(), "row"), example.line, example.load, example.rule,
                  example.column.empty() ? "" : " in column " + printable(example.column)));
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
