#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "base/result.h"
#include "load/landing.h"
#include "load/new_files.h"
#include "load/staging.h"

namespace headgate {

/// One try at taking some of a table's arrivals from their source to one transaction: stage them,
/// then commit_rounds(). Either step fails with Errc::conflict if the table or the ledger has
/// changed in a way that could change an outcome, and with Errc::bad_input if the arrivals must be
/// tried one at a time.
class Round {
 public:
  /// A group's files are all open at once, and many systems allow a process 1,024.
  static constexpr std::size_t group_size_max = 512;
  /// Each conflict means that another writer got on, so only a fault can use these up.
  static constexpr int tries_max = 100;

  [[nodiscard]] static Result<std::unique_ptr<Round>> begin(const Home& home, TableId table,
                                                            const LoadOptions& options);
  Round(const Home& home, Pin pin, Table table, LoadOptions options);

  /// Takes the first group of `arrivals`: a large one alone, or at most `size_max` small ones.
  /// Unless that is 1, further groups of a command's files follow into the same table files.
  [[nodiscard]] Status stage_some(std::span<const Arrival> arrivals, std::size_t size_max);
  [[nodiscard]] Status stage_all(std::span<const Arrival> arrivals);

  /// The first that is held or has failed; null if there is none.
  [[nodiscard]] const LoadRecord* find_stopped(bool may_reject_all) const;
  /// Fails all that are held or would land, on account of `stopped`.
  void abandon(const LoadRecord& stopped);

  /// One for each arrival that was taken.
  [[nodiscard]] std::vector<LoadOutcome> take_outcomes();
  /// Whether a new Round can read the same arrivals: not so once a stream has been read.
  [[nodiscard]] bool can_repeat() const { return can_repeat_; }

 private:
  friend Status commit_rounds(const Home& home, std::span<const std::unique_ptr<Round>> rounds);

  [[nodiscard]] Result<Staged> open(const Arrival& arrival) const;
  [[nodiscard]] Result<bool> must_come_first(const Arrival& arrival) const;
  [[nodiscard]] bool may_share_files(const Arrival& next) const;
  [[nodiscard]] Status stage_group(std::span<const Arrival> arrivals, std::size_t size_max);
  [[nodiscard]] Status close_files();
  [[nodiscard]] Status work_on(std::uint64_t bytes, const std::function<Status()>& work) const;
  [[nodiscard]] Status number(std::span<Staged> group) const;
  void judge_replace();
  void fail_all(std::span<LoadRecord* const> loads, std::string_view reason);

  [[nodiscard]] Status sort_out();
  [[nodiscard]] Status check_verdicts_stand() const;
  /// If the loads may not land they fail, or with `is_alone` false, this does.
  [[nodiscard]] Status elect(bool is_alone);
  [[nodiscard]] Status record(Transaction& transaction, std::optional<CommitId>& commit);

  Pin pin_;
  Table table_;
  ErasedKeys erased_;
  LoadOptions options_;
  LoadWriters writers_;
  /// The size of the input that has gone to their open files.
  std::uint64_t open_bytes_ = 0;
  Stager stager_;

  std::vector<Staged> staged_;
  /// Of the arrivals that are to land; for a replace, of all.
  NewFiles files_;
  /// Of the arrivals that have been taken, and have one.
  std::set<std::pair<std::string, std::string>> paths_;
  /// The source's last file before these, if resends are to be held.
  std::optional<LoadRecord> preceding_;
  bool takes_all_ = false;
  bool can_repeat_ = true;

  Landing::Cargo cargo_;
  std::vector<std::pair<LoadId, FileRecord>> held_files_;
  std::optional<Landing> landing_;
};

/// Commits staged rounds of different tables in one transaction.
[[nodiscard]] Status commit_rounds(const Home& home,
                                   std::span<const std::unique_ptr<Round>> rounds);

}  // namespace headgate
