#pragma once

#include <vector>

#include "base/result.h"
#include "catalog/files.h"
#include "catalog/home.h"
#include "catalog/tables.h"
#include "table/run.h"

namespace headgate {

/// A file's runs, in order, from its index. Files of every kind have one.
[[nodiscard]] Result<std::vector<Run>> read_runs(const Home& home, const FileRecord& file);

/// Writes a lost or damaged index again from its Parquet file, durably. The same rows always give
/// the same bytes, so the catalog does not change; if they do not, it fails with Errc::corrupt.
/// Not in a transaction.
[[nodiscard]] Status rebuild_index(const Home& home, const Table& table, const FileRecord& file);

}  // namespace headgate
