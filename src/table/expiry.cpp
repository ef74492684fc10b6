#include "table/expiry.h"

#include <algorithm>
#include <map>
#include <set>
#include <string>
#include <utility>

#include "catalog/deletes.h"
#include "catalog/ledger.h"
#include "catalog/ledger_rolls.h"
#include "table/election.h"
#include "table/index.h"
#include "table/withdrawn.h"

namespace headgate {
namespace {

struct Rules {
  /// What it does not admit is out for good.
  ElectionRule lasting;
  /// What it admits is eligible now, and cannot be undone.
  ElectionRule settled;
  /// The loads whose commit is after the start of history. Ascending.
  std::vector<LoadId> unsettled;
};

Result<Rules> read_rules(Catalog& catalog, TableId table, CommitId history_start) {
  const ReadTransaction reading = HG_TRY(ReadTransaction::begin(catalog));
  // A refresh's row may be withdrawn at any time, and what it beat is then live again.
  Rules rules{.settled = {.eligibility = HG_TRY(read_eligibility(catalog, table)),
                          .admits_refreshed = false}};
  std::vector<LoadId>& replaced = rules.lasting.eligibility.replaced;
  // By file, its replaced loads that no settled one has come to stand in for yet.
  std::map<std::pair<std::string, std::string>, std::vector<LoadId>> waiting;
  // A rolled entry is settled and has landed, and changes no rule.
  HG_TRY(for_each_unrolled_load(catalog, table, [&](const LoadRecord& load) -> Status {
    const bool is_settled = load.commit && *load.commit <= history_start;
    if (load.status == LoadStatus::undone) rules.lasting.excluded.push_back(load.id);
    if (load.commit && !is_settled) rules.unsettled.push_back(load.id);
    if (is_settled && has_landed(load.status)) {
      rules.lasting.eligibility.floor = std::max(rules.lasting.eligibility.floor, load.floor);
      if (load.replaces_file) {
        std::ranges::copy(std::exchange(waiting[{load.source, load.path}], {}),
                          std::back_inserter(replaced));
      }
    } else if (load.commit) {
      rules.settled.excluded.push_back(load.id);
    }
    if (std::ranges::binary_search(rules.settled.eligibility.replaced, load.id)) {
      waiting[{load.source, load.path}].push_back(load.id);
    }
    return {};
  }));
  std::ranges::sort(replaced);
  return rules;
}

}  // namespace

Result<std::vector<PositionSet>> find_expired(const Home& home, const Snapshot& snapshot,
                                              std::span<const FileRecord> files,
                                              CommitId history_start, std::size_t workers) {
  Catalog& catalog = home.catalog();
  const Rules rules = HG_TRY(read_rules(catalog, snapshot.table, history_start));
  std::vector<PositionSet> expired(files.size());
  if (history_start > 0) {
    std::set<FileId> ids;
    for (const FileRecord& file : files) ids.insert(file.id);
    std::vector<FileRecord> others = snapshot.files;
    std::erase_if(others, [&](const FileRecord& file) { return ids.contains(file.id); });
    expired = HG_TRY(find_beaten(home, files, others, rules.settled, workers));
  }

  for (std::size_t index = 0; index < files.size(); ++index) {
    const FileRecord& file = files[index];
    const std::vector<Run> runs = HG_TRY(read_runs(home, file));
    if (file.kind == FileKind::rejects) {
      const std::vector<Delete> closings = HG_TRY(deletes_of(catalog, file.id));
      for (const Delete& closing : closings) {
        // The rules do not know a load that closed it after the snapshot.
        if (closing.cause ? closing.added <= snapshot.commit &&
                                !std::ranges::binary_search(rules.unsettled, *closing.cause)
                          : closing.added <= history_start) {
          expired[index] |= closing.positions;
        }
      }
    } else {
      for (const Run& run : runs) {
        if (!rules.lasting.admits(run)) expired[index].add_range(run.begin, run.end);
      }
    }
    expired[index] |= refreshed_positions(runs);
    // The ledger may be newer than the snapshot, and a live row must never be lost to a damaged
    // index.
    expired[index] &= HG_TRY(deleted_positions(catalog, file.id));
  }
  return expired;
}

}  // namespace headgate
