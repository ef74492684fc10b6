#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "value/json.h"

namespace headgate {

/// What a column of a grouped query is. `count_rows` is a `count(*)` with no FILTER.
enum class Fold : std::uint8_t { group, count_rows, count, sum, min, max, avg };

/// How a grouped query's result follows from its results over the rows that came and went.
struct Folding {
  /// One for each column of the result.
  std::vector<Fold> columns;
  /// For each average, the text that follows its name: the argument in brackets, and any FILTER.
  std::vector<std::string> averaged;
  /// GROUP BY has these names. It holds only if each means the result's column, and no table's.
  std::set<std::string> aliases;
};

/// For a grouped SELECT, and its tree as Session::parse_tree() gives it. `group_columns` are the
/// places of its columns that have no aggregate.
[[nodiscard]] std::optional<Folding> find_folding(std::string_view sql, const JsonNode& select,
                                                  const std::set<std::size_t>& group_columns);

}  // namespace headgate
