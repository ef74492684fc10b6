#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "follow/view/folding.h"
#include "follow/view/tallies.h"
#include "value/batch.h"

namespace headgate {

/// One row of a grouped query. Its texts are views.
struct GroupRow {
  /// As in a Batch. Of the last three, the column's type picks the one that is not zero.
  struct Value {
    bool is_null = true;
    Int128 whole = 0;
    double real = 0;
    std::string_view text;

    auto operator<=>(const Value&) const = default;
  };

  [[nodiscard]] static GroupRow of(const Batch& rows, std::size_t row, std::size_t columns);
  /// Its other columns are null.
  void append_to(Batch& rows) const;

  /// Empty if the query does not give the group.
  std::vector<Value> values;
  /// One for each average; empty if they are not known.
  std::vector<SumAndCount> tallies;
};

/// One group's row in a view, and in the query over only the rows that came, or went.
struct GroupChange {
  /// Its row now. Nothing if only its other rows can tell, as when its least value has gone.
  /// `scales` are those of the averaged values.
  [[nodiscard]] std::optional<GroupRow> result(std::span<const Fold> folds,
                                               std::span<const int> scales) const;

  GroupRow stored;
  GroupRow gained;
  GroupRow lost;
};

}  // namespace headgate
