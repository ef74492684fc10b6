#pragma once

#include <optional>
#include <string_view>

#include "base/result.h"
#include "catalog/home.h"
#include "catalog/ids.h"
#include "query/result_writer.h"

namespace headgate {

struct QueryOptions {
  /// Reads every table as it was just after this load landed.
  std::optional<LoadId> as_of;
};

/// Runs a script of DuckDB SQL on one pinned snapshot of the home, and streams the result of each
/// statement that has one. Stops at the first that fails. Statements that would change a table are
/// Errc::refused; temporary tables and macros last until the script ends.
///
/// The script can read and write the machine's files as this process can.
[[nodiscard]] Status run_sql(const Home& home, std::string_view script, const QueryOptions& options,
                             ResultWriter& writer);

}  // namespace headgate
