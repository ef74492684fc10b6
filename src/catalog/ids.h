#pragma once

#include <cstdint>

namespace headgate {

/// Each counts from 1 across the home, and is never used twice.
using TableId = std::int64_t;
using CommitId = std::int64_t;
using FileId = std::int64_t;
using LoadId = std::int64_t;

/// Names a column in Parquet files, whatever it is called. Never used twice in a table.
using FieldId = std::int32_t;

}  // namespace headgate
