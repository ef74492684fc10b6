#include <algorithm>

#include "catalog/commits.h"
#include "catalog/cursors.h"
#include "catalog/states.h"
#include "catalog/tables.h"
#include "follow/iceberg/publication.h"
#include "follow/iceberg/publisher.h"
#include "table/metadata_folder.h"

namespace headgate::iceberg {
namespace {

/// The job publishes no more often than this, however often tables change.
constexpr Micros publishing_interval = 2 * micros_in_second;

class Publisher final : public Job {
 public:
  Status work(Turn& turn) override {
    Catalog& catalog = turn.home.catalog();
    const Micros wait = last_turn_ + publishing_interval - turn.home.clock().now();
    if (wait > 0 && wait <= publishing_interval) {
      turn.again_in = wait;
      return {};
    }
    // A scheduled turn looks at all tables, as history may have ended without a commit.
    const CommitId last = HG_TRY(last_commit(catalog));
    const auto changed = HG_TRY(tables_changed_after(catalog, turn.is_scheduled ? last : seen_));
    Status outcome;
    for (const auto& [table, name] : HG_TRY(list_table_names(catalog))) {
      if (turn.stop.stop_requested()) return {};
      if (turn.is_scheduled ? !HG_TRY(is_due(catalog, table))
                            : !std::ranges::contains(changed, name))
        continue;
      auto published = publish(turn.home, table);
      if (published || !HG_TRY(find_table(catalog, name))) continue;
      outcome = std::unexpected(std::move(published).error().in(name.brief()));
    }
    if (turn.is_scheduled) HG_TRY(forget_dropped(turn.home));
    last_turn_ = turn.home.clock().now();
    if (outcome) seen_ = last;
    return outcome;
  }

 private:
  /// A child table that `alter` took away, or a drop that was cut short.
  static Status forget_dropped(const Home& home) {
    for (const TableId table : HG_TRY(dropped_tables(home.catalog()))) {
      if (HG_TRY(find_state(home.catalog(), metadata_owner(table), publication_key))) {
        HG_TRY(remove_metadata(home, table));
      }
    }
    return {};
  }

  static Result<bool> is_due(Catalog& catalog, TableId table) {
    return HG_TRY(find_cursor(catalog, metadata_follower, table)) <
               HG_TRY(last_commit_of(catalog, table)) ||
           HG_TRY(snapshots_start(catalog, table)) > 0;
  }

  CommitId seen_ = 0;
  Micros last_turn_ = 0;
};

}  // namespace

JobPlan publisher_plan() {
  return {.name = std::string(metadata_follower),
          .stage = Stage::upkeep,
          .schedule = Schedule::every(micros_in_hour),
          .follows = {*TablePattern::parse("*")},
          .start = [](const Wake&) { return std::make_unique<Publisher>(); }};
}

}  // namespace headgate::iceberg
