#pragma once

#include <cstddef>
#include <functional>
#include <optional>
#include <span>
#include <vector>

#include "base/result.h"
#include "catalog/files.h"
#include "catalog/home.h"
#include "catalog/position_set.h"
#include "catalog/tables.h"
#include "value/batch.h"

namespace headgate {

struct ReadOptions {
  /// Indexes into the batch's columns, lineage included. The others are left null.
  std::optional<std::vector<std::size_t>> columns;
  /// Only these rows, if set.
  const PositionSet* only = nullptr;
  /// Not these rows, if set: pass the deleted positions to read the live rows.
  const PositionSet* except = nullptr;
};

/// Takes some rows, never none, and the position of each. It may change the batch, whose texts
/// last only until it returns.
using RowSink = std::function<Status(Batch& rows, std::span<const Position> positions)>;

/// Reads a file in order, in batches laid out as row_types() of `table`'s contract, or as
/// reject_types(). Columns are matched by field id, so the file may be of any contract version; a
/// column that it lacks is null. Damage that is noticed is Errc::corrupt and names the file, but
/// only the checksum proves that there is none. Thread-safe; does not use the catalog.
[[nodiscard]] Status read_rows(const Home& home, const Table& table, const FileRecord& file,
                               const ReadOptions& options, const RowSink& sink);

}  // namespace headgate
