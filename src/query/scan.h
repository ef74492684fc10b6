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

/// Those of the kind that have a live row.
[[nodiscard]] std::vector<const FileRecord*> files_to_read(const Snapshot& snapshot, FileKind kind);

/// A path to a home that DuckDB will not take for a pattern. It works while this lives.
class PlainFolder {
 public:
  explicit PlainFolder(std::string folder);
  PlainFolder(const PlainFolder&) = delete;
  PlainFolder& operator=(const PlainFolder&) = delete;
  ~PlainFolder();

  [[nodiscard]] const std::string& path() const { return path_; }

 private:
  std::string path_;
  int descriptor_ = -1;
};

/// Writes the SQL that reads a snapshot's Parquet files. It works only in `db`.
class Scanner {
 public:
  /// `moment` is that at which the snapshot stands. Its deletes replace those of an
  /// earlier select() with that `label`.
  Scanner(const Home& home, const PlainFolder& folder, DuckDb& db, Moment moment,
          std::string label);

  /// A SELECT of the live rows of one kind. Columns are matched by field id, and one that a file
  /// lacks is null.
  [[nodiscard]] Result<std::string> select(const Snapshot& snapshot, FileKind kind,
                                           std::span<const ScanColumn> columns);

 private:
  using Files = std::vector<const FileRecord*>;

  /// A SELECT of a constant and then each column, as `field_` and its id.
  [[nodiscard]] std::string read_files(const Files& files,
                                       std::span<const ScanColumn> columns) const;
  [[nodiscard]] Result<std::string> is_live(const Files& files, CommitId commit);

  const Home& home_;
  const PlainFolder& folder_;
  DuckDb& db_;
  Moment moment_;
  std::string label_;
};

}  // namespace headgate
