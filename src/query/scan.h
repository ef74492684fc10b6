#pragma once

#include <span>
#include <string>
#include <vector>

#include "base/result.h"
#include "catalog/home.h"
#include "catalog/snapshot.h"
#include "query/duckdb.h"
#include "query/moment.h"

namespace headgate {

struct ScanColumn {
  std::string name;
  FieldId field = 0;
  /// As DuckDB spells it.
  std::string type;
};

/// A SELECT with these columns and no rows. `condition` must never be true.
[[nodiscard]] std::string select_nothing(std::span<const ScanColumn> columns,
                                         std::string_view condition = "false");

/// Writes the SQL that reads a snapshot's Parquet files. What it writes works only in `db`, and
/// while the Scanner lives.
class Scanner {
 public:
  /// `last_load` is that of the Moment at which the snapshots stand.
  Scanner(const Home& home, DuckDb& db, std::optional<LoadId> last_load);
  Scanner(const Scanner&) = delete;
  Scanner& operator=(const Scanner&) = delete;
  ~Scanner();

  /// A SELECT of the live rows of one kind. Columns are matched by field id, and one that a file
  /// lacks is null.
  [[nodiscard]] Result<std::string> select(const Snapshot& snapshot, FileKind kind,
                                           std::span<const ScanColumn> columns);

 private:
  using Files = std::vector<const FileRecord*>;

  [[nodiscard]] std::string read_files(const Files& files,
                                       std::span<const ScanColumn> columns) const;
  [[nodiscard]] Result<std::string> is_live(const Files& files, CommitId commit);

  const Home& home_;
  DuckDb& db_;
  std::optional<LoadId> last_load_;
  /// A path to the home that DuckDB will not take for a pattern, and what holds it open.
  std::string folder_;
  int folder_descriptor_ = -1;
  int bitmap_count_ = 0;
};

}  // namespace headgate
