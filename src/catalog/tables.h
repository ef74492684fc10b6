#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "base/result.h"
#include "catalog/home.h"
#include "catalog/ids.h"
#include "catalog/table_name.h"
#include "contract/contract.h"
#include "contract/row_layout.h"

namespace headgate {

/// The columns that are not the contract's have the same ids in every table.
[[nodiscard]] constexpr FieldId field_id_of(Lineage column) {
  return 1 + std::to_underlying(column);
}
[[nodiscard]] constexpr FieldId field_id_of(RejectColumn column) {
  return 51 + std::to_underlying(column);
}
inline constexpr FieldId first_column_field_id = 101;

/// A table under one version of its contract.
struct Table {
  TableId id = 0;
  TableName name;
  /// From 1.
  int contract_version = 0;
  std::shared_ptr<const Contract> contract;
  /// One for each of the contract's columns.
  std::vector<FieldId> field_ids;
};

/// Makes the table and its folder, in a commit of its own. If the name is taken, perhaps just now
/// by another process, returns that table instead, whatever its contract.
[[nodiscard]] Result<Table> create_table(const Home& home, const TableName& name,
                                         std::shared_ptr<const Contract> contract);

/// These give the newest contract version, and see no dropped table.
[[nodiscard]] Result<std::optional<Table>> find_table(Catalog& catalog, const TableName& name);
/// Fails with Errc::not_found, naming the tables that do exist.
[[nodiscard]] Result<Table> get_table(Catalog& catalog, const TableName& name);
[[nodiscard]] Result<Table> get_table(Catalog& catalog, TableId table);
/// By name.
[[nodiscard]] Result<std::vector<Table>> list_tables(Catalog& catalog);

struct NamedTable {
  TableId id = 0;
  TableName name;
};
/// The same, without the cost of reading contracts.
[[nodiscard]] Result<std::vector<NamedTable>> list_table_names(Catalog& catalog);

[[nodiscard]] Result<Table> table_at_version(Catalog& catalog, TableId table, int contract_version);
/// Nothing if the table was made after `commit`.
[[nodiscard]] Result<std::optional<Table>> table_as_of(Catalog& catalog, TableId table,
                                                       CommitId commit);

/// Fails with Errc::conflict if the table has been altered or dropped since it was read.
[[nodiscard]] Status check_table_current(Catalog& catalog, const Table& table);

/// Moves to a new contract. `continues` says, for each of its columns, which of the present
/// contract's it is; the others get new field ids. Checks as check_table_current() does.
[[nodiscard]] Result<Table> add_contract_version(
    Transaction& transaction, CommitId commit, const Table& table,
    std::shared_ptr<const Contract> contract,
    std::span<const std::optional<std::size_t>> continues);

/// Frees the name and removes every file, held ones too. The ledger keeps the table's loads.
[[nodiscard]] Status drop_table(Transaction& transaction, CommitId commit, TableId table);
/// For garbage collection.
[[nodiscard]] Result<std::vector<TableId>> dropped_tables(Catalog& catalog);

/// Grows whenever a table is made, altered or dropped, and not when rows come.
[[nodiscard]] Result<std::int64_t> tables_version(Catalog& catalog);

}  // namespace headgate
