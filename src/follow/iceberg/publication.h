#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "base/clock.h"
#include "base/result.h"
#include "catalog/ids.h"

// A commit's number serves as its snapshot's id and sequence number. Names are those of files in
// the table's metadata folder.

namespace headgate::iceberg {

/// A data file, or one file of positions deleted from it.
struct Entry {
  FileId file = 0;
  /// The snapshot that added it.
  CommitId added = 0;
  std::uint64_t rows = 0;
  std::uint64_t bytes = 0;
  /// Empty for the data file itself.
  std::string deletes;
};

struct Manifest {
  std::string name;
  std::uint64_t bytes = 0;
  bool is_partitioned = false;
  bool is_of_deletes = false;
  CommitId added = 0;
  /// Its live entries, and counts of those that it marks as removed.
  std::vector<Entry> entries;
  std::uint64_t files_removed = 0;
  std::uint64_t rows_removed = 0;
};

struct PublishedSnapshot {
  CommitId id = 0;
  Micros time = 0;
  int contract_version = 0;
  std::string manifest_list;
  /// A JSON object.
  std::string summary;
};

/// One that only snapshots before `since` use.
struct RetiredFile {
  std::string name;
  CommitId since = 0;
};

/// What has been published of one table. The catalog keeps it, so no Iceberg file is ever read.
struct Publication {
  std::string uuid;
  std::string location;
  /// As Partitioner::name() gives it.
  std::string partitioning;
  /// The N of `vN.metadata.json`, and the oldest such file that may stay.
  std::int64_t version = 0;
  std::int64_t first_version = 0;
  int contract_version = 0;
  Micros updated = 0;
  /// Oldest first.
  std::vector<PublishedSnapshot> snapshots;
  /// Those of the last snapshot, oldest first.
  std::vector<Manifest> manifests;
  std::vector<RetiredFile> retired;
};

/// Its key among the states of the table's metadata_owner().
inline constexpr std::string_view publication_key = "publication";

[[nodiscard]] std::string to_text(Publication publication);
[[nodiscard]] Result<Publication> publication_from(std::string_view text);

}  // namespace headgate::iceberg
