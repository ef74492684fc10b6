#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/clock.h"
#include "base/result.h"
#include "catalog/definitions.h"
#include "catalog/home.h"
#include "catalog/ledger.h"
#include "catalog/table_name.h"
#include "source/files/file_source.h"
#include "work/job.h"

namespace headgate {

/// The folder into which a team drops one table's files. Load them with `holds_resends`.
struct DropFolder {
  std::string id;
  /// The deployment environment, which is also the `space_id`.
  std::string space;
  std::string name;
  TableName table;
  std::string app;
  /// As they stand in `name`.
  std::string product;
  std::string subject;
  std::string source_env;
  /// The folder or `s3://` URL that holds `drop`, `archive` and `errors`. Empty for the home.
  std::string root;
  Micros scan = 5 * micros_in_second;
  Micros settle = 2 * micros_in_second;
  Micros retention = 30 * micros_in_day;
  /// By `offboard`. It is remembered for its name and its archive.
  bool is_closed = false;

  /// Its job, and its arrivals' source in the ledger. Their path there is the file's bare name.
  [[nodiscard]] std::string source() const;
  /// Absolute, or an `s3://` URL.
  [[nodiscard]] std::string path(const Home& home) const;
  /// Makes the folder if it is missing.
  [[nodiscard]] Status make(const Home& home) const;
  [[nodiscard]] std::unique_ptr<FileSource> open(const Home& home) const;

  [[nodiscard]] Definition to_definition() const;
  [[nodiscard]] static Result<DropFolder> read(const Definition& definition);
};

/// The kind `folder`, whose definitions are named by their id.
[[nodiscard]] DefinitionKind folder_kind();

/// Never a closed one.
[[nodiscard]] Result<std::optional<DropFolder>> find_drop_folder(Catalog& catalog,
                                                                 std::string_view id);
/// The open folder that feeds a table, among those that index_drop_folder() was given.
[[nodiscard]] Result<std::optional<DropFolder>> drop_folder_of(Catalog& catalog,
                                                               const TableName& table);
[[nodiscard]] Status index_drop_folder(Transaction& transaction, const DropFolder& folder);
/// By table.
[[nodiscard]] Result<std::vector<DropFolder>> list_drop_folders(Catalog& catalog,
                                                                bool with_closed = false);

/// Why a name is not safe as one part of a path, or is hidden; empty if it is neither.
[[nodiscard]] std::string reason_to_distrust(std::string_view name);
/// Why a drop folder would ignore a file of this name; empty if it takes it, and so trusts it.
[[nodiscard]] std::string reason_to_ignore_drop(std::string_view name);

/// Keeps a settled upload as a dropped file is kept: in the archive, or the error folder. `spooled`
/// is its path in `home.files()`, which the caller removes afterwards if it is still there. Safe to
/// repeat. Thread-safe, given a Home for each thread.
[[nodiscard]] Status archive_upload(const Home& home, const DropFolder& folder,
                                    const LoadRecord& load, const std::string& spooled);

}  // namespace headgate
