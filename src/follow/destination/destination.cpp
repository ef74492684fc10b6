#include "follow/destination/destination.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <map>
#include <memory>
#include <thread>
#include <tuple>

#include "base/module.h"
#include "catalog/commits.h"
#include "catalog/cursors.h"
#include "catalog/states.h"
#include "follow/destination/clickhouse/clickhouse.h"
#include "follow/destination/postgres/postgres.h"
#include "follow/destination/snowflake/snowflake.h"
#include "load/wording.h"
#include "value/text.h"
#include "work/log.h"
#include "work/runner.h"

namespace headgate {
namespace {

constexpr std::string_view kind_name = "destination";
constexpr std::size_t troubles_shown_max = 3;
/// A table that fails slowly waits so many times as long, which leaves the time to the others.
constexpr int pause_factor = 10;
constexpr Micros pause_max = micros_in_minute;

Result<std::unique_ptr<Warehouse>> open_warehouse(const WarehouseSettings& settings) {
  switch (settings.dialect()) {
    case Dialect::clickhouse:
      return open_clickhouse(settings);
    case Dialect::snowflake:
      return open_snowflake(settings);
    default:
      return open_postgres(settings);
  }
}

/// The first commit that the warehouse lacks, if there is any.
Result<std::optional<Commit>> first_undelivered(Catalog& catalog, const DeliveryState& state,
                                                TableId table) {
  const std::vector<Commit> commits = HG_TRY(commits_of(catalog, table, state.delivered()));
  return commits.empty() ? std::nullopt : std::optional(commits.front());
}

class DestinationJob final : public Job {
 public:
  explicit DestinationJob(Destination destination) : destination_(std::move(destination)) {}

  Status work(Turn& turn) override {
    const auto tables = HG_TRY(followed_tables(turn.home.catalog(), destination_));
    HG_TRY(forget_others(turn.home.catalog(), tables));
    const Status reached = deliver(turn, tables);
    HG_TRY(measure(turn, tables));
    HG_TRY(Status(reached));
    return report_troubles(tables);
  }

 private:
  /// How a table has fared since the job began.
  struct Record {
    /// Whether the warehouse has been seen to hold what the home remembers.
    bool is_checked = false;
    std::optional<Error> trouble;
    Micros retry_at = 0;
  };

  /// Fails only for what keeps every table back.
  Status deliver(const Turn& turn, const std::vector<NamedTable>& tables) {
    if (!warehouse_) {
      const auto settings = HG_TRY(WarehouseSettings::read(destination_));
      readers_ = HG_TRY(settings.readers());
      warehouse_ = HG_TRY(open_warehouse(settings));
      warn_of_idle_patterns(tables);
    }
    warehouse_->set_stop(turn.stop);
    for (const NamedTable& table : tables) {
      Record& record = records_[table.id];
      const Micros began = turn.home.clock().now();
      if (began < record.retry_at) continue;
      bool was_reached = false;
      const Status done = deliver_table(turn, table, !record.is_checked, was_reached);
      record = {.is_checked = done.has_value()};
      if (done) continue;
      const bool is_outage = done.error().code == Errc::unavailable;
      if ((is_outage && !was_reached) || turn.stop.stop_requested()) return done;
      record.trouble = done.error();
      const Micros now = turn.home.clock().now();
      if (!is_outage) record.retry_at = now + std::min(pause_factor * (now - began), pause_max);
    }
    return {};
  }

  Status deliver_table(const Turn& turn, const NamedTable& table, bool is_thorough,
                       bool& was_reached) {
    const Home& home = turn.home;
    const auto cursor = HG_TRY(find_cursor(home.catalog(), destination_.job(), table.id));
    const bool is_behind = cursor < HG_TRY(last_commit_of(home.catalog(), table.id));
    if (!is_thorough && !is_behind) return {};
    // The reader loads while the warehouse answers. If it cannot, reading the rows will say so.
    std::jthread preloading;
    if (is_behind)
      preloading = std::jthread([] { std::ignore = open_module(Module::parquet_reader); });
    Follower follower = HG_TRY(Follower::begin(home, destination_, *warehouse_, table.id));
    const Status done = follower.catch_up(readers_, is_thorough);
    was_reached = follower.was_reached();
    if (const std::int64_t more = follower.rows_set_aside(); more > 0) {
      turn.gauges["rows_ever_set_aside"] += static_cast<double>(more);
      log_line(
          fmt::format("{}: {}: set aside {} that the warehouse cannot hold. See `headgate "
                      "destination set-aside {}`.",
                      destination_.job(), table.name.brief(),
                      counted(static_cast<std::uint64_t>(more), "row"), destination_.name));
    }
    return done;
  }

  void warn_of_idle_patterns(const std::vector<NamedTable>& tables) const {
    for (const TablePattern& pattern : destination_.tables) {
      if (std::ranges::none_of(tables,
                               [&](const auto& each) { return pattern.matches(each.name); })) {
        log_line(fmt::format("{}: no table matches {} yet.", destination_.job(), pattern.text()));
      }
    }
  }

  /// Lets go of the history of tables that were dropped or are no longer listed.
  Status forget_others(Catalog& catalog, const std::vector<NamedTable>& tables) const {
    for (const TableId table : HG_TRY(DeliveryState::tables(catalog, destination_.job()))) {
      if (std::ranges::contains(tables, table, &NamedTable::id)) continue;
      Transaction transaction = HG_TRY(Transaction::begin(catalog, Durability::unsynced));
      HG_TRY(DeliveryState::forget(transaction, destination_.job(), table));
      HG_TRY(transaction.commit());
    }
    return {};
  }

  Status measure(const Turn& turn, const std::vector<NamedTable>& tables) const {
    Catalog& catalog = turn.home.catalog();
    Micros lag = 0;
    std::int64_t behind = 0;
    std::int64_t set_aside = 0;
    for (const NamedTable& table : tables) {
      const auto state = HG_TRY(DeliveryState::read(catalog, destination_.job(), table.id));
      if (state.mark) set_aside += state.mark->rows_set_aside;
      if (const auto commit = HG_TRY(first_undelivered(catalog, state, table.id))) {
        lag = std::max(lag, turn.home.clock().now() - commit->time);
        ++behind;
      }
    }
    turn.gauges["lag_seconds"] = static_cast<double>(lag) / micros_in_second;
    turn.gauges["tables_behind"] = static_cast<double>(behind);
    turn.gauges["rows_set_aside"] = static_cast<double>(set_aside);
    return {};
  }

  Status report_troubles(const std::vector<NamedTable>& tables) {
    std::string message;
    std::size_t count = 0;
    for (const NamedTable& table : tables) {
      const std::optional<Error>& trouble = records_[table.id].trouble;
      if (trouble && ++count <= troubles_shown_max) {
        add_sentence(message, fmt::format("{}: {}", table.name.brief(), trouble->message));
      }
    }
    if (count == 0) return {};
    if (count > troubles_shown_max)
      add_sentence(message, fmt::format("{} tables fail in all", count));
    return fail(Errc::refused, std::move(message));
  }

  Destination destination_;
  std::unique_ptr<Warehouse> warehouse_;
  std::vector<std::string> readers_;
  std::map<TableId, Record> records_;
};

Result<std::vector<JobPlan>> plan(const Definition& definition) {
  const Destination destination = HG_TRY(Destination::read(definition));
  JobPlan job{.name = destination.job(), .stage = Stage::destination};
  job.schedule = destination.schedule;
  if (!destination.schedule) job.follows = destination.tables;
  job.start = [destination](const Wake&) -> Result<std::unique_ptr<Job>> {
    return std::make_unique<DestinationJob>(destination);
  };
  return std::vector{std::move(job)};
}

Status uninstall(const Home& home, const Definition& definition) {
  const std::string job = Destination::job_of(definition.name);
  Transaction transaction = HG_TRY(Transaction::begin(home.catalog()));
  HG_TRY(remove_cursors(transaction, job));
  HG_TRY(remove_states(transaction, job));
  return transaction.commit();
}

}  // namespace

DefinitionKind destination_kind() {
  return {.name = kind_name, .section = "destinations", .plan = plan, .uninstall = uninstall};
}

Result<std::vector<Destination>> list_destinations(Catalog& catalog) {
  std::vector<Destination> destinations;
  for (const Definition& definition : HG_TRY(list_definitions(catalog, kind_name))) {
    destinations.push_back(HG_TRY(Destination::read(definition)));
  }
  return destinations;
}

Result<Destination> get_destination(Catalog& catalog, std::string_view name) {
  std::vector<std::string> names;
  for (const Definition& definition : HG_TRY(list_definitions(catalog, kind_name))) {
    if (definition.name == name) return Destination::read(definition);
    names.push_back(definition.name);
  }
  return fail(Errc::not_found,
              fmt::format("there is no destination {}. {}", enquote(name),
                          names.empty() ? "Add it to the project file, and apply that."
                                        : fmt::format("There are: {}.", fmt::join(names, ", "))));
}

Status for_each_follower(const Home& home, const Destination& destination,
                         const std::optional<TableName>& only,
                         const std::function<Status(const TableName&, Follower&)>& work,
                         const std::function<void(const TableName&, const Error&)>& on_failure) {
  const auto tables = HG_TRY(followed_tables(home.catalog(), destination, only));
  const auto warehouse = HG_TRY(open_warehouse(HG_TRY(WarehouseSettings::read(destination))));
  return with_job_held(home, destination.job(), [&](const Home& held) -> Status {
    for (const NamedTable& table : tables) {
      const Status done =
          Follower::begin(held, destination, *warehouse, table.id).and_then([&](Follower&& each) {
            return work(table.name, each);
          });
      if (done) continue;
      if (done.error().code == Errc::unavailable) return done;
      on_failure(table.name, done.error());
    }
    return {};
  });
}

}  // namespace headgate
