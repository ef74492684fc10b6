#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>

#include "base/clock.h"
#include "base/result.h"
#include "catalog/home.h"
#include "catalog/ids.h"

namespace headgate {

/// How long a pin can outlive a process that died. It ends sooner if garbage collection finds that
/// no living process has any.
inline constexpr Micros pin_lifetime = micros_in_day;

/// Keeps garbage collection from what a reader or writer needs: the files of every snapshot from
/// commit() on, and the new files that it has named. Taking and releasing one are unsynced
/// transactions, so neither may happen inside another. The Home must outlive it.
class Pin {
 public:
  /// Pins one table or all, from `as_of` or else the last commit. Take it before the snapshot.
  /// If the pin cannot be stored, as on a full or read-only disk, a reader goes on without its
  /// protection, and a writer hears of it from confirm().
  [[nodiscard]] static Result<Pin> take(const Home& home, std::optional<TableId> table,
                                        std::optional<CommitId> as_of = {});
  Pin(Pin&& other) noexcept;
  Pin& operator=(Pin&&) = delete;
  ~Pin();

  [[nodiscard]] CommitId commit() const { return commit_; }

  /// A path, relative to the home and in table_folder(), that no file has had. It ends in
  /// `.parquet`. The pin also covers any path that begins with it. Thread-safe.
  [[nodiscard]] std::string new_file_path(TableId table) const;

  /// Call it in the transaction that names the new files. Fails with Errc::conflict if they may
  /// have been collected, and otherwise renews the pin.
  [[nodiscard]] Status confirm(Transaction& transaction) const;

 private:
  friend Status break_pins(Transaction& transaction, TableId table, const Pin* spared);

  explicit Pin(const Home& home);
  [[nodiscard]] Status store(const Home& home, std::optional<TableId> table,
                             std::optional<CommitId> as_of);

  Catalog* catalog_;
  Clock* clock_;
  /// 0 if it is not stored, and then `stored_` says why.
  std::int64_t id_ = 0;
  Status stored_;
  CommitId commit_ = 0;
  std::unique_ptr<FileLock> attendance_;
};

/// Ends the pins that cover a table. Their writers will fail to commit, and their readers may.
/// `spared` stays.
[[nodiscard]] Status break_pins(Transaction& transaction, TableId table, const Pin* spared);

struct Collected {
  std::uint64_t files = 0;
};

/// Forgets a table's files that were removed at or before both its history_start() and every
/// pin's commit, then deletes whatever in its folder the catalog does not name and no pin covers.
/// A dropped table has no history. Needs no lock, and is safe to repeat. Not in a transaction.
[[nodiscard]] Result<Collected> collect_garbage(const Home& home, TableId table);
/// The same for every dropped table, whose files a reader may have kept when it was dropped.
[[nodiscard]] Status collect_dropped_tables(const Home& home);

}  // namespace headgate
