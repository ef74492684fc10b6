#include "catalog/ledger.h"

#include <absl/strings/match.h>
#include <fmt/format.h>

#include <algorithm>
#include <limits>

#include "catalog/activity.h"
#include "catalog/commits.h"
#include "catalog/database.h"
#include "catalog/ledger_rolls.h"
#include "catalog/names.h"
#include "catalog/schema.h"
#include "catalog/standing.h"
#include "catalog/stored_rolls.h"

namespace headgate {
namespace {

constexpr Names<LoadStatus, 8> statuses{
    {"queued", "loaded", "partial", "failed", "held", "duplicate", "ignored", "undone"}};

// `status || ''` and `id + 0` keep a query off the indexes by status and by number, through which
// it would read all of a table's loads.

/// Takes the columns of `loads`, then the table's name.
Result<LoadRecord> read_load(Database& database, Row& row) {
  LoadRecord load{.id = row.integer(),
                  .table = row.integer(),
                  .source = row.text(),
                  .path = row.text(),
                  .file = row.text(),
                  .hash = row.maybe_digest(),
                  .bytes = row.count(),
                  .time = row.integer(),
                  .arrived = row.integer()};
  const auto status = statuses.find(row.bytes());
  if (!status) return database.damaged(fmt::format("load {} has no known status", load.id));
  load.status = *status;
  for (std::uint64_t* count : {&load.read, &load.loaded, &load.rejected, &load.superseded,
                               &load.rows_dropped, &load.rejects_dropped}) {
    *count = row.count();
  }
  load.message = row.text();
  load.layout = row.text();
  load.contract_version = static_cast<int>(row.integer());
  load.commit = row.maybe_integer();
  load.undone_by = row.maybe_integer();
  const auto floor_time = row.maybe_integer();
  const LoadId floor_load = row.integer();
  if (floor_time) load.floor = Floor{.time = *floor_time, .load = floor_load};
  load.replaces_file = row.integer() != 0;
  load.is_replay = row.integer() != 0;
  load.sender = row.text();
  load.table_name = row.text();
  return load;
}

Result<std::vector<LoadRecord>> select_loads(Catalog& catalog, std::string_view rest,
                                             Arguments arguments) {
  const std::string sql = fmt::format(
      "SELECT loads.*, (SELECT database_name || '.' || schema_name || '.' || table_name "
      "FROM tables WHERE tables.id = table_id) FROM loads WHERE {}",
      rest);
  std::vector<LoadRecord> loads;
  HG_TRY(catalog.database().for_each(sql, arguments, [&](Row& row) -> Status {
    loads.push_back(HG_TRY(read_load(catalog.database(), row)));
    return {};
  }));
  return loads;
}

Result<std::optional<LoadRecord>> select_load(Catalog& catalog, std::string_view rest,
                                              Arguments arguments) {
  auto loads = HG_TRY(select_loads(catalog, fmt::format("{} LIMIT 1", rest), arguments));
  if (loads.empty()) return std::nullopt;
  return std::move(loads.front());
}

constexpr std::int64_t no_limit = std::numeric_limits<std::int64_t>::max();
constexpr std::size_t roll_entries = 1024;
constexpr std::size_t page_entries = 4096;

enum class End : std::uint8_t { oldest, newest };

/// Up to `count` entries that are in no roll, above `after`, beginning at one end.
Result<std::vector<LoadRecord>> select_unrolled(Catalog& catalog, const LoadFilter& filter,
                                                LoadId after, End end, std::size_t count) {
  // Each combination has a text of its own, so that it can use its index.
  const bool is_rare =
      !filter.table && filter.status.value_or(LoadStatus::loaded) != LoadStatus::loaded;
  const std::string_view tables = filter.table ? "table_id = $1"
                                  : is_rare    ? "table_id IN (SELECT id FROM tables)"
                                               : "1 = 1";
  // Given both ends of a range, SQLite would prefer the index by number to the one by status.
  const std::string_view rest = !filter.status       ? "id < $4 AND id > $7"
                                : end == End::newest ? "status = $2 AND id < $4 AND id + 0 > $7"
                                                     : "status = $2 AND id + 0 < $4 AND id > $7";
  return select_loads(
      catalog,
      fmt::format("{} AND {} AND source = coalesce($3, source) AND "
                  "($6 = '' OR replace(lower(file_name), lower($6), '') <> lower(file_name)) "
                  "ORDER BY {} {} LIMIT $5",
                  tables, rest, is_rare ? "id + 0" : "id", end == End::newest ? "DESC" : ""),
      {filter.table, filter.status.transform([](LoadStatus status) { return name_of(status); }),
       filter.source, filter.before.value_or(no_limit), count, filter.file, after});
}

Result<std::vector<Roll>> rolls_for(Catalog& catalog, const LoadFilter& filter, LoadId after) {
  if (filter.status.value_or(LoadStatus::loaded) != LoadStatus::loaded) return {};
  return list_rolls(catalog, filter.table, after + 1, filter.before.value_or(no_limit) - 1);
}

using LoadsById = std::map<LoadId, LoadRecord>;

Status unroll(Catalog& catalog, const Roll& roll, const LoadFilter& filter, LoadId after,
              LoadsById& loads) {
  for (LoadRecord& load : HG_TRY(read_roll(catalog, roll))) {
    if (load.id <= after || load.id >= filter.before.value_or(no_limit)) continue;
    if (filter.source && load.source != filter.source) continue;
    if (absl::StrContainsIgnoreCase(load.file, filter.file))
      loads.emplace(load.id, std::move(load));
  }
  return {};
}

Result<LoadsById> newest_loads(Catalog& catalog, const LoadFilter& filter, LoadId after) {
  const std::size_t count = *filter.last;
  LoadsById loads;
  if (count == 0) return loads;
  for (LoadRecord& load : HG_TRY(select_unrolled(catalog, filter, after, End::newest, count))) {
    loads.emplace(load.id, std::move(load));
  }
  const auto oldest_wanted = [&] { return loads.size() < count ? after : loads.begin()->first; };
  std::vector<Roll> rolls = HG_TRY(rolls_for(catalog, filter, oldest_wanted()));
  std::ranges::sort(rolls, std::greater(), &Roll::last);
  for (const Roll& roll : rolls) {
    if (roll.last < oldest_wanted()) break;
    HG_TRY(unroll(catalog, roll, filter, oldest_wanted(), loads));
    while (loads.size() > count) loads.erase(loads.begin());
  }
  return loads;
}

/// Visits the entries of `rolls` and those that are in none, oldest first.
Status merge_entries(Catalog& catalog, const LoadFilter& filter, LoadId after,
                     std::span<const Roll> rolls, const LoadVisitor& visit) {
  LoadsById waiting;
  const auto visit_rolled_below = [&](LoadId end) -> Status {
    while (true) {
      const LoadId next = waiting.empty() ? end : std::min(end, waiting.begin()->first);
      if (!rolls.empty() && rolls.front().first < next) {
        HG_TRY(unroll(catalog, rolls.front(), filter, after, waiting));
        rolls = rolls.subspan(1);
      } else if (next < end) {
        HG_TRY(visit(waiting.extract(next).mapped()));
      } else {
        return {};
      }
    }
  };
  for (LoadId last = after;;) {
    const auto page = HG_TRY(select_unrolled(catalog, filter, last, End::oldest, page_entries));
    for (const LoadRecord& load : page) {
      HG_TRY(visit_rolled_below(load.id));
      HG_TRY(visit(load));
    }
    if (page.size() < page_entries) return visit_rolled_below(no_limit);
    last = page.back().id;
  }
}

}  // namespace

std::string_view name_of(LoadStatus status) {
  return statuses.of(status);
}

std::optional<LoadStatus> load_status_named(std::string_view name) {
  return statuses.find(name);
}

Result<Reservation> reserve_loads(Catalog& catalog, std::size_t count, Micros now) {
  const auto step = static_cast<std::int64_t>(count);
  Transaction transaction = HG_TRY(Transaction::begin(catalog, Durability::unsynced));
  const LoadId last = HG_TRY(advance_counter(transaction, "load", step));
  const Micros last_time = HG_TRY(advance_counter(transaction, "arrival time", step, now - 1));
  HG_TRY(transaction.commit());
  return Reservation{.first = last - step + 1, .time = last_time - step + 1};
}

Status put_load(Transaction& transaction, const LoadRecord& load) {
  Database& database = transaction.catalog().database();
  const auto floor_time = load.floor.transform([](Floor floor) { return floor.time; });
  const auto floor_load = load.floor.transform([](Floor floor) { return floor.load; });
  HG_TRY(leave_notice(transaction, load));
  HG_TRY(database.run("DELETE FROM loads WHERE id = $1", {load.id}));
  // clang-format off
  return database.run(
      "INSERT INTO loads VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13, $14, $15, "
      "$16, $17, $18, $19, $20, $21, $22, $23, $24, $25, $26)",
      {load.id, load.table, load.source, load.path, load.file, load.hash, load.bytes, load.time,
       load.arrived, name_of(load.status), load.read, load.loaded, load.rejected, load.superseded,
       load.rows_dropped, load.rejects_dropped, load.message, load.layout, load.contract_version,
       load.commit, load.undone_by, floor_time, floor_load, load.replaces_file, load.is_replay,
       load.sender});
  // clang-format on
}

Status count_dropped(Transaction& transaction, TableId table, const DroppedCounts& counts) {
  if (counts.empty()) return {};
  Catalog& catalog = transaction.catalog();
  for (const auto& [load, dropped] : counts) {
    HG_TRY(catalog.database().run(
        "UPDATE loads SET rows_dropped = rows_dropped + $2, rejects_dropped = rejects_dropped + $3 "
        "WHERE id = $1",
        {load, dropped.rows, dropped.rejects}));
  }
  for (const Roll& roll :
       HG_TRY(list_rolls(catalog, table, counts.begin()->first, counts.rbegin()->first))) {
    if (counts.lower_bound(roll.first) == counts.upper_bound(roll.last)) continue;
    std::vector<LoadRecord> loads = HG_TRY(read_roll(catalog, roll));
    for (LoadRecord& load : loads) {
      const auto found = counts.find(load.id);
      if (found != counts.end()) load.rows_dropped += found->second.rows;
    }
    HG_TRY(put_roll(transaction, loads));
  }
  return {};
}

Status roll_up_ledger(Catalog& catalog, TableId table, Micros now, const std::stop_token& stop) {
  constexpr std::string_view old_entries =
      "table_id = $1 AND status = 'loaded' AND id > $2 AND id <= $3 AND commit_id <= $4 AND "
      "arrived_at < $5 AND (path = '' OR source = $6) AND floor_time IS NULL AND "
      "replaces_file + is_replay = 0";
  const CommitId settled = HG_TRY(history_start(catalog, table));
  const Micros expired = now - idempotency_key_lifetime;
  for (LoadId after = 0; !stop.stop_requested();) {
    // The last search passes over all newer entries, so it must keep no writer waiting.
    const LoadId last = HG_TRY(catalog.database().integer(
        fmt::format("SELECT id FROM loads WHERE {} ORDER BY id LIMIT 1 OFFSET {}", old_entries,
                    roll_entries - 1),
        {table, after, no_limit, settled, expired, request_source}));
    if (last == 0) break;
    Transaction transaction = HG_TRY(Transaction::begin(catalog, Durability::unsynced));
    const Arguments these = {table,         std::exchange(after, last), last, settled, expired,
                             request_source};
    const auto loads =
        HG_TRY(select_loads(catalog, fmt::format("{} ORDER BY id", old_entries), these));
    if (loads.empty()) continue;  // Another process has rolled them.
    HG_TRY(put_roll(transaction, loads));
    HG_TRY(catalog.database().run(fmt::format("DELETE FROM loads WHERE {}", old_entries), these));
    HG_TRY(transaction.commit());
  }
  return {};
}

Result<LoadRecord> get_load(Catalog& catalog, LoadId load) {
  auto found = HG_TRY(select_load(catalog, "id = $1", {load}));
  if (found) return *std::move(found);
  for (const Roll& roll : HG_TRY(list_rolls(catalog, std::nullopt, load, load))) {
    for (LoadRecord& entry : HG_TRY(read_roll(catalog, roll))) {
      if (entry.id == load) return std::move(entry);
    }
  }
  return fail(Errc::not_found,
              fmt::format("there is no load {}. `headgate loads` lists them.", load));
}

Status for_each_load(Catalog& catalog, const LoadFilter& filter, const LoadVisitor& visit,
                     LoadId after) {
  const auto reading = HG_TRY(ReadTransaction::begin(catalog));
  if (!filter.last) {
    return merge_entries(catalog, filter, after, HG_TRY(rolls_for(catalog, filter, after)), visit);
  }
  for (const auto& [id, load] : HG_TRY(newest_loads(catalog, filter, after))) HG_TRY(visit(load));
  return {};
}

Status for_each_unrolled_load(Catalog& catalog, TableId table, const LoadVisitor& visit) {
  const auto reading = HG_TRY(ReadTransaction::begin(catalog));
  return merge_entries(catalog, {.table = table}, 0, {}, visit);
}

Result<std::vector<LoadRecord>> list_loads(Catalog& catalog, const LoadFilter& filter) {
  std::vector<LoadRecord> loads;
  HG_TRY(for_each_load(catalog, filter, [&](const LoadRecord& load) {
    loads.push_back(load);
    return Status();
  }));
  return loads;
}

Result<std::optional<LoadRecord>> last_landed(Catalog& catalog, const FileIdentity& file) {
  if (file.path.empty()) return std::nullopt;
  return select_load(catalog,
                     "table_id = $1 AND source = $2 AND path = $3 AND "
                     "status || '' IN ('loaded', 'partial') ORDER BY commit_id DESC, id DESC",
                     {file.table, file.source, file.path});
}

Result<std::optional<LoadRecord>> last_with_status(Catalog& catalog, const FileIdentity& file,
                                                   LoadStatus status) {
  if (file.path.empty()) return std::nullopt;
  return select_load(catalog,
                     "table_id = $1 AND source = $2 AND path = $3 AND status || '' = $4 "
                     "ORDER BY id + 0 DESC",
                     {file.table, file.source, file.path, name_of(status)});
}

Result<std::vector<LoadRecord>> list_attempts(Catalog& catalog, const FileIdentity& file,
                                              std::optional<LoadStatus> status) {
  if (file.path.empty()) return {};
  return select_loads(catalog,
                      "table_id = $1 AND source = $2 AND path = $3 AND "
                      "status || '' = coalesce($4, status) ORDER BY id + 0",
                      {file.table, file.source, file.path,
                       status.transform([](LoadStatus it) { return name_of(it); })});
}

Result<std::optional<LoadRecord>> last_landed_from(Catalog& catalog, TableId table,
                                                   std::string_view source) {
  return select_load(catalog,
                     "table_id = $1 AND source = $2 AND is_replay = 0 AND "
                     "status || '' IN ('loaded', 'partial') ORDER BY id DESC",
                     {table, source});
}

bool Eligibility::admits(Micros time, LoadId load) const {
  // A seed's time says nothing of when it came.
  if (floor &&
      (time == seed_time ? load < floor->load : Floor{.time = time, .load = load} < *floor)) {
    return false;
  }
  return !std::ranges::binary_search(replaced, load);
}

Result<Eligibility> read_eligibility(Catalog& catalog, TableId table) {
  const auto reading = HG_TRY(ReadTransaction::begin(catalog));
  Database& database = catalog.database();
  Eligibility eligibility;
  eligibility.floor = HG_TRY(database.one(
      "SELECT floor_time, floor_load FROM loads WHERE table_id = $1 AND floor_time IS NOT NULL "
      "AND status || '' IN ('loaded', 'partial') ORDER BY 1 DESC, 2 DESC LIMIT 1",
      {table}, [](Row& row) { return Floor{.time = row.integer(), .load = row.integer()}; }));
  eligibility.replaced = HG_TRY(database.all(
      "SELECT old.id FROM (SELECT source, path, max(id) AS id FROM loads WHERE table_id = $1 AND "
      "replaces_file = 1 AND path <> '' AND status || '' IN ('loaded', 'partial') "
      "GROUP BY source, path) "
      "AS newest CROSS JOIN loads AS old WHERE old.table_id = $1 AND old.source = newest.source "
      "AND old.path = newest.path AND old.id + 0 < newest.id AND old.status <> 'duplicate' "
      "ORDER BY old.id + 0",
      {table}, std::mem_fn(&Row::integer)));
  return eligibility;
}

}  // namespace headgate
