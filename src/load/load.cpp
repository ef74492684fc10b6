#include "load/load.h"

#include <fmt/format.h>

#include <vector>

#include "contract/compatibility.h"
#include "load/compacting.h"
#include "load/expressions.h"
#include "load/round.h"

namespace headgate {
namespace {

constexpr std::size_t changes_shown_max = 5;

/// Commits the first of `arrivals`, starting over if another writer comes between.
Result<std::vector<LoadOutcome>> load_some(const Home& home, TableId table_id,
                                           std::span<const Arrival> arrivals,
                                           const LoadOptions& options) {
  std::size_t group_size = Round::group_size_max;
  for (int tries = 1;; ++tries) {
    const auto round = HG_TRY(Round::begin(home, table_id, options));
    Status done =
        options.replace ? round->stage_all(arrivals) : round->stage_some(arrivals, group_size);
    if (done) done = commit_rounds(home, std::span(&round, 1));
    if (done) return round->take_outcomes();
    auto failure = std::unexpected(std::move(done).error());
    if (!round->can_repeat() || tries == Round::tries_max) return failure;

    if (failure.error().code == Errc::bad_input && group_size > 1 && !options.replace) {
      group_size = 1;  // Alone, only the arrival at fault will fail.
    } else if (failure.error().code != Errc::conflict) {
      return failure;
    }
  }
}

}  // namespace

Result<Table> table_for_load(const Home& home, const TableName& name,
                             const std::shared_ptr<const Contract>& contract) {
  auto found = HG_TRY(find_table(home.catalog(), name));
  if (!found && !contract) {
    return get_table(home.catalog(), name).transform_error([](Error error) {
      error.message += " To create it, add --contract; `headgate infer` drafts one.";
      return error;
    });
  }
  if (!found) HG_TRY(Expressions::prepare(*contract));
  Table table = found ? *std::move(found) : HG_TRY(create_table(home, name, contract));
  if (!contract || is_same_contract(*table.contract, *contract)) return table;

  std::vector<std::string> changes = compare_contracts(*table.contract, *contract).lines;
  if (changes.size() > changes_shown_max) {
    changes.resize(changes_shown_max);
    changes.emplace_back("and more");
  }
  std::string listed;
  for (const std::string& change : changes) listed += (listed.empty() ? "" : "; ") + change;
  return fail(Errc::refused,
              fmt::format("the contract differs from that of {0} ({1}). Leave out --contract, or "
                          "move the table to it first: headgate alter {0} --contract FILE",
                          name.brief(), listed));
}

Status load(const Home& home, TableId table, std::span<const Arrival> arrivals,
            const LoadOptions& options, const OutcomeSink& sink) {
  while (!arrivals.empty()) {
    const auto outcomes = HG_TRY(load_some(home, table, arrivals, options));
    arrivals = arrivals.subspan(outcomes.size());
    bool has_committed = false;
    for (const LoadOutcome& outcome : outcomes) {
      has_committed = has_committed || outcome.record.commit;
      sink(outcome);
    }
    if (has_committed && options.compacts) {
      compact_if_due(home, table, {.workers = options.workers, .stop = options.stop},
                     options.on_warning);
    }
  }
  return {};
}

}  // namespace headgate
