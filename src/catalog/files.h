#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/hash.h"
#include "base/result.h"
#include "catalog/catalog.h"
#include "catalog/ids.h"
#include "catalog/position_set.h"
#include "storage/files.h"

namespace headgate {

enum class FileKind : std::uint8_t { data, tombstones, rejects };

/// An immutable Parquet file and its index.
struct FileRecord {
  /// Set by the catalog.
  FileId id = 0;
  TableId table = 0;
  FileKind kind = FileKind::data;
  /// Relative to the home; see Pin::new_file_path().
  std::string path;
  std::uint64_t rows = 0;
  /// Checksums are those of checksum_file(): hash_of_blocks() over 1 MiB blocks.
  std::uint64_t bytes = 0;
  Digest checksum;
  /// Of the file at index_path_of(path). 0 bytes if there is none.
  std::uint64_t index_bytes = 0;
  Digest index_checksum;
  /// Texts that only table/ reads; empty for none.
  std::string bounds;
  std::string partition;
  int contract_version = 0;
  /// The range of its rows' `_load`.
  LoadId load_min = 0;
  LoadId load_max = 0;

  /// The rest is set by the catalog. A held file has no commit that added it.
  std::optional<CommitId> added;
  std::optional<CommitId> removed;
  std::optional<LoadId> held_by;
  /// As of the snapshot that gave this record; otherwise now.
  std::uint64_t deleted_rows = 0;

  [[nodiscard]] std::uint64_t live_rows() const { return rows - deleted_rows; }
};

[[nodiscard]] std::string index_path_of(std::string_view path);

/// A Parquet file or an index, as it should be on disk.
struct StoredFile {
  /// Relative to the home.
  std::string path;
  Checksum checksum;
  FileId file = 0;

  /// Fails with Errc::corrupt, saying how `found` differs.
  [[nodiscard]] Status check(const Checksum& found) const;
};

[[nodiscard]] std::vector<StoredFile> stored_files(std::span<const FileRecord> files);

/// The file, its index and their folder must have been synced.
[[nodiscard]] Result<FileId> add_file(Transaction& transaction, CommitId commit,
                                      const FileRecord& file);
/// Earlier snapshots keep it. Fails with Errc::conflict if it has been removed already.
[[nodiscard]] Status remove_file(Transaction& transaction, CommitId commit, FileId file);

/// Records a file that no snapshot contains until it is released.
[[nodiscard]] Result<FileId> add_held_file(Transaction& transaction, LoadId load,
                                           const FileRecord& file);
[[nodiscard]] Result<std::vector<FileRecord>> held_files(Catalog& catalog, LoadId load);
/// Adds a load's held files to their table. They keep their ids.
[[nodiscard]] Status release_held_files(Transaction& transaction, CommitId commit, LoadId load);

[[nodiscard]] Result<FileRecord> get_file(Catalog& catalog, FileId file);
/// Those that have been added and not removed. By id.
[[nodiscard]] Result<std::vector<FileRecord>> present_files(Catalog& catalog, TableId table);
/// Those of a table that a commit after `after`, and not after `until`, removed. By id.
[[nodiscard]] Result<std::vector<FileRecord>> removed_files(Catalog& catalog, TableId table,
                                                            CommitId after, CommitId until);
/// A table's files whose deletes a commit after `after` has changed. Ascending.
[[nodiscard]] Result<std::vector<FileId>> files_with_deletes_after(Catalog& catalog, TableId table,
                                                                   CommitId after);
/// Every file of a table that the catalog names: present, removed and held. By id.
[[nodiscard]] Result<std::vector<FileRecord>> all_files(Catalog& catalog, TableId table);
/// The same for the whole home, dropped tables included.
[[nodiscard]] Result<std::vector<FileRecord>> all_files(Catalog& catalog);

/// Takes the rows at `dropped` out of every snapshot. `replacement` holds the others, or is null if
/// there are none. Under a new id, it takes over the place in history and the deletes of `old`,
/// which may be present, removed or held, and becomes garbage.
[[nodiscard]] Status redact_file(Transaction& transaction, FileId old,
                                 const FileRecord* replacement, const PositionSet& dropped);

/// Stops naming a removed or held file, which makes it garbage, and drops its deletes.
[[nodiscard]] Status forget_file(Transaction& transaction, FileId file);

}  // namespace headgate
