#include "load/load.h"

#include <fmt/format.h>

#include <vector>

#include "contract/compatibility.h"
#include "load/landing.h"
#include "load/round.h"

namespace headgate {
namespace {

/// A group's files are all open at once, and many systems allow a process 1,024.
constexpr std::size_t group_size_max = 512;
/// Each conflict means that another writer got on, so only a fault can use these up.
constexpr int tries_max = 100;
constexpr std::size_t changes_shown_max = 5;

/// Commits the first of `arrivals`, starting over if another writer comes between.
Result<std::vector<LoadOutcome>> load_some(const Home& home, TableId table_id,
                                           std::span<const Arrival> arrivals,
                                           const LoadOptions& options) {
  // Whether a file is a resend depends on the fate of the one before.
  std::size_t group_size = options.holds_resends ? 1 : group_size_max;
  for (int tries = 1;; ++tries) {
    // An erasure that is made after the pin was taken breaks it.
    const Pin pin = HG_TRY(Pin::take(home, table_id));
    const Table table = HG_TRY(get_table(home.catalog(), table_id));
    const ErasedKeys erased = HG_TRY(ErasedKeys::read(home.catalog(), table));
    const Stager stager{
        .home = home, .table = table, .pin = pin, .erased = erased, .options = options};
    Round round(stager);
    auto outcomes = round.run(arrivals, group_size);
    if (outcomes || !round.can_repeat() || tries == tries_max) return outcomes;

    if (outcomes.error().code == Errc::bad_input && group_size > 1) {
      group_size = 1;  // Alone, only the arrival at fault will fail.
    } else if (outcomes.error().code != Errc::conflict) {
      return outcomes;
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
      compact_if_due(home, table, options.workers, options.on_warning);
    }
  }
  return {};
}

}  // namespace headgate
