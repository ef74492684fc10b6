#pragma once

#include "base/result.h"
#include "query/duckdb_api.h"

namespace headgate {

/// Arrow counts an interval's time in nanoseconds, and DuckDB lets more than 292 years of them wrap
/// around. This moves the whole days of such a time to the interval's days, at any depth.
[[nodiscard]] Status carry_long_intervals(duck::Chunk* chunk);

}  // namespace headgate
