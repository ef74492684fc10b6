#include "load/together.h"

#include <algorithm>
#include <iterator>
#include <set>

#include "load/compacting.h"
#include "load/round.h"

namespace headgate {
namespace {

using Rounds = std::vector<std::unique_ptr<Round>>;

Status try_once(const Home& home, std::span<const Consignment> consignments, LoadOptions options,
                Rounds& rounds) {
  std::optional<LoadRecord> stopped;
  for (const Consignment& consignment : consignments) {
    options.replace = consignment.replace;
    rounds.push_back(HG_TRY(Round::begin(home, consignment.table, options)));
    HG_TRY(rounds.back()->stage_all(consignment.arrivals));
    const LoadRecord* found = rounds.back()->find_stopped(consignment.may_reject_all);
    if (found != nullptr && !stopped) stopped = *found;
  }
  for (const auto& round : rounds) {
    if (stopped) round->abandon(*stopped);
  }
  return commit_rounds(home, rounds);
}

}  // namespace

Result<std::vector<LoadOutcome>> load_together(const Home& home,
                                               std::span<const Consignment> consignments,
                                               const LoadOptions& options) {
  std::set<TableId> tables;
  for (const Consignment& consignment : consignments) {
    HG_ASSERT(tables.insert(consignment.table).second);
  }
  Rounds rounds;
  for (int tries = 1;; ++tries) {
    rounds.clear();
    Status done = try_once(home, consignments, options, rounds);
    if (done) break;
    if (done.error().code != Errc::conflict || tries == Round::tries_max ||
        !std::ranges::all_of(rounds, &Round::can_repeat)) {
      return std::unexpected(std::move(done).error());
    }
  }
  std::vector<LoadOutcome> outcomes;
  for (const auto& round : rounds) {
    std::ranges::move(round->take_outcomes(), std::back_inserter(outcomes));
  }
  rounds.clear();
  for (const TableId table : tables) {
    if (options.compacts)
      compact_if_due(home, table, {.workers = options.workers, .stop = options.stop},
                     options.on_warning);
  }
  return outcomes;
}

}  // namespace headgate
