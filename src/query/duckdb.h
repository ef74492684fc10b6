#pragma once

#include <cstddef>
#include <memory>
#include <string>
#include <string_view>

#include "base/result.h"

namespace headgate {

namespace duck {
struct Appearance;
struct Script;
}  // namespace duck
class DuckStatement;
class LiveRows;
class Supplies;
struct MemoryBudget;

struct DuckDbOptions {
  /// Under sql_limits(), with its settings locked, and its helper threads at a low priority.
  bool is_confined = false;
  /// If it is confined, it may take a quarter of the machine's memory, where that is more.
  bool is_roomy = false;
  /// If it is confined, the one folder in which it can open files; empty for none.
  std::string folder;
  /// The caller's included.
  std::size_t threads = 1;
};

/// A private DuckDB in memory. It installs no extension, its time zone is UTC, and it spills only
/// under the system's temporary folder. For one thread at a time, but for interrupt().
class DuckDb {
 public:
  [[nodiscard]] static Result<std::unique_ptr<DuckDb>> open(const DuckDbOptions& options);
  DuckDb(const DuckDb&) = delete;
  DuckDb& operator=(const DuckDb&) = delete;
  ~DuckDb();

  /// Runs statements for their effect.
  [[nodiscard]] Status execute(const std::string& sql);
  /// Runs all statements but the last, and plans that one. It must end before this does.
  [[nodiscard]] Result<std::unique_ptr<DuckStatement>> prepare(const std::string& sql);
  /// What json_serialize_sql() makes of any text. A fault is told inside it.
  [[nodiscard]] Result<std::string> parse_tree(std::string_view sql);

  /// Fails the statement that is running, if one is.
  void interrupt();
  /// Whether it may be kept: it has had no fault of its own, and has no folder of spilled rows.
  [[nodiscard]] bool is_fit() const;

  [[nodiscard]] Supplies& supplies();
  [[nodiscard]] LiveRows& live_rows();
  [[nodiscard]] MemoryBudget& budget();

 private:
  friend class DuckStatement;
  struct Handles;
  DuckDb();

  [[nodiscard]] Status confine(const DuckDbOptions& options);
  /// Of a query that gives one value, as text.
  [[nodiscard]] static Result<std::string> only_value(DuckStatement& query);
  [[nodiscard]] Result<std::unique_ptr<DuckStatement>> plan(duck::Script* script,
                                                            std::size_t index);
  /// Our error for one of DuckDB's messages, which may be null.
  [[nodiscard]] std::unexpected<Error> failure(const char* message);
  [[nodiscard]] duck::Appearance* arrow_options(bool is_exact) const;

  std::unique_ptr<Handles> handles_;
};

}  // namespace headgate
