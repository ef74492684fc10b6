#pragma once

#include <compare>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/clock.h"
#include "base/hash.h"
#include "base/result.h"
#include "catalog/catalog.h"
#include "catalog/ids.h"

namespace headgate {

enum class LoadStatus : std::uint8_t {
  queued,
  loaded,
  partial,
  failed,
  held,
  duplicate,
  ignored,
  undone
};

[[nodiscard]] std::string_view name_of(LoadStatus status);
[[nodiscard]] std::optional<LoadStatus> load_status_named(std::string_view name);
/// Whether the load's rows have landed and have not been taken back.
[[nodiscard]] constexpr bool has_landed(LoadStatus status) {
  return status == LoadStatus::loaded || status == LoadStatus::partial;
}

/// Rows whose (time, load) is less than this are not eligible.
struct Floor {
  Micros time = 0;
  LoadId load = 0;

  auto operator<=>(const Floor&) const = default;
};

/// One entry of the ledger.
struct LoadRecord {
  LoadId id = 0;
  TableId table = 0;
  /// The table's full name. Filled in on reading.
  std::string table_name;
  /// Empty for the command line.
  std::string source;
  /// Canonical within the source. Empty for what is never a duplicate, such as standard input.
  std::string path;
  /// The name to show: the file as it was given.
  std::string file;
  std::optional<Digest> hash;
  std::uint64_t bytes = 0;
  /// Its rows' place in the order.
  Micros time = 0;
  Micros arrived = 0;
  LoadStatus status = LoadStatus::queued;

  std::uint64_t read = 0;
  std::uint64_t loaded = 0;
  std::uint64_t rejected = 0;
  std::uint64_t superseded = 0;
  /// How many of the rows and tombstones that it wrote (`loaded` + `superseded`), and of its
  /// rejects, are in no present file any more, through compaction or erasure. A row is counted
  /// under its `_replay` if it has one, and otherwise under its `_load`.
  std::uint64_t rows_dropped = 0;
  std::uint64_t rejects_dropped = 0;

  std::string message;
  /// JSON: how the file was written, so that its rejects can be read again.
  std::string layout;
  int contract_version = 0;
  /// The commit in which it landed, even with no rows, and the one that undid it.
  std::optional<CommitId> commit;
  std::optional<CommitId> undone_by;

  /// Set on each file of a `--replace`: the floor that it gives the table while it stands.
  std::optional<Floor> floor;
  /// `onChangedFile: replace`: it stands in for every earlier load of the same file.
  bool replaces_file = false;
  bool is_replay = false;
  /// The application that sent it; empty for a source or a local command.
  std::string sender;
};

/// Load `first + i` arrived at `time + i`.
struct Reservation {
  LoadId first = 0;
  Micros time = 0;
};

/// Takes `count` load numbers and arrival times, all greater than any taken before, whatever the
/// clock says. An unsynced transaction of its own. A number that is never recorded leaves a gap.
[[nodiscard]] Result<Reservation> reserve_loads(Catalog& catalog, std::size_t count, Micros now);

/// Adds the entry, or overwrites the one with its id.
[[nodiscard]] Status put_load(Transaction& transaction, const LoadRecord& load);

/// Fails with Errc::not_found.
[[nodiscard]] Result<LoadRecord> get_load(Catalog& catalog, LoadId load);

struct LoadFilter {
  std::optional<TableId> table;
  std::optional<LoadStatus> status;
  /// Only the newest so many.
  std::optional<std::size_t> last;
  /// Only those with a lower number, for paging.
  std::optional<LoadId> before;
  std::optional<std::string> source;
  /// Only those whose file's name holds this text, in either case of its ASCII letters.
  std::string file;
};
/// Oldest first.
[[nodiscard]] Result<std::vector<LoadRecord>> list_loads(Catalog& catalog,
                                                         const LoadFilter& filter = {});

/// A file, as the ledger knows it.
struct FileIdentity {
  TableId table = 0;
  std::string_view source;
  std::string_view path;
};

/// The version of a file that last landed and has not been undone.
[[nodiscard]] Result<std::optional<LoadRecord>> last_landed(Catalog& catalog,
                                                            const FileIdentity& file);
/// The newest attempt at a file that has this status.
[[nodiscard]] Result<std::optional<LoadRecord>> last_with_status(Catalog& catalog,
                                                                 const FileIdentity& file,
                                                                 LoadStatus status);
/// The ledger's entries for one file, oldest first, at a cost that does not grow with the others.
[[nodiscard]] Result<std::vector<LoadRecord>> list_attempts(Catalog& catalog,
                                                            const FileIdentity& file,
                                                            std::optional<LoadStatus> status = {});
/// The file of any name that last landed from a source, to tell a resend.
[[nodiscard]] Result<std::optional<LoadRecord>> last_landed_from(Catalog& catalog, TableId table,
                                                                 std::string_view source);

/// Which of a table's rows may win an election. It follows from the loads that have landed.
struct Eligibility {
  /// The greatest that a load gives.
  std::optional<Floor> floor;
  /// Loads of a file that a later load with `replaces_file` stands in for. Ascending.
  std::vector<LoadId> replaced;

  /// Takes a row's `_time` and `_load`.
  [[nodiscard]] bool admits(Micros time, LoadId load) const;
};

[[nodiscard]] Result<Eligibility> read_eligibility(Catalog& catalog, TableId table);

}  // namespace headgate
