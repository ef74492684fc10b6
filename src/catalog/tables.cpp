#include "catalog/tables.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <charconv>
#include <ranges>

#include "catalog/child_tables.h"
#include "catalog/commits.h"
#include "catalog/database.h"
#include "catalog/schema.h"
#include "contract/child_table.h"
#include "storage/files.h"

namespace headgate {
namespace {

constexpr std::size_t names_shown_max = 10;
constexpr std::string_view version_counter = "tables";

Digest checksum_of(std::string_view field_ids, std::string_view contract) {
  return hash_block(fmt::format("{} {}", field_ids, contract));
}

TableName read_name(Row& row) {
  return {.database = row.text(), .schema = row.text(), .table = row.text()};
}

Result<Table> read_table(Database& database, Row& row) {
  Table table{.id = row.integer(),
              .name = read_name(row),
              .contract_version = static_cast<int>(row.integer())};
  const std::string_view field_ids = row.bytes();
  const std::string_view text = row.bytes();
  if (row.digest() != checksum_of(field_ids, text)) {
    return database.damaged(fmt::format("the contract of {} has changed", table.name.full()));
  }
  auto contract = Contract::parse(text);
  if (!contract) return std::unexpected(std::move(contract).error().in(table.name.full()));
  table.contract = *std::move(contract);
  for (const auto digits : std::views::split(field_ids, ',')) {
    std::from_chars(digits.begin(), digits.end(), table.field_ids.emplace_back());
  }
  return table;
}

/// `rest` speaks of tables as t, and their contract versions as c.
Result<std::vector<Table>> select_tables(Catalog& catalog, std::string_view rest,
                                         Arguments arguments) {
  const std::string sql = fmt::format(
      "SELECT t.id, t.database_name, t.schema_name, t.table_name, c.version, c.field_ids, "
      "c.contract, c.checksum FROM tables t JOIN contracts c ON c.table_id = t.id WHERE {}",
      rest);
  std::vector<Table> tables;
  HG_TRY(catalog.database().for_each(sql, arguments, [&](Row& row) -> Status {
    tables.push_back(HG_TRY(read_table(catalog.database(), row)));
    return {};
  }));
  return tables;
}

Result<std::optional<Table>> select_table(Catalog& catalog, std::string_view rest,
                                          Arguments arguments) {
  std::vector<Table> tables = HG_TRY(select_tables(catalog, rest, arguments));
  if (tables.empty()) return std::nullopt;
  return std::move(tables.front());
}

/// Stores `table` as the newest version, after giving a new id to each field whose id is 0.
Result<Table> store_version(Transaction& transaction, CommitId commit, Table table) {
  HG_TRY(note_change(transaction, commit, table.id));
  HG_TRY(advance_counter(transaction, version_counter));
  Database& database = transaction.catalog().database();
  auto next = static_cast<FieldId>(
      HG_TRY(database.integer("SELECT next_field_id FROM tables WHERE id = $1", {table.id})));
  for (FieldId& id : table.field_ids) {
    if (id == 0) id = next++;
  }
  HG_TRY(database.run("UPDATE tables SET contract_version = $2, next_field_id = $3 WHERE id = $1",
                      {table.id, table.contract_version, next}));
  const std::string ids = fmt::to_string(fmt::join(table.field_ids, ","));
  HG_TRY(database.run("INSERT INTO contracts VALUES ($1, $2, $3, $4, $5, $6)",
                      {table.id, table.contract_version, commit, ids,
                       checksum_of(ids, table.contract->text), table.contract->text}));
  return table;
}

}  // namespace

Result<Table> create_table(const Home& home, const TableName& name,
                           std::shared_ptr<const Contract> contract) {
  Transaction transaction = HG_TRY(Transaction::begin(home.catalog()));
  if (auto existing = HG_TRY(find_table(home.catalog(), name))) return *std::move(existing);
  if (contract->is_child) {
    return fail(Errc::invalid_contract,
                "childOf marks a table that its parent's childTable has made. Remove it.");
  }
  const CommitId commit = HG_TRY(add_commit(transaction, CommitKind::create, home.clock().now()));
  Table table = HG_TRY(add_table(home, transaction, commit, name, std::move(contract)));
  HG_TRY(transaction.commit());
  return table;
}

Result<Table> add_table(const Home& home, Transaction& transaction, CommitId commit,
                        const TableName& name, std::shared_ptr<const Contract> contract) {
  if (HG_TRY(find_table(home.catalog(), name))) {
    return fail(Errc::refused, fmt::format("there is a table {} already. Give childTable another "
                                           "name, such as \"{{table}}_items\".",
                                           name.brief()));
  }
  Table table{.id = HG_TRY(advance_counter(transaction, "table")),
              .name = name,
              .contract_version = 1,
              .contract = std::move(contract)};
  table.field_ids.resize(table.contract->columns.size());
  const std::string folder = home.path_of(table_folder(table.id));
  HG_TRY(make_folders(home.files(), parent_of(folder)));
  HG_TRY(make_folders(home.files(), folder));

  HG_TRY(home.catalog().database().run(
      "INSERT INTO tables VALUES ($1, $2, $3, $4, 0, $5, 0, NULL)",
      {table.id, name.database, name.schema, name.table, first_column_field_id}));
  table = HG_TRY(store_version(transaction, commit, std::move(table)));
  for (const Column& column : table.contract->columns) {
    if (!column.child) continue;
    const TableName child = HG_TRY(child_name(name, *column.child));
    HG_TRY(add_table(home, transaction, commit, child, column.child->contract));
  }
  return table;
}

Result<std::optional<Table>> find_table(Catalog& catalog, const TableName& name) {
  return select_table(catalog,
                      "c.version = t.contract_version AND t.dropped IS NULL AND "
                      "t.database_name = $1 AND t.schema_name = $2 AND t.table_name = $3",
                      {name.database, name.schema, name.table});
}

Result<Table> get_table(Catalog& catalog, const TableName& name) {
  if (auto table = HG_TRY(find_table(catalog, name))) return *std::move(table);
  std::vector<std::string> names;
  for (const NamedTable& other : HG_TRY(list_table_names(catalog))) {
    if (names.size() <= names_shown_max) names.push_back(other.name.brief());
  }
  if (names.size() > names_shown_max) names.back() = "and more";
  const std::string others = names.empty()
                                 ? "This home has no tables."
                                 : fmt::format("This home has: {}.", fmt::join(names, ", "));
  return fail(Errc::not_found, fmt::format("there is no table {}. {}", name.brief(), others));
}

Result<Table> get_table(Catalog& catalog, TableId table) {
  auto found = HG_TRY(select_table(
      catalog, "c.version = t.contract_version AND t.dropped IS NULL AND t.id = $1", {table}));
  if (!found) return fail(Errc::not_found, "the table has been dropped.");
  return *std::move(found);
}

Result<std::vector<Table>> list_tables(Catalog& catalog) {
  return select_tables(catalog,
                       "c.version = t.contract_version AND t.dropped IS NULL ORDER BY 2, 3, 4", {});
}

Result<std::vector<NamedTable>> list_table_names(Catalog& catalog) {
  return catalog.database().all(
      "SELECT id, database_name, schema_name, table_name FROM tables WHERE dropped IS NULL "
      "ORDER BY 2, 3, 4",
      {}, [](Row& row) { return NamedTable{.id = row.integer(), .name = read_name(row)}; });
}

Result<Table> table_at_version(Catalog& catalog, TableId table, int contract_version) {
  auto found =
      HG_TRY(select_table(catalog, "t.id = $1 AND c.version = $2", {table, contract_version}));
  if (!found) {
    return fail(Errc::not_found,
                fmt::format("the table has no contract version {}.", contract_version));
  }
  return *std::move(found);
}

Result<std::optional<Table>> table_as_of(Catalog& catalog, TableId table, CommitId commit) {
  return select_table(catalog, "t.id = $1 AND c.added <= $2 ORDER BY c.version DESC LIMIT 1",
                      {table, commit});
}

Status check_table_current(Catalog& catalog, const Table& table) {
  const std::int64_t version = HG_TRY(catalog.database().integer(
      "SELECT contract_version FROM tables WHERE id = $1 AND dropped IS NULL", {table.id}));
  if (version == table.contract_version) return {};
  return fail(Errc::conflict,
              fmt::format("{} was {} meanwhile. Nothing was changed; try again.",
                          table.name.brief(), version == 0 ? "dropped" : "altered"));
}

Result<Table> add_contract_version(Transaction& transaction, CommitId commit, const Table& table,
                                   std::shared_ptr<const Contract> contract,
                                   std::span<const std::optional<std::size_t>> continues) {
  HG_ASSERT(continues.size() == contract->columns.size());
  HG_TRY(check_table_current(transaction.catalog(), table));
  Table next{.id = table.id,
             .name = table.name,
             .contract_version = table.contract_version + 1,
             .contract = std::move(contract)};
  for (const auto& column : continues) {
    next.field_ids.push_back(column ? table.field_ids[*column] : 0);
  }
  return store_version(transaction, commit, std::move(next));
}

Status drop_table(Transaction& transaction, CommitId commit, TableId table) {
  HG_TRY(note_change(transaction, commit, table));
  HG_TRY(advance_counter(transaction, version_counter));
  Database& database = transaction.catalog().database();
  HG_TRY(database.run(
      "UPDATE files SET removed = $2, held_by = NULL WHERE table_id = $1 AND removed IS NULL",
      {table, commit}));
  return database.run("UPDATE tables SET dropped = $2, history_start = $2 WHERE id = $1",
                      {table, commit});
}

Result<std::vector<TableId>> dropped_tables(Catalog& catalog) {
  return catalog.database().all("SELECT id FROM tables WHERE dropped IS NOT NULL ORDER BY id", {},
                                std::mem_fn(&Row::integer));
}

Result<std::int64_t> tables_version(Catalog& catalog) {
  return read_counter(catalog, version_counter);
}

}  // namespace headgate
