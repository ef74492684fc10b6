#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "base/result.h"
#include "query/result_writer.h"

namespace headgate {

/// A private DuckDB in memory. The library is loaded by the first open(), so commands that run no
/// SQL never pay for it. It installs no extension, its time zone is UTC, and it spills only under
/// the system's temporary folder. For one thread at a time.
class DuckDb {
 public:
  [[nodiscard]] static Result<std::unique_ptr<DuckDb>> open();
  DuckDb(const DuckDb&) = delete;
  DuckDb& operator=(const DuckDb&) = delete;
  ~DuckDb();

  /// Runs statements for their effect. The last may have one parameter, which is given `blob`.
  [[nodiscard]] Status execute(const std::string& sql, std::optional<std::string_view> blob = {});

  /// Runs one statement and streams its result. After a failure, `writer` may have been given
  /// some rows, and has been ended if it was begun.
  [[nodiscard]] Status query(const std::string& sql, ResultWriter& writer);

 private:
  struct Handles;
  DuckDb();

  std::unique_ptr<Handles> handles_;
};

}  // namespace headgate
