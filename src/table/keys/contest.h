#pragma once

#include <compare>
#include <cstddef>
#include <map>
#include <span>
#include <vector>

#include "base/result.h"
#include "table/election.h"
#include "table/keys/mapped_index.h"

namespace headgate {

/// Who lost to whom, each as Run::landed_by(), and why.
struct Verdict {
  LoadId loser = 0;
  LoadId winner = 0;
  LossReason reason = LossReason::order_by;
  /// The loser was live until the winner came. Then only the winner is named.
  bool was_live = false;

  auto operator<=>(const Verdict&) const = default;
};

/// One file's beaten rows.
struct Beaten {
  DeletesByCause by_winner;
  std::map<Verdict, std::uint64_t> counts;
};

/// Compares the eligible versions of every key that one of the first `lead_count` indexes has, and
/// says for each index which rows were beaten. Of a key's versions in the other indexes only the
/// greatest takes part, since the rest have lost before. The leading loads come one after another.
/// `withdrawn` has a set for each index.
[[nodiscard]] Result<std::vector<Beaten>> hold_contest(std::span<const MappedIndex> indexes,
                                                       std::size_t lead_count,
                                                       const ElectionRule& rule,
                                                       std::span<const PositionSet> withdrawn,
                                                       std::size_t workers);

}  // namespace headgate
