#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "base/result.h"
#include "catalog/ledger.h"

namespace headgate {

/// A record that did not load, and why.
struct Reject {
  LoadId load = 0;
  std::string file;
  std::int64_t line = 0;
  std::int64_t ordinal = 0;
  /// Empty if no single column is at fault.
  std::string column;
  std::string rule;
  std::string message;
  /// The original bytes, which need not be UTF-8. Left empty in a RejectGroup's examples.
  std::string record;
};

/// The rejects that break one rule in one column.
struct RejectGroup {
  std::string column;
  std::string rule;
  std::uint64_t count = 0;
  /// The first few, in file order.
  std::vector<Reject> examples;
};

/// What became of one arrival or replay.
struct LoadOutcome {
  /// Its ledger entry. The counts are zero while it is held, and if it could not be read.
  LoadRecord record;
  /// The largest first. A held load has them too.
  std::vector<RejectGroup> reject_groups;

  /// The examples of all groups in file order, at most `count`.
  [[nodiscard]] std::vector<Reject> first_rejects(std::size_t count) const;
};

/// Told of each outcome once it is committed, in order, on the calling thread.
using OutcomeSink = std::function<void(const LoadOutcome&)>;

}  // namespace headgate
