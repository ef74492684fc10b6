#include "table/compaction.h"

#include <algorithm>
#include <bit>
#include <map>
#include <set>
#include <string_view>
#include <tuple>
#include <utility>

#include "catalog/commits.h"
#include "catalog/deletes.h"
#include "catalog/ledger.h"
#include "catalog/ledger_rolls.h"
#include "catalog/pins.h"
#include "catalog/removed_files.h"
#include "table/expiry.h"
#include "table/index.h"
#include "table/rewrite.h"
#include "table/withdrawn.h"

namespace headgate {
namespace {

/// Files fall into tiers by size: up to this, and then each eight times the last.
constexpr std::uint64_t first_tier_bytes = 128 << 10;
/// A tier is merged once it has files from this many commits. Files are not counted, since one
/// load writes as many as it has workers.
constexpr std::size_t tier_commits_max = 8;
/// Merging larger files would delay a load by seconds, so they have a tier that is left to upkeep.
constexpr std::uint64_t large_file_bytes = 64 << 20;
constexpr std::size_t large_tier_commits_max = 4;
/// Merging these would gain readers nothing.
constexpr std::uint64_t full_file_bytes = 256 << 20;
constexpr std::uint64_t full_file_rows = 1 << 23;

bool is_full(const FileRecord& file) {
  return file.bytes >= full_file_bytes || file.rows >= full_file_rows;
}

bool is_large(const FileRecord& file) {
  return file.bytes >= large_file_bytes || is_full(file);
}

bool is_history(const FileRecord& file) {
  return file.live_rows() == 0;
}

/// Readers still read all of it. Not yet in its own commit: a load pays for no second pass.
bool is_mostly_deleted(const FileRecord& file, const Snapshot& snapshot) {
  return !is_history(file) && file.live_rows() * 4 <= file.rows && file.bytes >= first_tier_bytes &&
         file.added != snapshot.commit;
}

/// The files that are worth rewriting whether or not any of their rows have expired.
std::set<FileId> choose_files(const Snapshot& snapshot, const CompactOptions& options) {
  const bool thorough = options.thorough;
  using TierKey = std::tuple<FileKind, std::string_view, bool, int>;
  std::map<TierKey, std::vector<const FileRecord*>> tiers;
  std::set<FileId> chosen;
  for (const FileRecord& file : snapshot.files) {
    if (thorough ? file.deleted_rows > 0 && !is_history(file) : is_mostly_deleted(file, snapshot)) {
      chosen.insert(file.id);
    }
    const bool merges_large = (thorough || options.unhurried) && !is_history(file);
    if (merges_large ? is_full(file) : is_large(file)) continue;
    const int tier = thorough ? 0 : (std::bit_width(file.bytes / first_tier_bytes) + 2) / 3;
    tiers[{file.kind, file.partition, is_history(file), tier}].push_back(&file);
  }
  for (const auto& [key, files] : tiers) {
    std::set<std::optional<CommitId>> commits;
    for (const FileRecord* file : files) commits.insert(file->added);
    const std::size_t enough = is_large(*files.front()) ? large_tier_commits_max : tier_commits_max;
    if (thorough ? files.size() < 2 : commits.size() < enough) continue;
    for (const FileRecord* file : files) chosen.insert(file->id);
  }
  return chosen;
}

/// Returns whether there was any. Unless asked, it waits until there is an hour's worth, since
/// collecting the garbage costs in proportion to all of history.
Result<bool> give_up_history(const Home& home, TableId table, const CompactOptions& options) {
  Catalog& catalog = home.catalog();
  const int days = HG_TRY(get_table(catalog, table)).contract->history_days;
  const Micros horizon = home.clock().now() - options.retention.value_or(days * micros_in_day) + 1;
  const Micros patience = options.thorough ? 0 : micros_in_hour;
  const CommitId start = HG_TRY(history_start(catalog, table));
  if (HG_TRY(last_commit_before(catalog, horizon - patience)) <= start) return false;
  Transaction transaction = HG_TRY(Transaction::begin(catalog));
  HG_TRY(advance_history_start(transaction, table, HG_TRY(last_commit_before(catalog, horizon))));
  HG_TRY(transaction.commit());
  return true;
}

/// Finding expired rows takes a pass over the ledger and an election, so this rules most files out.
Result<bool> may_have_expired(Catalog& catalog, const FileRecord& file, bool is_chosen,
                              CommitId history_start) {
  if (history_start == 0) return false;
  if (is_chosen) return HG_TRY(get_load(catalog, file.load_min)).commit <= history_start;
  if (!is_history(file) || file.added > history_start) return false;
  return HG_TRY(deletes_of(catalog, file.id)).back().added <= history_start;
}

Result<std::vector<RewriteInput>> plan(const Home& home, const Snapshot& snapshot,
                                       CommitId history_start, const CompactOptions& options) {
  const std::set<FileId> chosen = choose_files(snapshot, options);
  std::vector<RewriteInput> inputs;
  std::vector<FileRecord> suspects;
  for (const FileRecord& file : snapshot.files) {
    const bool is_chosen = chosen.contains(file.id);
    if (file.deleted_rows > 0 &&
        (options.thorough ||
         HG_TRY(may_have_expired(home.catalog(), file, is_chosen, history_start)))) {
      suspects.push_back(file);
    } else if (is_chosen) {
      const std::vector<Run> runs = HG_TRY(read_runs(home, file));
      inputs.push_back({.file = file, .dropped = HG_TRY(withdrawn_positions(home, file, runs))});
    }
  }
  if (suspects.empty()) return inputs;

  auto expired = HG_TRY(find_expired(home, snapshot, suspects, history_start, options.workers));
  for (std::size_t index = 0; index < suspects.size(); ++index) {
    if (chosen.contains(suspects[index].id) || !expired[index].empty()) {
      inputs.push_back({.file = suspects[index], .dropped = std::move(expired[index])});
    }
  }
  return inputs;
}

Result<CompactReport> merge_files(const Home& home, TableId id, CommitId history_start,
                                  const CompactOptions& options) {
  const Pin pin = HG_TRY(Pin::take(home, id));
  const Snapshot snapshot = HG_TRY(read_snapshot(home.catalog(), id));
  std::vector<RewriteInput> inputs = HG_TRY(plan(home, snapshot, history_start, options));
  CompactReport report{.files_merged = inputs.size()};
  if (inputs.empty()) return report;
  for (const RewriteInput& input : inputs) report.rows_dropped += input.dropped.size();

  // Read after the snapshot, so that no file has a column which the contract does not yet know.
  const Table table = HG_TRY(get_table(home.catalog(), id));
  const RowEdit check_not_stopped = [&](const FileRecord&, Batch&) -> Status {
    if (!options.stop.stop_requested()) return {};
    return fail(Errc::cancelled, "compaction was stopped, and no row has changed.");
  };
  Rewrite rewrite = HG_TRY(Rewrite::prepare(home, table, pin, std::move(inputs), check_not_stopped,
                                            options.workers, 2 * full_file_bytes));

  const auto lock = HG_TRY(home.lock_table(id));
  Transaction transaction = HG_TRY(Transaction::begin(home.catalog()));
  HG_TRY(pin.confirm(transaction));
  const CommitId commit = HG_TRY(add_commit(transaction, CommitKind::compact, home.clock().now()));
  HG_TRY(note_change(transaction, commit, id));
  report.files_written = HG_TRY(rewrite.apply(transaction, commit)).size();
  HG_TRY(transaction.commit());
  return report;
}

}  // namespace

bool is_compaction_due(const Snapshot& snapshot, const CompactOptions& options) {
  // No tier ever takes a large file of history, so compact() must look whether it has expired.
  const auto may_expire = [](const FileRecord& file) { return is_history(file) && is_large(file); };
  return std::ranges::any_of(snapshot.files, may_expire) ||
         !choose_files(snapshot, options).empty();
}

Result<CompactReport> compact(const Home& home, TableId table, const CompactOptions& options) {
  const bool has_garbage = HG_TRY(give_up_history(home, table, options)) || options.thorough;
  const CommitId start = HG_TRY(history_start(home.catalog(), table));
  CompactReport report = HG_TRY(merge_files(home, table, start, options));
  if (has_garbage) report.files_collected = HG_TRY(collect_garbage(home, table)).files;
  report.files_collected += HG_TRY(thin_snapshots(home, table));
  if (has_garbage) HG_TRY(roll_up_ledger(home.catalog(), table, home.clock().now(), options.stop));
  return report;
}

}  // namespace headgate
