#include "load/landing.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "catalog/activity.h"
#include "catalog/child_tables.h"
#include "catalog/deletes.h"
#include "catalog/standing.h"
#include "contract/child_table.h"
#include "load/attempts.h"
#include "load/children.h"
#include "load/mapping/stopped.h"
#include "load/wording.h"
#include "value/text.h"

namespace headgate {
namespace {

constexpr std::size_t losses_explained_max = 3;

bool changes_eligibility(const LoadRecord* load) {
  return has_landed(load->status) && (load->floor || load->replaces_file);
}

}  // namespace

Landing::Landing(const Home& home, const Table& table, Cargo cargo)
    : home_(&home), table_(&table), cargo_(std::move(cargo)) {}

std::vector<LoadRecord*> Landing::entries() const {
  std::vector<LoadRecord*> entries = cargo_.loads;
  entries.insert(entries.end(), cargo_.revived.begin(), cargo_.revived.end());
  return entries;
}

Result<Landing> Landing::elect(const Home& home, const Table& table, Cargo cargo,
                               std::size_t workers) {
  Landing landing(home, table, std::move(cargo));
  landing.snapshot_ = HG_TRY(read_snapshot(home.catalog(), table.id));

  ElectionRule rule{.withdrawn = landing.cargo_.withdrawn};
  const auto entries = landing.entries();
  const bool is_changed = std::ranges::any_of(entries, changes_eligibility);
  if (is_changed) {
    rule.eligibility = HG_TRY(eligibility_with(home.catalog(), table.id, entries));
  } else {
    rule.eligibility = HG_TRY(read_eligibility(home.catalog(), table.id));
  }
  if (is_changed || !rule.withdrawn.empty()) {
    landing.recounts_ = HG_TRY(reelect(home, landing.snapshot_, rule, workers));
  }
  landing.election_ =
      HG_TRY(elect_arrivals(home, landing.cargo_.files, landing.snapshot_.files, rule, workers));
  HG_TRY(check_restored(home, table, landing.lasting_recounts()));
  if (has_child_tables(*table.contract)) {
    landing.children_ = std::make_shared<ChildUpdate>(HG_TRY(ChildUpdate::prepare(
        home, table, landing.changes(), landing.cargo_.loads.front()->file, workers)));
  }
  for (LoadRecord* load : landing.cargo_.loads) HG_TRY(landing.count(*load));
  return landing;
}

std::map<FileId, PositionSet> Landing::beaten() const {
  std::map<FileId, PositionSet> beaten;
  for (std::size_t index = 0; index < snapshot_.files.size(); ++index) {
    for (const auto& [winner, rows] : election_.stored[index]) {
      beaten[snapshot_.files[index].id] |= rows;
    }
  }
  return beaten;
}

Changes Landing::changes() const {
  Changes changes;
  for (std::size_t index = 0; index < cargo_.files.size(); ++index) {
    PositionSet winners;
    winners.add_range(0, cargo_.files[index].rows);
    for (const auto& [winner, losers] : election_.arriving[index]) winners -= losers;
    add_file_rows(changes.added, cargo_.files[index], std::move(winners));
  }
  std::map<FileId, PositionSet> lost = beaten();
  for (const Recount& recount : recounts_) {
    PositionSet back = recount.restored;
    back -= lost[recount.file.id];
    add_file_rows(changes.added, recount.file, std::move(back));
    (lost[recount.file.id] -= recount.restored) |= recount.deleted;
  }
  for (const FileRecord& file : snapshot_.files) {
    add_file_rows(changes.removed, file, std::move(lost[file.id]));
  }
  return changes;
}

/// Without the rows that the load which restores them beats again.
std::vector<Recount> Landing::lasting_recounts() const {
  std::vector<Recount> recounts = recounts_;
  auto recount = recounts.begin();
  for (std::size_t index = 0; recount != recounts.end(); ++index) {
    if (snapshot_.files[index].id != recount->file.id) continue;
    for (const auto& [winner, beaten] : election_.stored[index]) {
      if (cargo_.kind == CommitKind::replace || winner == cargo_.loads.front()->id) {
        recount->restored -= beaten;
      }
    }
    ++recount;
  }
  return recounts;
}

Status Landing::count(LoadRecord& load) const {
  const auto found = election_.tallies.find(load.id);
  const Tally tally = found == election_.tallies.end() ? Tally() : found->second;
  load.loaded = tally.loaded;
  load.superseded = tally.superseded + load.rows_dropped;
  HG_ASSERT(load.read == load.loaded + load.rejected + load.superseded);

  std::string& message = load.message;
  if (load.status == LoadStatus::failed) {
    if (!is_stopped_file(load)) add_sentence(message, "Every row was rejected.");
    add_sentence(message, "The rejects are kept.");
  } else if (load.replaces_file) {
    add_sentence(message, "It stands in for the rows of this file's earlier versions.");
  }
  std::uint64_t unexplained = tally.superseded;
  for (std::size_t i = 0; i < std::min(tally.losses.size(), losses_explained_max); ++i) {
    const Loss& loss = tally.losses[i];
    add_sentence(message,
                 fmt::format("{} {}", counted(loss.rows, "row"), HG_TRY(explain(loss, load))));
    unexplained -= loss.rows;
  }
  if (unexplained > 0) {
    add_sentence(message, fmt::format("{} lost to newer rows.", counted(unexplained, "other row")));
  }
  if (const std::uint64_t erased =
          load.rows_dropped + (load.is_replay ? 0 : load.rejects_dropped)) {
    add_sentence(
        message,
        fmt::format("Dropped {} whose key was erased; this table never takes such a key again.",
                    counted(erased, "record")));
  }
  return {};
}

Result<std::string> Landing::explain(const Loss& loss, const LoadRecord& load) const {
  if (loss.reason == LossReason::ineligible) {
    return "came from a version of the file that has since been replaced";
  }
  std::string winner = "this load";
  if (loss.to != load.id) {
    const auto sibling = std::ranges::find(cargo_.loads, loss.to, &LoadRecord::id);
    winner = describe(sibling != cargo_.loads.end() ? **sibling
                                                    : HG_TRY(get_load(home_->catalog(), loss.to)));
  }
  const Contract& contract = *table_->contract;
  switch (loss.reason) {
    case LossReason::floor:
      return fmt::format("came from before {}, which replaced the table", winner);
    case LossReason::standing:
      return fmt::format("lost to {}, which has the same key: {}", winner,
                         load.time == seed_time ? "seed rows rank below all others"
                                                : "a view's own rows rank above all others");
    case LossReason::order_by:
      return fmt::format("lost to {}, which has the same key with a greater {}", winner,
                         printable(contract.columns[contract.order_by.value_or(0)].name));
    case LossReason::time:
      return fmt::format("lost to {}, which has the same key and a later time", winner);
    case LossReason::load:
      return fmt::format("lost to {}, which has the same key and time and came later", winner);
    default:
      return fmt::format("lost to {}, which has the same key on a later line", winner);
  }
}

Result<CommitId> Landing::apply(Transaction& transaction, std::optional<CommitId> joined) {
  const Micros now = home_->clock().now();
  const CommitId commit = joined ? *joined : HG_TRY(add_commit(transaction, cargo_.kind, now));
  HG_TRY(note_change(transaction, commit, table_->id));
  HG_TRY(count_activity(transaction, table_->id, cargo_.loads, now));
  HG_TRY(apply_recounts(transaction, commit, recounts_, cargo_.loads.front()->id));
  for (std::size_t index = 0; index < snapshot_.files.size(); ++index) {
    HG_TRY(add_deletes(transaction, commit, snapshot_.files[index].id, election_.stored[index]));
  }
  for (std::size_t index = 0; index < cargo_.files.size(); ++index) {
    FileRecord& file = cargo_.files[index];
    if (file.held_by) {
      HG_TRY(release_held_files(transaction, commit, *file.held_by));
    } else {
      file.id = HG_TRY(add_file(transaction, commit, file));
    }
    HG_TRY(add_deletes(transaction, commit, file.id, election_.arriving[index]));
  }

  HG_TRY(close_failed_attempts(*home_, transaction, commit, snapshot_, cargo_.loads));
  for (LoadRecord* load : cargo_.loads) load->commit = commit;
  for (const LoadRecord* entry : entries()) HG_TRY(put_load(transaction, *entry));
  HG_TRY(settle_held_copies(transaction, table_->id, entries()));
  if (children_) HG_TRY(children_->apply(transaction, commit));
  return commit;
}

}  // namespace headgate
