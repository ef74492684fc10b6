#pragma once

#include <set>
#include <string>

#include "base/result.h"
#include "catalog/home.h"
#include "catalog/tables.h"
#include "query/duckdb.h"
#include "query/scan.h"

namespace headgate {

/// Shows a home to DuckDB as views: `t`, `t$lineage`, `t$rejects` and `headgate.loads`.
class Relations {
 public:
  /// Tables are read as of `as_of`, or else as they are now.
  Relations(const Home& home, DuckDb& db, std::optional<Moment> as_of);

  /// Defines, on one snapshot, the views that a script with these words could read, and no
  /// others. A table that cannot be read fails only the query that reads it. Call it once.
  [[nodiscard]] Status define(const std::set<std::string>& words);

 private:
  enum class View : std::uint8_t { rows, lineage, rejects };

  [[nodiscard]] Status define_schema(const TableName& name);
  [[nodiscard]] Status define_view(const Table& table, View view, bool is_read);
  [[nodiscard]] Result<std::string> select(const Table& table, View view);
  [[nodiscard]] Status define_ledger();
  [[nodiscard]] Result<std::string> define_file_names(TableId table);

  const Home& home_;
  DuckDb& db_;
  std::optional<Moment> as_of_;
  Scanner scanner_;
  std::set<std::string> schemas_;
};

}  // namespace headgate
