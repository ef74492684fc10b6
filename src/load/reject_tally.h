#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include "load/outcome.h"
#include "value/batch.h"

namespace headgate {

/// One row of a batch laid out as reject_types(), without its file or record.
[[nodiscard]] Reject reject_at(const Batch& rejects, std::size_t row);

/// Counts rejects by column and rule, and keeps the first few of each, in whatever order they come.
class RejectTally {
 public:
  /// Laid out as reject_types(), with the lineage filled in.
  void add(const Batch& rejects);
  void add(const Reject& reject);
  void add(const RejectTally& other);

  [[nodiscard]] std::uint64_t count() const;
  /// The largest first.
  [[nodiscard]] std::vector<RejectGroup> groups() const;

 private:
  RejectGroup& group_for(std::string_view column, std::string_view rule);

  std::map<std::pair<std::string, std::string>, RejectGroup> groups_;
};

}  // namespace headgate
