#include "service/upkeep.h"

#include "catalog/activity.h"
#include "catalog/audit.h"
#include "catalog/pins.h"
#include "catalog/states.h"
#include "catalog/tables.h"
#include "load/children.h"
#include "table/compaction.h"

namespace headgate {
namespace {

constexpr std::string_view job_name = "system/upkeep";
constexpr Micros interval = 6 * micros_in_hour;
constexpr Micros audit_retention = 400 * micros_in_day;
constexpr Micros activity_retention = 32 * micros_in_day;

class Upkeep final : public Job {
 public:
  Status work(Turn& turn) override {
    // An `alter` was cut short, and the parent may get no further load.
    HG_TRY(fill_all_stale_children(turn.home, turn.workers));
    Catalog& catalog = turn.home.catalog();
    const Micros now = turn.home.clock().now();
    const auto last = HG_TRY(find_state(catalog, job_name, "last"));
    if (last && now < std::stoll(*last) + interval) return {};
    Status cleared = last ? clear_tables(turn) : Status();

    Transaction transaction = HG_TRY(Transaction::begin(catalog, Durability::unsynced));
    HG_TRY(forget_audit_entries(transaction, now - audit_retention));
    HG_TRY(forget_activity(transaction, now - activity_retention));
    if (cleared) HG_TRY(put_state(transaction, job_name, "last", std::to_string(now)));
    HG_TRY(transaction.commit());
    return cleared;
  }

 private:
  /// A table that gets no loads would otherwise keep its history for ever.
  static Status clear_tables(const Turn& turn) {
    Status outcome = collect_dropped_tables(turn.home);
    for (const NamedTable& table : HG_TRY(list_table_names(turn.home.catalog()))) {
      if (turn.stop.stop_requested()) return fail(Errc::cancelled, "upkeep was stopped.");
      auto done = compact(turn.home, table.id, {.unhurried = true, .stop = turn.stop});
      if (done || done.error().code == Errc::conflict) continue;
      outcome = std::unexpected(std::move(done).error().in(table.name.brief()));
    }
    return outcome;
  }
};

}  // namespace

JobPlan upkeep_plan() {
  return {.name = std::string(job_name),
          .stage = Stage::upkeep,
          .schedule = Schedule::every(micros_in_hour),
          .start = [](const Wake&) { return std::make_unique<Upkeep>(); }};
}

}  // namespace headgate
