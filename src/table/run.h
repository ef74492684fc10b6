#pragma once

#include <cstdint>

#include "base/clock.h"
#include "catalog/ids.h"
#include "catalog/position_set.h"

namespace headgate {

/// Adjacent rows of a file with the same `_load`, `_time` and `_replay`.
struct Run {
  LoadId load = 0;
  Micros time = 0;
  /// 0 for none.
  LoadId replay = 0;
  Position begin = 0;
  Position end = 0;

  /// The ledger entry that counts these rows.
  [[nodiscard]] LoadId landed_by() const { return replay != 0 ? replay : load; }
  [[nodiscard]] std::uint64_t rows() const { return end - begin; }
  bool operator==(const Run&) const = default;
};

}  // namespace headgate
