#include "follow/destination/postgres/writer.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <vector>

#include "follow/destination/postgres/alteration.h"
#include "follow/destination/postgres/binary_copy.h"

namespace headgate {
namespace {

constexpr Dialect dialect = Dialect::postgres;
constexpr std::string_view unique_violation = "23505";
/// From so many rows on, it pays to build an empty table's index afterwards.
constexpr std::uint64_t bulk_rows_min = 10'000;

class TableWriter {
 public:
  TableWriter(PostgresConnection& connection, const TableDelivery& delivery)
      : connection_(connection),
        delivery_(delivery),
        contract_(*delivery.table.contract),
        name_(quote_name(delivery.target, dialect)) {
    for (const Column& column : contract_.columns) {
      columns_.push_back(quote_name(column.name, dialect));
    }
    for (const std::size_t column : contract_.primary_key) key_.push_back(columns_[column]);
  }

  Result<std::string> write() {
    Contract unkeyed = contract_;
    unkeyed.primary_key.clear();
    // This also refuses the names that PostgreSQL would cut short.
    const std::string create = HG_TRY(create_table_sql(unkeyed, dialect, delivery_.target));
    if (!delivery_.found.exists ||
        (delivery_.mode == TableDelivery::Mode::rebuild && !delivery_.previous)) {
      if (delivery_.found.exists) HG_TRY(connection_.run("DROP TABLE " + name_));
      HG_TRY(connection_.run(create));
      HG_TRY(fill_new_table(""));
      return mark_;
    }
    PostgresAlteration alteration;
    if (delivery_.previous) {
      alteration = HG_TRY(alter_postgres_table(name_, *delivery_.previous, delivery_.table));
    }
    HG_TRY(connection_.run(alteration.before_rows + "SAVEPOINT attempt"));
    HG_TRY(write_rows());
    HG_TRY(connection_.run(alteration.after_rows + "RELEASE attempt"));
    return mark_;
  }

 private:
  Status write_rows() {
    HG_TRY(check_types());
    if (HG_TRY(fill_if_empty())) return {};
    const bool is_change = delivery_.mode == TableDelivery::Mode::change;
    if (key_.empty() && delivery_.removed_rows > 0) return exchange_rows();
    if (key_.empty()) {
      // Unlike TRUNCATE, this neither blocks readers nor shows an older snapshot an empty table.
      if (!is_change) HG_TRY(connection_.run("DELETE FROM " + name_));
      return copy_rows("");
    }
    if (is_change && delivery_.removed_rows == 0) {
      const Status copied = copy_rows("");
      // Somebody else has added one of these keys.
      if (copied || connection_.sql_state() != unique_violation) return copied;
      HG_TRY(connection_.run("ROLLBACK TO attempt"));
    }
    return merge_rows(is_change);
  }

  /// Binary COPY casts nothing: it would load an integer's bytes into a column of doubles.
  Status check_types() {
    std::vector<std::string> expected;
    expected.reserve(columns_.size());
    for (const Column& column : contract_.columns) {
      expected.push_back(fmt::format("({}, '{}'::regtype)", quote_text(column.name, dialect),
                                     column_type_sql(column, dialect)));
    }
    const PostgresResult others = HG_TRY(connection_.query(
        fmt::format("VALUES {} EXCEPT SELECT attname::text, atttypid::regtype FROM pg_attribute "
                    "WHERE attrelid = {}::regclass",
                    fmt::join(expected, ", "), quote_text(name_, dialect))));
    if (others.rows() == 0) return {};
    return fail(Errc::refused,
                fmt::format("the column {} of {} is missing or has another type. Change it back, "
                            "or drop the table so that it is made anew.",
                            quote_name(others.cell(0, 0).value_or(""), dialect), name_));
  }

  /// False if the table has rows, or cannot be treated as a new one.
  Result<bool> fill_if_empty() {
    if (delivery_.added_rows < bulk_rows_min || delivery_.removed_rows > 0) return false;
    const PostgresResult state = HG_TRY(connection_.query(fmt::format(
        "SELECT (SELECT conname FROM pg_constraint WHERE conrelid = {}::regclass AND contype = 'p')"
        " WHERE NOT EXISTS (SELECT FROM {})",
        quote_text(name_, dialect), name_)));
    if (state.rows() == 0) return false;
    std::string constraint;
    std::string clear = fmt::format("LOCK {0} NOWAIT; TRUNCATE {0}", name_);
    if (const auto primary = state.cell(0, 0); primary && !key_.empty()) {
      constraint = "CONSTRAINT " + quote_name(*primary, dialect);
      clear += fmt::format("; ALTER TABLE {} DROP {}", name_, constraint);
    }
    // A reader's lock or a foreign key may stand in the way.
    if (!connection_.run(clear)) {
      HG_TRY(connection_.run("ROLLBACK TO attempt"));
      return false;
    }
    HG_TRY(fill_new_table(constraint));
    return true;
  }

  /// Frozen rows spare the index build, and the first reader, a rewrite of every page.
  Status fill_new_table(std::string_view constraint) {
    HG_TRY(copy_rows(", FREEZE"));
    if (key_.empty()) return {};
    return connection_.run(fmt::format(
        "SET LOCAL maintenance_work_mem = '256MB'; ALTER TABLE {} ADD {} PRIMARY KEY ({})", name_,
        constraint, fmt::join(key_, ", ")));
  }

  Status copy_rows(std::string_view options) {
    return copy(fmt::format("COPY {} ({}) FROM STDIN (FORMAT binary{})", name_,
                            fmt::join(columns_, ", "), options),
                CopyLayout::plain);
  }

  Status copy(const std::string& sql, CopyLayout layout) {
    return connection_.copy_in(sql, [&](const PostgresConnection::CopySink& sink) -> Status {
      mark_ = HG_TRY(write_binary_copy(delivery_, layout, sink));
      return {};
    });
  }

  /// Copies the rows to `_headgate_staged`, and returns its names for the contract's columns.
  Result<std::vector<std::string>> stage_rows() {
    std::vector<std::string> definitions;
    std::vector<std::string> values;
    for (const Column& column : contract_.columns) {
      values.push_back(fmt::format("c{}", values.size()));
      definitions.push_back(values.back() + " " + column_type_sql(column, dialect));
    }
    HG_TRY(connection_.run(
        fmt::format("CREATE TEMP TABLE _headgate_staged ({}, removed boolean) ON COMMIT DROP",
                    fmt::join(definitions, ", "))));
    HG_TRY(copy("COPY pg_temp._headgate_staged FROM STDIN (FORMAT binary)", CopyLayout::flagged));
    return values;
  }

  /// Without a key. A hash finds the likely rows cheaply; their text then tells 0 from -0,
  /// and matches null with null, as equality would not.
  Status exchange_rows() {
    const std::vector<std::string> values = HG_TRY(stage_rows());
    return connection_.run(fmt::format(
        R"(ANALYZE pg_temp._headgate_staged (removed);
           WITH gone AS MATERIALIZED (
             SELECT hash_record_extended(ROW({values}), 0) AS hash, ROW({values})::text AS whole,
                    count(*) AS copies
             FROM pg_temp._headgate_staged WHERE removed GROUP BY 1, 2),
           likely AS MATERIALIZED (
             SELECT t.ctid AS place, ROW(t.{cells})::text AS whole FROM {name} t
             WHERE hash_record_extended(ROW(t.{cells}), 0) IN (SELECT hash FROM gone)),
           matches AS (
             SELECT place, copies, row_number() OVER (PARTITION BY whole COLLATE "C") AS nth
             FROM likely JOIN gone USING (whole))
           DELETE FROM {name} WHERE ctid IN (SELECT place FROM matches WHERE nth <= copies);
           INSERT INTO {name} ({columns})
           SELECT {values} FROM pg_temp._headgate_staged WHERE NOT removed)",
        fmt::arg("name", name_), fmt::arg("values", fmt::join(values, ", ")),
        fmt::arg("cells", fmt::join(columns_, ", t.")),
        fmt::arg("columns", fmt::join(columns_, ", "))));
  }

  /// A key that stays is updated, never deleted, which a foreign key or a trigger would notice.
  Status merge_rows(bool is_change) {
    const std::vector<std::string> values = HG_TRY(stage_rows());
    std::vector<std::string> updates;
    updates.reserve(columns_.size());
    for (const std::string& column : columns_)
      updates.push_back(fmt::format("{0} = excluded.{0}", column));
    std::vector<std::string> staged_key;
    staged_key.reserve(key_.size());
    for (const std::size_t column : contract_.primary_key) staged_key.push_back(values[column]);
    const auto is_staged = [&](std::string_view condition) {
      return fmt::format(
          "EXISTS (SELECT FROM pg_temp._headgate_staged s WHERE {} AND (s.{}) = (t.{}))", condition,
          fmt::join(staged_key, ", s."), fmt::join(key_, ", t."));
    };
    return connection_.run(fmt::format(
        "ANALYZE pg_temp._headgate_staged ({staged_key}, removed);"
        "DELETE FROM {name} t WHERE {goes} AND NOT {comes};"
        "INSERT INTO {name} ({columns}) SELECT {values} FROM pg_temp._headgate_staged "
        "WHERE NOT removed ON CONFLICT ({key}) DO UPDATE SET {updates}",
        fmt::arg("staged_key", fmt::join(staged_key, ", ")), fmt::arg("name", name_),
        fmt::arg("goes", is_change ? is_staged("s.removed") : "true"),
        fmt::arg("comes", is_staged("NOT s.removed")),
        fmt::arg("columns", fmt::join(columns_, ", ")), fmt::arg("values", fmt::join(values, ", ")),
        fmt::arg("key", fmt::join(key_, ", ")), fmt::arg("updates", fmt::join(updates, ", "))));
  }

  PostgresConnection& connection_;
  const TableDelivery& delivery_;
  const Contract& contract_;
  /// These three are quoted.
  std::string name_;
  std::vector<std::string> columns_;
  std::vector<std::string> key_;
  std::string mark_;
};

}  // namespace

Result<std::string> write_postgres_table(PostgresConnection& connection,
                                         const TableDelivery& delivery) {
  return TableWriter(connection, delivery).write();
}

}  // namespace headgate
