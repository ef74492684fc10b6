#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/hash.h"
#include "catalog/pins.h"
#include "decode/decoded.h"
#include "follow/view/scope.h"
#include "follow/view/view.h"
#include "load/erased_keys.h"
#include "load/reject_tally.h"
#include "query/result_writer.h"
#include "table/changes.h"
#include "table/table_writer.h"

namespace headgate {

/// Makes the rows and rejects that refreshes have put in a view equal to a query's result, by
/// writing only those that are new and withdrawing only those that have gone.
class Revision {
 public:
  /// All three must outlive it.
  Revision(const Home& home, const Table& table, const Pin& pin, std::size_t workers);

  [[nodiscard]] const Table& table() const { return table_; }

  /// Reads what the view has now: all of it, or what is in `scope`. Call it once, first.
  [[nodiscard]] Status read_stored(const GroupScope* scope);
  /// The rows that it read. Nothing if they may not be all that the query last gave there.
  [[nodiscard]] std::optional<std::vector<FileRows>> stored_rows() const;
  /// Holds the rows that `query` writes to the contract, and compares them.
  [[nodiscard]] Status read_result(const std::function<Status(ResultWriter&)>& query);
  /// Compares some rows of the result that have met the contract. It changes them.
  [[nodiscard]] Status take(Decoded& decoded);

  /// Commits the difference as one load, together with what `on_commit` does, and fills in the
  /// counts of `refresh`. With no difference there is no load. Fails with Errc::conflict if the
  /// table's files or contract have changed, and with Errc::refused if two rows have one key.
  [[nodiscard]] Result<std::optional<LoadOutcome>> commit(
      Refresh& refresh, const std::function<Status(Transaction&)>& on_commit);

 private:
  struct Stored {
    Digest digest;
    FileId file = 0;
    Position position = 0;
    /// On the first of those with one digest: how many of them the result has too.
    std::uint32_t matches = 0;
  };
  using Positions = std::map<FileId, PositionSet>;

  [[nodiscard]] Status read_file(const FileRecord& file, CommitId commit, const GroupScope* scope);
  [[nodiscard]] Status take_lines(std::string lines);
  [[nodiscard]] Status keep_new(Batch& records, FileKind kind);
  [[nodiscard]] Digest digest_of(const Batch& records, FileKind kind, std::size_t row);
  [[nodiscard]] Status reserve_load();
  void find_unmatched(Positions& rows, Positions& rejects) const;

  const Home& home_;
  const Table& table_;
  const Pin& pin_;
  std::size_t workers_;
  std::optional<ErasedKeys> erased_;
  /// By digest.
  std::vector<Stored> stored_;
  std::map<FileId, FileRecord> files_;
  TableWriter writer_;
  RejectTally rejects_;
  LoadRecord load_;
  std::string bytes_;
};

}  // namespace headgate
