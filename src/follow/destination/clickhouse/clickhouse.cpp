#include "follow/destination/clickhouse/clickhouse.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cstdlib>
#include <map>
#include <ranges>

#include "follow/destination/clickhouse/client.h"
#include "follow/destination/parquet_files.h"
#include "net/crypto.h"

namespace headgate {
namespace {

constexpr std::string_view progress_name = "_headgate_progress";
constexpr std::string_view version_column = "_headgate_version";
constexpr std::string_view deleted_column = "_headgate_deleted";
constexpr std::size_t generation_bytes = 8;
/// Without it, a table that is not replicated ignores tokens.
constexpr std::string_view table_settings = "SETTINGS non_replicated_deduplication_window = 10000";

std::string identifier(std::string_view name) {
  return quote_name(name, Dialect::clickhouse);
}

std::string literal(std::string_view text) {
  return quote_text(text, Dialect::clickhouse);
}

/// Another table of the target's database.
std::string beside(const Target& target, std::string_view name) {
  return identifier(target.front()) + "." + identifier(name);
}

/// The table that holds a keyed table's rows, behind a view.
std::string build_name(const Target& target, std::string_view generation) {
  return fmt::format("_headgate_{}_{}", target.back(), generation);
}

std::string as_text(const Column& column) {
  const std::string name = identifier(column.name);
  switch (column.type) {
    case ColumnType::boolean:
    case ColumnType::date:
      return fmt::format("toString(toInt32({}))", name);
    case ColumnType::instant:
      return fmt::format("toString(toUnixTimestamp64Micro({}))", name);
    default:
      return fmt::format("toString({})", name);
  }
}

/// The contract of the table that holds the rows.
Contract stored_contract(const Contract& contract) {
  Contract stored = contract;
  if (contract.primary_key.empty()) return stored;
  stored.columns.push_back(
      {.name = std::string(version_column), .type = ColumnType::integer, .required = true});
  stored.columns.push_back(
      {.name = std::string(deleted_column), .type = ColumnType::boolean, .required = true});
  return stored;
}

std::string engine_of(const Contract& contract) {
  std::vector<std::string> key;
  key.reserve(contract.primary_key.size());
  for (const std::size_t column : contract.primary_key) {
    key.push_back(identifier(contract.columns[column].name));
  }
  if (key.empty()) return fmt::format("ENGINE = MergeTree ORDER BY tuple() {}", table_settings);
  return fmt::format("ENGINE = ReplacingMergeTree({}, {}) ORDER BY ({}) {}", version_column,
                     deleted_column, fmt::join(key, ", "), table_settings);
}

class ClickHouseWarehouse final : public Warehouse {
 public:
  ClickHouseWarehouse(ClickHouseClient client, std::string schema, std::string url_database)
      : client_(std::move(client)),
        schema_(std::move(schema)),
        url_database_(std::move(url_database)) {}

  [[nodiscard]] Dialect dialect() const override { return Dialect::clickhouse; }
  [[nodiscard]] Target target_of(const TableName& table) const override {
    if (!schema_.empty()) return {schema_, table.table};
    const bool takes_url = table.schema == TableName().schema && !url_database_.empty();
    return {takes_url ? url_database_ : table.schema, table.table};
  }
  void set_stop(std::stop_token stop) override { client_.set_stop(std::move(stop)); }

  Result<FoundTable> inspect(const Target& target) override {
    auto uuids = HG_TRY(uuids_of(target, {target.back(), std::string(progress_name)}));
    const std::string& uuid = uuids[target.back()];
    FoundTable found{.exists = !uuid.empty()};
    if (!found.exists || !uuids.contains(std::string(progress_name))) return found;
    for (const auto& row : HG_TRY(client_.query(fmt::format(
             "SELECT mark, toString(unfinished), generation FROM {} FINAL WHERE uuid = {}",
             beside(target, progress_name), literal(uuid))))) {
      if (row.size() != 3) continue;
      found.mark = row[0];
      if (row[1] != "0") found.unfinished = std::strtoll(row[1].c_str(), nullptr, 10);
      found.generation = row[2];
    }
    return found;
  }

  Status deliver(const TableDelivery& delivery) override {
    return delivery.mode == TableDelivery::Mode::change ? change(delivery) : rebuild(delivery);
  }

  Status tidy(const Target& target) override {
    // A table's name has no character that a pattern gives a meaning.
    const std::string pattern =
        build_name(target, fmt::format("[0-9a-f]{{{}}}", 2 * generation_bytes));
    const auto builds = HG_TRY(client_.query(
        fmt::format("SELECT name FROM system.tables WHERE database = {} AND match(name, {})",
                    literal(target.front()), literal("^" + pattern + "(_swap)?$"))));
    if (builds.empty()) return {};
    const std::string in_use = build_name(target, HG_TRY(inspect(target)).generation);
    for (const auto& row : builds) {
      if (row.empty() || row[0] == in_use) continue;
      HG_TRY(client_.run(fmt::format("DROP TABLE IF EXISTS {} SYNC", beside(target, row[0]))));
    }
    return {};
  }

  Status grant(const Target& target, const std::string& reader) override {
    return client_.run(
        fmt::format("GRANT SELECT ON {} TO {}", beside(target, target.back()), identifier(reader)));
  }

  Status revoke(const Target& target, const std::string& reader) override {
    const Status done = client_.run(fmt::format("REVOKE SELECT ON {} FROM {}",
                                                beside(target, target.back()), identifier(reader)));
    return !done && done.error().code == Errc::not_found ? Status() : done;
  }

  Status read_back(const Target& target, const Contract& contract,
                   const TextRowSink& sink) override {
    const auto columns = contract.columns | std::views::transform(as_text);
    return client_.query(
        fmt::format("SELECT {} FROM {}", fmt::join(columns, ", "), beside(target, target.back())),
        sink);
  }

 private:
  Status change(const TableDelivery& delivery) {
    const Target& target = delivery.target;
    const std::string& generation = delivery.found.generation;
    const std::string uuid = HG_TRY(uuid_of(target, target.back()));
    HG_TRY(record(delivery, uuid, generation, delivery.found.mark.value_or(""), false));
    const bool is_keyed = !delivery.table.contract->primary_key.empty();
    const std::string mark = HG_TRY(insert_rows(
        delivery, is_keyed ? build_name(target, generation) : target.back(), generation));
    return record(delivery, uuid, generation, mark, true);
  }

  Status rebuild(const TableDelivery& delivery) {
    const Target& target = delivery.target;
    const Contract& contract = *delivery.table.contract;
    const std::string generation = to_hex(random_bytes(generation_bytes));
    const std::string rows = build_name(target, generation);
    // What is to take the target's name: a view of the rows, or without a key their very table.
    const std::string front = rows + "_swap";
    const std::string filled = contract.primary_key.empty() ? front : rows;
    const std::string create =
        HG_TRY(create_table_sql(stored_contract(contract), dialect(),
                                Target{target.front(), filled}, {.clauses = engine_of(contract)}));
    HG_TRY(prepare_database(target));
    HG_TRY(tidy(target));
    HG_TRY(client_.run(create));
    const std::string mark = HG_TRY(insert_rows(delivery, filled, generation));
    if (filled != front) {
      // With its maker's rights, so that a grant on the view outlasts the table behind it.
      HG_TRY(client_.run(fmt::format(
          "CREATE VIEW {} DEFINER = CURRENT_USER SQL SECURITY DEFINER AS "
          "SELECT * EXCEPT ({}, {}) FROM {} FINAL",
          beside(target, front), version_column, deleted_column, beside(target, rows))));
    }
    HG_TRY(record(delivery, HG_TRY(uuid_of(target, front)), generation, mark, true));

    const FoundTable found = HG_TRY(inspect(target));
    if (found.exists != delivery.found.exists || found.generation != delivery.found.generation) {
      return fail(Errc::conflict, "another writer has changed " + beside(target, target.back()));
    }
    return client_.run(fmt::format("{} {} {} {}", found.exists ? "EXCHANGE TABLES" : "RENAME TABLE",
                                   beside(target, front), found.exists ? "AND" : "TO",
                                   beside(target, target.back())));
  }

  /// Versions come from the commit, so a key's newest row wins whenever and however often it comes.
  Result<std::string> insert_rows(const TableDelivery& delivery, const std::string& table,
                                  const std::string& generation) {
    const Contract stored = stored_contract(*delivery.table.contract);
    ExtraValues extra;
    if (!stored.primary_key.empty()) {
      extra = {.added = {(2 * delivery.commit) + 1, 0}, .removed = {2 * delivery.commit, 1}};
    }
    return write_parquet_files(
        delivery, stored.columns, extra, [&](std::string_view file, std::size_t number) {
          return client_.insert(beside(delivery.target, table), file,
                                fmt::format("{}-{}-{}", generation, delivery.commit, number),
                                delivery.removed_rows > 0);
        });
  }

  Status record(const TableDelivery& delivery, const std::string& uuid,
                const std::string& generation, const std::string& mark, bool is_finished) {
    return client_.run(fmt::format(
        "INSERT INTO {} VALUES ({}, {}, {}, {}, {})", beside(delivery.target, progress_name),
        literal(uuid), (2 * delivery.commit) + (is_finished ? 1 : 0), literal(generation),
        literal(mark), is_finished ? 0 : delivery.commit));
  }

  Status prepare_database(const Target& target) {
    const auto engines = HG_TRY(client_.query("SELECT engine FROM system.databases WHERE name = " +
                                              literal(target.front())));
    if (engines.empty()) {
      HG_TRY(client_.run("CREATE DATABASE IF NOT EXISTS " + identifier(target.front())));
    } else if (engines.front() == std::vector<std::string>{"Ordinary"}) {
      return fail(Errc::refused,
                  fmt::format("the database {} has the engine Ordinary, whose tables "
                              "cannot trade names. Use an Atomic one.",
                              identifier(target.front())));
    }
    return client_.run(fmt::format(
        "CREATE TABLE IF NOT EXISTS {} (uuid String, step Int64, generation String, mark String, "
        "unfinished Int64) ENGINE = ReplacingMergeTree(step) ORDER BY uuid",
        beside(target, progress_name)));
  }

  /// By name, of those that the target's database has.
  Result<std::map<std::string, std::string>> uuids_of(const Target& target,
                                                      const std::vector<std::string>& names) {
    std::map<std::string, std::string> uuids;
    for (const auto& row : HG_TRY(client_.query(fmt::format(
             "SELECT name, toString(uuid) FROM system.tables WHERE database = {} AND name IN ({})",
             literal(target.front()), fmt::join(names | std::views::transform(literal), ", "))))) {
      if (row.size() == 2) uuids[row[0]] = row[1];
    }
    return uuids;
  }

  /// Empty if there is no such table.
  Result<std::string> uuid_of(const Target& target, const std::string& name) {
    auto uuids = HG_TRY(uuids_of(target, {name}));
    return uuids[name];
  }

  ClickHouseClient client_;
  std::string schema_;
  std::string url_database_;
};

}  // namespace

Result<std::unique_ptr<Warehouse>> open_clickhouse(const WarehouseSettings& settings) {
  ClickHouseClient client = HG_TRY(ClickHouseClient::open(settings));
  return std::make_unique<ClickHouseWarehouse>(std::move(client), HG_TRY(settings.text("schema")),
                                               settings.path_part(0));
}

}  // namespace headgate
