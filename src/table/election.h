#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <vector>

#include "base/result.h"
#include "catalog/files.h"
#include "catalog/home.h"
#include "catalog/ledger.h"
#include "catalog/position_set.h"
#include "table/run.h"

// Among a key's eligible versions, rows and tombstones alike, the greatest by (standing, orderBy,
// time, load, ordinal) is live. Elections change nothing, and read only indexes and, for a view,
// which rows are withdrawn. They pass over rejects files. In a table without a key, every eligible
// row is live.

namespace headgate {

struct ElectionRule {
  Eligibility eligibility;
  /// Rows whose `_load` or `_replay` is one of these are not eligible either. Ascending.
  std::vector<LoadId> excluded;
  /// Nor are a view's withdrawn rows: these, and those that the catalog has now or as of a commit.
  std::map<FileId, PositionSet> withdrawn;
  std::optional<CommitId> as_of;
  /// Without it, no row that a view's refresh made is eligible.
  bool admits_refreshed = true;

  [[nodiscard]] bool admits(const Run& run) const;
};

enum class LossReason : std::uint8_t {
  standing,    ///< The loser is a seed row, or the winner is a refresh's.
  order_by,    ///< The winner has a greater `orderBy` value.
  time,        ///< The winner's file has a later time.
  load,        ///< Their times are equal, and the winner's load came later.
  ordinal,     ///< The winner stands later in the same file.
  floor,       ///< It comes before the table's floor; `to` is the floor's load.
  ineligible,  ///< Its load is replaced or excluded; `to` is 0.
};

/// Arriving rows that lost to one load for one reason.
struct Loss {
  LoadId to = 0;
  LossReason reason = LossReason::order_by;
  std::uint64_t rows = 0;

  bool operator==(const Loss&) const = default;
};

/// What became of one load's arriving rows and tombstones, as if the loads had come one by one.
struct Tally {
  std::uint64_t loaded = 0;
  std::uint64_t superseded = 0;
  /// They add up to `superseded`. The largest comes first.
  std::vector<Loss> losses;
  /// Live rows, not tombstones, that its winners beat.
  std::uint64_t displaced = 0;
};

/// One file's new deletes, by the load that beat them; 0 for rows that are not eligible.
using DeletesByCause = std::map<LoadId, PositionSet>;

/// Here a row's load is Run::landed_by().
struct Election {
  /// One for each of the files given, in their order.
  std::vector<DeletesByCause> arriving;
  std::vector<DeletesByCause> stored;
  /// Has every load with an arriving row or tombstone.
  std::map<LoadId, Tally> tallies;
};

/// Elects among the arriving files' keys, at a cost in proportion to them. The deletes of the
/// `stored` files, which may be a whole snapshot's, must be those that `rule` gives.
[[nodiscard]] Result<Election> elect_arrivals(const Home& home,
                                              std::span<const FileRecord> arriving,
                                              std::span<const FileRecord> stored,
                                              const ElectionRule& rule, std::size_t workers);

/// For each file, all the positions that should be deleted. Nothing for a rejects file.
[[nodiscard]] Result<std::vector<PositionSet>> elect_all(const Home& home,
                                                         std::span<const FileRecord> files,
                                                         const ElectionRule& rule,
                                                         std::size_t workers);

/// For each of `files`, the eligible rows that an eligible version in `files` or `others` beats.
[[nodiscard]] Result<std::vector<PositionSet>> find_beaten(const Home& home,
                                                           std::span<const FileRecord> files,
                                                           std::span<const FileRecord> others,
                                                           const ElectionRule& rule,
                                                           std::size_t workers);

}  // namespace headgate
