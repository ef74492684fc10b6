#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "base/result.h"
#include "catalog/commits.h"
#include "catalog/home.h"
#include "catalog/position_set.h"
#include "follow/iceberg/manifests.h"

namespace headgate::iceberg {

/// Errc::conflict, for a draft that another process has come before.
[[nodiscard]] std::unexpected<Error> overtaken();

/// The next version of a publication. It writes files that nothing names until it is stored.
class Draft {
 public:
  Draft(const Home& home, const Table& table, Publication& publication);
  Draft(Draft&&) = delete;
  /// Removes its files unless they are kept: they may quote rows that have since been erased.
  ~Draft();
  void keep() { written_.clear(); }

  /// Adds a snapshot, unless the live rows are where they were at `from`. `is_rewrite` says that
  /// only compaction lies between the two.
  [[nodiscard]] Status add_snapshot(std::optional<CommitId> from, const Commit& to,
                                    bool is_rewrite);

  /// Stores the positions of the delete files that have come, and drops those that have gone.
  [[nodiscard]] Status store_positions(Transaction& transaction) const;

 private:
  using Files = std::map<FileId, FileRecord>;

  struct Difference {
    std::vector<Entry> added;
    std::vector<Entry> removed;
  };

  [[nodiscard]] Result<Difference> compare(const Files& live, std::optional<CommitId> from,
                                           CommitId to);
  [[nodiscard]] Status follow_deletes(const FileRecord& file, const std::vector<Entry>& published,
                                      CommitId commit, Difference& difference);
  [[nodiscard]] Result<PositionSet> positions_in(const Entry& entry) const;
  [[nodiscard]] Result<Entry> write_deletes(const FileRecord& file, const PositionSet& positions,
                                            CommitId commit);
  [[nodiscard]] Status write_manifest(Manifest kind, const Difference& difference,
                                      const Files& files);
  [[nodiscard]] std::string summary(const Difference& difference, bool is_rewrite) const;
  [[nodiscard]] std::string new_name(std::string_view ending);

  const Home& home_;
  const Table& table_;
  Publication& publication_;
  Partitioner partitioner_;
  Addresses addresses_;
  std::vector<std::string> written_;
  /// By delete file; nothing for one that has gone.
  std::map<std::string, std::optional<PositionSet>> positions_;
};

}  // namespace headgate::iceberg
