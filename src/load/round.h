#pragma once

#include <cstddef>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "base/result.h"
#include "load/landing.h"
#include "load/staging.h"

namespace headgate {

/// One try at taking some arrivals from their source to one transaction.
class Round {
 public:
  explicit Round(const Stager& stager) : stager_(stager), files_(stager.home) {}

  /// Commits the first of `arrivals`: a large one alone, at most `group_size_max` small ones
  /// together, or all of a replace. Returns an outcome for each that it took. Fails with
  /// Errc::conflict if the table or the ledger has changed in a way that could change them,
  /// and with Errc::bad_input if they must be tried one at a time.
  [[nodiscard]] Result<std::vector<LoadOutcome>> run(std::span<const Arrival> arrivals,
                                                     std::size_t group_size_max);

  /// Whether a new Round can read the same arrivals: not so once a stream has been read.
  [[nodiscard]] bool can_repeat() const { return can_repeat_; }

 private:
  [[nodiscard]] Staged open(const Arrival& arrival) const;
  [[nodiscard]] Result<bool> must_come_first(const Arrival& arrival) const;
  [[nodiscard]] Status stage_group(std::span<const Arrival> arrivals, std::size_t size_max);
  [[nodiscard]] Status number(std::span<Staged> group) const;
  void judge_replace();
  void fail_all(std::span<LoadRecord* const> loads, std::string_view reason);
  [[nodiscard]] Status check_verdicts_stand() const;
  /// Nothing if the loads may not land; they have then failed.
  [[nodiscard]] Result<std::optional<Landing>> elect(const Landing::Cargo& cargo);
  [[nodiscard]] Status commit();

  const Stager& stager_;
  std::vector<Staged> staged_;
  /// Of the arrivals that are to land; for a replace, of all.
  NewFiles files_;
  /// Of the arrivals that have been taken, and have one.
  std::set<std::pair<std::string, std::string>> paths_;
  bool can_repeat_ = true;
};

}  // namespace headgate
