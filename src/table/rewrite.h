#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <vector>

#include "base/result.h"
#include "catalog/catalog.h"
#include "catalog/files.h"
#include "catalog/home.h"
#include "catalog/ledger_rolls.h"
#include "catalog/pins.h"
#include "catalog/position_set.h"
#include "catalog/tables.h"
#include "value/batch.h"

namespace headgate {

/// Comes before a file's rows are copied, so that damage cannot pass into one with a fresh
/// checksum.
[[nodiscard]] Status check_whole(const Home& home, const FileRecord& file);

/// Adds the records at `positions` to the counts of the loads that landed them.
[[nodiscard]] Status note_dropped(const Home& home, const FileRecord& file,
                                  const PositionSet& positions, DroppedCounts& counts);

/// A present or held file to be rewritten.
struct RewriteInput {
  FileRecord file;
  /// Rows to leave out.
  PositionSet dropped;
};

/// May change a batch's values, but not its size, keys, order values or lineage other than
/// `_extra`. Called on any worker's thread.
using RowEdit = std::function<Status(const FileRecord& file, Batch& rows)>;

/// New files that hold the rows of old ones, with their lineage, under the table's contract.
/// Files of one kind, partition and holder are merged: the live rows go to one file and the
/// deleted to another, which readers skip.
class Rewrite {
 public:
  /// Writes and syncs the new files and their folder. Needs no lock, but reads the catalog; `pin`
  /// must be older than the inputs' records. An input that fails its checksum is Errc::corrupt.
  /// `edit` may be empty. A merge takes no more files once it has `merge_bytes` of them.
  [[nodiscard]] static Result<Rewrite> prepare(const Home& home, const Table& table, const Pin& pin,
                                               std::vector<RewriteInput> inputs,
                                               const RowEdit& edit, std::size_t workers,
                                               std::uint64_t merge_bytes = 4 << 20);
  Rewrite(Rewrite&& other) noexcept;
  Rewrite& operator=(Rewrite&& other) noexcept;
  /// Removes the new files, unless apply() has succeeded.
  ~Rewrite();

  /// Under the table's lock: swaps the files, carries over the deletes now in force with their
  /// causes, and counts the dropped rows in the ledger. Fails with Errc::conflict if an input has
  /// gone. The caller confirms the pin. Returns the new files, with their ids.
  [[nodiscard]] Result<std::vector<FileRecord>> apply(Transaction& transaction, CommitId commit);

 private:
  struct State;
  explicit Rewrite(std::unique_ptr<State> state);

  std::unique_ptr<State> state_;
};

}  // namespace headgate
