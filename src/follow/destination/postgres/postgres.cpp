#include "follow/destination/postgres/postgres.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <optional>
#include <ranges>

#include "base/hash.h"
#include "follow/destination/postgres/writer.h"
#include "net/postgres.h"

namespace headgate {
namespace {

constexpr std::string_view undefined_object = "42704";
/// A server that takes longer over BEGIN is not working.
constexpr Micros greeting_timeout = 30 * micros_in_second;
constexpr Micros statement_timeout = 6 * micros_in_hour;

std::string identifier(std::string_view name) {
  return quote_name(name, Dialect::postgres);
}

std::string identifier(const Target& target) {
  return quote_name(target, Dialect::postgres);
}

std::string literal(std::string_view text) {
  return quote_text(text, Dialect::postgres);
}

std::string progress_table(const Target& target) {
  return identifier(target.front()) + "._headgate_progress";
}

/// Waits for any other transaction that has taken it, such as one whose client has died.
std::string lock_sql(std::string_view name) {
  return fmt::format("SELECT pg_advisory_xact_lock({});", hash_block(name).low >> 1);
}

std::string as_text(const Column& column) {
  std::string name = identifier(column.name);
  switch (column.type) {
    case ColumnType::boolean:
      return name + "::int";
    case ColumnType::date:
      return name + " - DATE '1970-01-01'";
    case ColumnType::instant:
      return fmt::format("extract(epoch FROM {}) * 1000000", name);
    default:
      return name;
  }
}

class PostgresWarehouse final : public Warehouse {
 public:
  PostgresWarehouse(std::string url, std::string schema)
      : url_(std::move(url)), schema_(std::move(schema)) {}

  [[nodiscard]] Dialect dialect() const override { return Dialect::postgres; }
  [[nodiscard]] Target target_of(const TableName& table) const override {
    return {schema_.empty() ? table.schema : schema_, table.table};
  }
  [[nodiscard]] bool removes_by_value() const override { return true; }
  void set_stop(std::stop_token stop) override { stop_ = std::move(stop); }

  Result<FoundTable> inspect(const Target& target) override {
    FoundTable found;
    HG_TRY(transact(identifier(target), [&](PostgresConnection& connection) -> Status {
      found = HG_TRY(find(connection, target));
      return {};
    }));
    return found;
  }

  Status deliver(const TableDelivery& delivery) override {
    const Target& target = delivery.target;
    if (!delivery.found.exists) HG_TRY(prepare_schema(target));
    return transact(identifier(target), [&](PostgresConnection& connection) -> Status {
      const FoundTable found = HG_TRY(find(connection, target));
      if (found.exists != delivery.found.exists || found.mark != delivery.found.mark) {
        return fail(Errc::conflict, "another writer has changed " + identifier(target));
      }
      const std::string mark = HG_TRY(write_postgres_table(connection, delivery));
      return connection.run(
          fmt::format("INSERT INTO {} VALUES ({}, {}, {}) ON CONFLICT (name) "
                      "DO UPDATE SET relation = excluded.relation, mark = excluded.mark",
                      progress_table(target), literal(target.back()), literal(identifier(target)),
                      literal(mark)));
    });
  }

  /// Deleted rows stay in the table's pages, and their values in its statistics.
  Status purge(const Target& target) override {
    PostgresConnection* connection = HG_TRY(connect());
    HG_TRY(connection->run("SET lock_timeout = '10s'; SET statement_timeout = 0"));
    return connection->run("VACUUM (FULL, ANALYZE) " + identifier(target));
  }

  Status grant(const Target& target, const std::string& reader) override {
    // Two grants on one schema at once would fail.
    return transact(target.front(), [&](PostgresConnection& connection) {
      return connection.run(
          fmt::format("GRANT USAGE ON SCHEMA {0} TO {1}; GRANT SELECT ON {2} TO {1}",
                      identifier(target.front()), identifier(reader), identifier(target)));
    });
  }

  Status revoke(const Target& target, const std::string& reader) override {
    PostgresConnection* connection = HG_TRY(connect());
    const Status done = connection->run(
        fmt::format("REVOKE SELECT ON {} FROM {}", identifier(target), identifier(reader)));
    return connection->sql_state() == undefined_object ? Status() : done;
  }

  Status read_back(const Target& target, const Contract& contract,
                   const TextRowSink& sink) override {
    const auto columns = contract.columns | std::views::transform(as_text);
    std::vector<std::optional<std::string>> cells(columns.size());
    const auto take = [&](const PostgresResult& row) {
      for (std::size_t column = 0; column < cells.size(); ++column) {
        cells[column] = row.cell(0, column);
      }
      sink(cells);
      return Status();
    };
    return transact(identifier(target), [&](PostgresConnection& connection) {
      return connection.for_each_row(
          fmt::format("SELECT {} FROM {}", fmt::join(columns, ", "), identifier(target)), take);
    });
  }

 private:
  Result<PostgresConnection*> connect() {
    if (!connection_ || !connection_->is_open())
      connection_ = HG_TRY(PostgresConnection::open(url_));
    connection_->set_stop(stop_);
    connection_->set_timeout(statement_timeout);
    return &*connection_;
  }

  Status transact(std::string_view lock, const std::function<Status(PostgresConnection&)>& work) {
    PostgresConnection& connection = *HG_TRY(connect());
    connection.set_timeout(greeting_timeout);
    // The server must also notice a client that has vanished, as it holds the lock.
    const Status done =
        connection
            .run(
                "BEGIN ISOLATION LEVEL READ COMMITTED; SET LOCAL lock_timeout = '5s';"
                "SET LOCAL statement_timeout = 0; SET LOCAL extra_float_digits = 3;"
                "SET LOCAL tcp_keepalives_idle = 30; SET LOCAL tcp_keepalives_interval = 10;"
                "SET LOCAL idle_in_transaction_session_timeout = '5min';" +
                lock_sql(lock))
            .and_then([&] {
              connection.set_timeout(statement_timeout);
              return work(connection);
            })
            .and_then([&] { return connection.commit(); });
    connection.roll_back();
    return done;
  }

  /// The row names the relation itself, so it does not vouch for another that has taken its name.
  static Result<FoundTable> find(PostgresConnection& connection, const Target& target) {
    const std::string name = literal(identifier(target));
    const PostgresResult present = HG_TRY(connection.query(fmt::format(
        "SELECT to_regclass({}), to_regclass({})", name, literal(progress_table(target)))));
    FoundTable found{.exists = present.cell(0, 0).has_value()};
    if (!found.exists || !present.cell(0, 1)) return found;
    const PostgresResult marks = HG_TRY(connection.query(
        fmt::format("SELECT mark FROM {} WHERE name = {} AND relation = {}::regclass",
                    progress_table(target), literal(target.back()), name)));
    if (marks.rows() > 0) found.mark = marks.cell(0, 0);
    return found;
  }

  Status prepare_schema(const Target& target) {
    return transact(target.front(), [&](PostgresConnection& connection) -> Status {
      const std::string schema = identifier(target.front());
      // CREATE SCHEMA IF NOT EXISTS needs the privilege even if it does.
      const PostgresResult present =
          HG_TRY(connection.query(fmt::format("SELECT to_regnamespace({})", literal(schema))));
      if (!present.cell(0, 0)) HG_TRY(connection.run("CREATE SCHEMA " + schema));
      return connection.run(
          fmt::format("CREATE TABLE IF NOT EXISTS {} (name text PRIMARY KEY, "
                      "relation regclass NOT NULL, mark text NOT NULL)",
                      progress_table(target)));
    });
  }

  std::string url_;
  std::string schema_;
  std::stop_token stop_;
  std::optional<PostgresConnection> connection_;
};

}  // namespace

Result<std::unique_ptr<Warehouse>> open_postgres(const WarehouseSettings& settings) {
  return std::make_unique<PostgresWarehouse>(settings.url_text(), HG_TRY(settings.text("schema")));
}

}  // namespace headgate
