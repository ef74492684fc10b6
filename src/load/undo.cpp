#include "load/undo.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>
#include <vector>

#include "catalog/child_tables.h"
#include "catalog/commits.h"
#include "catalog/deletes.h"
#include "catalog/ledger.h"
#include "catalog/pins.h"
#include "catalog/standing.h"
#include "load/attempts.h"
#include "load/children.h"
#include "load/reelection.h"
#include "load/verdict.h"
#include "load/wording.h"
#include "table/compaction.h"
#include "table/index.h"
#include "table/rewrite.h"
#include "value/times.h"

namespace headgate {
namespace {

Status check_undoable(const Home& home, const LoadRecord& load) {
  const auto refuse = [&](std::string_view reason) {
    return fail(Errc::refused, fmt::format("{} cannot be undone: {}", describe(load), reason));
  };
  if (load.status == LoadStatus::undone) return refuse("it has been undone already.");
  if (load.status == LoadStatus::held) return refuse("it is held, so discard it instead.");
  if (load.time == refresh_time) {
    return refuse("it is a view's refresh. Undo the load of its input, and the view will follow.");
  }
  if (!load.commit) {
    return refuse(fmt::format("it changed nothing; its status is {}.", name_of(load.status)));
  }
  const Micros landed = HG_TRY(get_commit(home.catalog(), *load.commit)).time;
  const int days = HG_TRY(get_table(home.catalog(), load.table)).contract->history_days;
  if (landed <= home.clock().now() - (days * micros_in_day) ||
      *load.commit <= HG_TRY(history_start(home.catalog(), load.table))) {
    return refuse(
        fmt::format("it landed at {}, before the table's history begins (at most {} days "
                    "back, by `historyDays`). Load the right rows over it, or restore a backup.",
                    format_instant(landed), days));
  }
  return {};
}

/// Runs under the table's lock.
class Undoing {
 public:
  Undoing(const Home& home, const Table& table, LoadRecord load, std::size_t workers)
      : home_(home), table_(table), load_(std::move(load)), workers_(workers) {}

  Result<UndoReport> run(const Pin& pin, bool dry_run) {
    report_.record = load_;
    Snapshot snapshot = HG_TRY(read_snapshot(home_.catalog(), table_.id));
    const std::uint64_t open_rejects = snapshot.live_rows(FileKind::rejects);
    HG_TRY(find_records(snapshot));
    HG_TRY(find_closed_rejects(snapshot));

    load_.status = LoadStatus::undone;
    std::vector<LoadRecord*> entries{&load_};
    for (LoadRecord& load : failed_again_) entries.push_back(&load);
    const ElectionRule rule{
        .eligibility = HG_TRY(eligibility_with(home_.catalog(), table_.id, entries)),
        .excluded = {load_.id}};
    const std::vector<Recount> recounts = HG_TRY(reelect(home_, snapshot, rule, workers_));
    HG_TRY(check_restored(home_, table_, recounts).transform_error([&](Error error) {
      return std::move(error).in(fmt::format("{} cannot be undone", describe(load_)));
    }));
    count(recounts);
    if (dry_run) {
      for (const auto& [file, positions] : reopened_) report_.rejects_reopened += positions.size();
      return report_;
    }
    ChildUpdate children = HG_TRY(prepare_children(recounts));
    Rewrite rewrite = HG_TRY(Rewrite::prepare(home_, table_, pin, inputs_, {}, workers_));

    Transaction transaction = HG_TRY(Transaction::begin(home_.catalog()));
    HG_TRY(pin.confirm(transaction));
    const CommitId commit = HG_TRY(add_commit(transaction, CommitKind::undo, home_.clock().now()));
    HG_TRY(note_change(transaction, commit, table_.id));
    load_.undone_by = commit;
    for (const LoadRecord* entry : entries) HG_TRY(put_load(transaction, *entry));
    HG_TRY(apply_recounts(transaction, commit, recounts, load_.id));
    for (const auto& [file, positions] : reopened_) {
      HG_TRY(take_back_deletes(transaction, commit, file, positions));
    }
    HG_TRY(rewrite.apply(transaction, commit));
    HG_TRY(children.apply(transaction, commit));
    HG_TRY(close_rejects_of_resent(transaction, commit, entries));
    report_.rejects_reopened =
        std::max(open_rejects,
                 HG_TRY(read_snapshot(home_.catalog(), table_.id)).live_rows(FileKind::rejects) +
                     report_.rejects_removed) -
        open_rejects;
    HG_TRY(transaction.commit());
    report_.record = load_;
    return report_;
  }

 private:
  /// Finds the load's rows, its rejects, and the rows that replays made of them.
  Status find_records(const Snapshot& snapshot) {
    for (const FileRecord& file : snapshot.files) {
      if (!load_.is_replay && (load_.id < file.load_min || load_.id > file.load_max)) continue;
      PositionSet its;
      for (const Run& run : HG_TRY(read_runs(home_, file))) {
        if (run.load == load_.id || run.replay == load_.id) its.add_range(run.begin, run.end);
      }
      if (its.empty()) continue;
      inputs_.push_back({.file = file, .dropped = its});
      if (file.kind != FileKind::rejects) continue;
      its -= HG_TRY(deleted_positions(home_.catalog(), file.id));
      report_.rejects_removed += its.size();
    }
    return {};
  }

  /// Finds the rejects that it replayed, or closed as a later attempt at their file.
  Status find_closed_rejects(const Snapshot& snapshot) {
    std::set<LoadId> closed_by_it;
    std::set<LoadId> closed_by_others;
    for (const FileRecord& file : snapshot.files) {
      if (file.kind != FileKind::rejects || file.deleted_rows == 0) continue;
      PositionSet others;
      PositionSet& its = reopened_[file.id];
      for (const Delete& closing : HG_TRY(deletes_of(home_.catalog(), file.id))) {
        (closing.cause == load_.id ? its : others) |= closing.positions;
      }
      if (!load_.is_replay) continue;
      for (const Run& run : HG_TRY(read_runs(home_, file))) {
        if (its.count_in_range(run.begin, run.end) > 0) closed_by_it.insert(run.load);
        if (others.count_in_range(run.begin, run.end) > 0) closed_by_others.insert(run.load);
      }
    }
    for (const LoadId id : closed_by_it) {
      LoadRecord load = HG_TRY(get_load(home_.catalog(), id));
      if (closed_by_others.contains(id) || load.rejects_dropped > 0) continue;
      load.status = status_on_landing(load);
      if (load.status == LoadStatus::failed) failed_again_.push_back(std::move(load));
    }
    return {};
  }

  Result<ChildUpdate> prepare_children(std::span<const Recount> recounts) const {
    Changes changes;
    for (const Recount& recount : recounts) {
      add_file_rows(changes.added, recount.file, recount.restored);
      add_file_rows(changes.removed, recount.file, recount.deleted);
    }
    return ChildUpdate::prepare(home_, table_, changes, "undo of " + describe(load_), workers_);
  }

  void count(std::span<const Recount> recounts) {
    for (const Recount& recount : recounts) {
      if (recount.file.kind != FileKind::data) continue;
      report_.rows_removed += recount.deleted.size();
      report_.rows_restored += recount.restored.size();
    }
  }

  /// A failed attempt's rejects stay closed for as long as any later attempt stands.
  Status close_rejects_of_resent(Transaction& transaction, CommitId commit,
                                 std::span<LoadRecord* const> entries) const {
    std::vector<std::vector<LoadRecord>> attempts;
    std::vector<LoadRecord*> last_attempts;
    for (const LoadRecord* entry : entries) {
      LoadRecord* last = nullptr;
      attempts.push_back(HG_TRY(list_attempts(home_.catalog(), identity_of(*entry))));
      for (LoadRecord& load : attempts.back()) {
        if (!load.commit || load.status == LoadStatus::undone) continue;
        if (last == nullptr || load.commit > last->commit) last = &load;
      }
      if (last != nullptr) last_attempts.push_back(last);
    }
    return close_failed_attempts(home_, transaction, commit,
                                 HG_TRY(read_snapshot(home_.catalog(), table_.id)), last_attempts);
  }

  const Home& home_;
  const Table& table_;
  LoadRecord load_;
  std::size_t workers_;
  std::vector<RewriteInput> inputs_;
  std::map<FileId, PositionSet> reopened_;
  /// Loads that counted as landed only through the replay that is being undone.
  std::vector<LoadRecord> failed_again_;
  UndoReport report_;
};

}  // namespace

Result<UndoReport> undo(const Home& home, LoadId id, std::size_t workers, bool dry_run) {
  const TableId table_id = HG_TRY(get_load(home.catalog(), id)).table;
  const auto lock = HG_TRY(home.lock_table(table_id));
  const Pin pin = HG_TRY(Pin::take(home, table_id));
  const Table table = HG_TRY(get_table(home.catalog(), table_id));
  LoadRecord load = HG_TRY(get_load(home.catalog(), id));
  HG_TRY(check_not_child(home.catalog(), table, "Undo the load of"));
  HG_TRY(check_undoable(home, load));
  return Undoing(home, table, std::move(load), workers).run(pin, dry_run);
}

}  // namespace headgate
