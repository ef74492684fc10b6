#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"
#include "catalog/catalog.h"
#include "catalog/table_name.h"
#include "query/session.h"
#include "value/numbers.h"

// An average cannot be brought up to date from itself. So the catalog keeps the sum and the count
// behind it, where the view's readers do not see them. A group that lacks them is read again.

namespace headgate {

struct SumAndCount {
  Int128 sum = 0;
  Int128 count = 0;
};

/// A view's query, with the sum and the count of each average after its own columns.
struct TalliedQuery {
  std::string sql;
  /// Of each sum.
  std::vector<int> scales;
  std::vector<std::size_t> group_columns;
};

/// What a refresh has learned of a view's tallies.
struct Tallies {
  struct Group {
    std::string name;
    /// One for each average; empty if they are not known, or the group has gone.
    std::vector<SumAndCount> tallies;
  };

  /// Empty if there are none.
  [[nodiscard]] static Result<std::vector<SumAndCount>> find(Catalog& catalog,
                                                             const TableName& view,
                                                             const std::string& group);

  /// Runs `sql`, which has the columns of `query`. The writer gets the view's own, and each row
  /// joins `groups` while there is room.
  [[nodiscard]] Status run(Session& session, const TalliedQuery& query, std::string_view sql,
                           ResultWriter& writer);
  [[nodiscard]] Status store(Transaction& transaction, const TableName& view) const;

  std::vector<Group> groups;
  /// Those of other groups may be out of date too.
  bool drops_others = false;
};

}  // namespace headgate
