#include "query/relations.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>

#include "catalog/ledger.h"
#include "catalog/snapshot.h"
#include "query/sql_text.h"
#include "value/times.h"

namespace headgate {
namespace {

constexpr std::array<std::string_view, 3> view_suffixes = {"", "$lineage", "$rejects"};

/// Whether the script may ask what exists, and so must find every table.
bool may_list(const std::set<std::string>& words) {
  constexpr std::array starts = {
      "show",    "pragma", "use",     "search_path", "information_schema",
      "duckdb_", "pg_",    "sqlite_", "tables",      "schema"};
  return std::ranges::any_of(starts, [&](std::string_view start) {
    const auto word = words.lower_bound(std::string(start));
    return word != words.end() &&
           (start.ends_with('_') ? word->starts_with(start) : *word == start);
  });
}

std::string sql_type(const Column& column) {
  switch (column.type) {
    case ColumnType::integer:
      return "BIGINT";
    case ColumnType::number:
      return "DOUBLE";
    case ColumnType::decimal:
      return fmt::format("DECIMAL({},{})", column.precision, column.scale);
    case ColumnType::boolean:
      return "BOOLEAN";
    case ColumnType::text:
      return "VARCHAR";
    case ColumnType::date:
      return "DATE";
    case ColumnType::instant:
      return "TIMESTAMPTZ";
    case ColumnType::json:
      return "JSON";
    case ColumnType::binary:
      return "BLOB";
  }
  std::unreachable();
}

std::vector<ScanColumn> own_columns(const Table& table) {
  std::vector<ScanColumn> columns;
  for (const Column& column : table.contract->columns) {
    columns.push_back({column.name, table.field_ids[columns.size()], sql_type(column)});
  }
  return columns;
}

std::vector<ScanColumn> lineage_columns(const Table& table) {
  std::vector<ScanColumn> columns = own_columns(table);
  columns.push_back({"_load", field_id_of(Lineage::load), "BIGINT"});
  columns.push_back({"_line", field_id_of(Lineage::line), "BIGINT"});
  columns.push_back({"_extra", field_id_of(Lineage::extra), "JSON"});
  return columns;
}

std::vector<ScanColumn> reject_columns() {
  return {{"load", field_id_of(Lineage::load), "BIGINT"},
          {"line", field_id_of(Lineage::line), "BIGINT"},
          {"column", field_id_of(RejectColumn::column), "VARCHAR"},
          {"rule", field_id_of(RejectColumn::rule), "VARCHAR"},
          {"message", field_id_of(RejectColumn::message), "VARCHAR"},
          {"record", field_id_of(RejectColumn::record), "BLOB"}};
}

/// Rows on their way into DuckDB, as one JSON array: a parameter is much quicker than SQL text.
class JsonRows {
 public:
  /// Each column is a name and a type.
  using Columns = std::vector<std::pair<std::string_view, std::string_view>>;
  explicit JsonRows(Columns columns) : columns_(std::move(columns)) {}

  void add(const std::vector<std::optional<std::string>>& values) {
    json_ += json_.size() > 1 ? ",[" : "[";
    for (const auto& value : values) {
      append_json(json_, value ? Cell{.kind = Cell::Kind::text, .text = *value} : Cell{});
      json_ += ',';
    }
    json_.back() = ']';
  }

  Status store(DuckDb& db, std::string_view table) const {
    std::vector<std::string> casts;
    for (const auto& [name, type] : columns_) {
      casts.push_back(fmt::format("r[{}]::{} AS {}", casts.size() + 1, type, sql_name(name)));
    }
    return db.execute(fmt::format(R"(CREATE TABLE IF NOT EXISTS {} AS SELECT {}
                       FROM (SELECT unnest(from_json(decode(?::BLOB), '[["VARCHAR"]]')) AS r))",
                                  table, fmt::join(casts, ", ")),
                      json_ + ']');
  }

 private:
  Columns columns_;
  std::string json_ = "[";
};

}  // namespace

Relations::Relations(const Home& home, DuckDb& db, std::optional<Moment> as_of)
    : home_(home),
      db_(db),
      as_of_(as_of),
      scanner_(home, db, as_of ? as_of->last_load : std::nullopt) {}

Status Relations::define(const std::set<std::string>& words) {
  Catalog& catalog = home_.catalog();
  const auto one_state = HG_TRY(ReadTransaction::begin(catalog));
  const bool lists = may_list(words);
  // These two can compute a table's name.
  const bool reads_any = words.contains("query") || words.contains("query_table");

  HG_TRY(define_schema({}));
  HG_TRY(db_.execute("USE local.public; DETACH memory"));
  if (lists || words.contains("headgate")) HG_TRY(define_ledger());

  for (const auto& [id, name] : HG_TRY(list_table_names(catalog))) {
    for (const View view : {View::rows, View::lineage, View::rejects}) {
      const bool is_named =
          words.contains(name.table + std::string(view_suffixes[std::to_underlying(view)]));
      if (!is_named && (view != View::rows || !(lists || reads_any))) continue;
      const std::optional<Table> table = as_of_ ? HG_TRY(table_as_of(catalog, id, as_of_->commit))
                                                : HG_TRY(get_table(catalog, id));
      if (table) HG_TRY(define_view(*table, view, is_named || reads_any));
    }
  }
  return {};
}

Status Relations::define_schema(const TableName& name) {
  const std::string database = sql_name(name.database);
  const std::string schema = database + '.' + sql_name(name.schema);
  if (!schemas_.insert(schema).second) return {};
  return db_.execute(fmt::format(
      "ATTACH IF NOT EXISTS ':memory:' AS {}; CREATE SCHEMA IF NOT EXISTS {}", database, schema));
}

Status Relations::define_view(const Table& table, View view, bool is_read) {
  HG_TRY(define_schema(table.name));
  const auto create = [&](std::string_view query) {
    const auto& [database, schema, name] = table.name;
    return db_.execute(
        fmt::format("CREATE VIEW {}.{}.{} AS {}", sql_name(database), sql_name(schema),
                    sql_name(name + std::string(view_suffixes[std::to_underlying(view)])), query));
  };
  std::string reason = "write its name in the query to read it.";
  if (is_read) {
    Status created = select(table, view).and_then(create);
    if (created || view != View::rows) return created;
    // The word may be only a column's name that is also a table's.
    reason = created.error().message.substr(0, created.error().message.find('\n'));
  }
  const std::string failure = sql_string(fmt::format("{}: {}", table.name.brief(), reason));
  return create(select_nothing(own_columns(table), fmt::format("error({})", failure)));
}

Result<std::string> Relations::select(const Table& table, View view) {
  Catalog& catalog = home_.catalog();
  const Snapshot snapshot =
      HG_TRY(as_of_ ? snapshot_at(home_, table.id, *as_of_) : read_snapshot(catalog, table.id));
  if (view == View::rows) return scanner_.select(snapshot, FileKind::data, own_columns(table));

  const std::string names = HG_TRY(define_file_names(table.id));
  if (view == View::lineage) {
    return fmt::format(
        "SELECT r.* EXCLUDE (_line, _extra), n.file AS _file, r._line, r._extra "
        "FROM ({}) r LEFT JOIN {} n ON r._load = n.load",
        HG_TRY(scanner_.select(snapshot, FileKind::data, lineage_columns(table))), names);
  }
  return fmt::format(
      R"(SELECT r.load, n.file, r.line, r."column", r.rule, r.message,
                coalesce(try(decode(r.record)), r.record::VARCHAR) AS record
         FROM ({}) r LEFT JOIN {} n ON r.load = n.load ORDER BY r.load, r.line)",
      HG_TRY(scanner_.select(snapshot, FileKind::rejects, reject_columns())), names);
}

Result<std::string> Relations::define_file_names(TableId table) {
  HG_TRY(define_schema({.database = "headgate", .schema = "internal"}));
  JsonRows rows({{"load", "BIGINT"}, {"file", "VARCHAR"}});
  for (const LoadRecord& load : HG_TRY(list_loads(home_.catalog(), {.table = table}))) {
    rows.add({std::to_string(load.id), load.file});
  }
  std::string name = fmt::format("headgate.internal.files_{}", table);
  HG_TRY(rows.store(db_, name));
  return name;
}

Status Relations::define_ledger() {
  HG_TRY(define_schema({.database = "headgate", .schema = "main"}));
  JsonRows rows({{"load", "BIGINT"},
                 {"table", "VARCHAR"},
                 {"file", "VARCHAR"},
                 {"status", "VARCHAR"},
                 {"read", "BIGINT"},
                 {"loaded", "BIGINT"},
                 {"rejected", "BIGINT"},
                 {"superseded", "BIGINT"},
                 {"message", "VARCHAR"},
                 {"arrived", "TIMESTAMPTZ"},
                 {"time", "TIMESTAMPTZ"},
                 {"path", "VARCHAR"},
                 {"bytes", "BIGINT"},
                 {"hash", "VARCHAR"},
                 {"contract_version", "INTEGER"}});
  using std::to_string;
  for (const LoadRecord& load : HG_TRY(list_loads(home_.catalog()))) {
    rows.add({to_string(load.id), load.table_name, load.file, std::string(name_of(load.status)),
              to_string(load.read), to_string(load.loaded), to_string(load.rejected),
              to_string(load.superseded), load.message, format_instant(load.arrived),
              format_instant(load.time), load.path, to_string(load.bytes),
              load.hash.transform(&Digest::hex), to_string(load.contract_version)});
  }
  return rows.store(db_, "headgate.main.loads");
}

}  // namespace headgate
