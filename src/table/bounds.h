#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"
#include "catalog/ids.h"

namespace headgate {

/// The least and greatest value of a column in a file, as Parquet's statistics encode them.
struct ColumnBounds {
  FieldId field = 0;
  std::string min;
  std::string max;

  bool operator==(const ColumnBounds&) const = default;
};

/// For FileRecord::bounds. Columns of JSON, long text or nothing but nulls have no bounds.
[[nodiscard]] std::string format_bounds(const std::vector<ColumnBounds>& bounds);
/// Fails with Errc::corrupt.
[[nodiscard]] Result<std::vector<ColumnBounds>> parse_bounds(std::string_view text);

}  // namespace headgate
