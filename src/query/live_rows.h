#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "base/result.h"
#include "query/duckdb_api.h"

namespace headgate {

/// A bit for each row of a file, from the lowest of the first word, which is set if it is deleted.
using DeletedBits = std::vector<std::uint64_t>;

/// Tells one DuckDB which rows of a Parquet scan are deleted. A function of our own costs a
/// fraction of what get_bit() or an anti-join does.
class LiveRows {
 public:
  /// It must outlive the connection.
  [[nodiscard]] Status serve(duck::Connection* connection);

  /// Gives the condition that a row of the scan `f`, which reads these files in this order, is
  /// live. An earlier condition with that label now tests these files too.
  [[nodiscard]] std::string condition(const std::string& label, std::vector<DeletedBits> files);

 private:
  using Files = std::shared_ptr<const std::vector<DeletedBits>>;

  static void test(duck::Info* info, duck::Chunk* arguments, duck::Vector* result);
  [[nodiscard]] Files find(std::uint64_t scan);

  std::mutex mutex_;
  std::map<std::string, std::size_t> scan_of_label_;
  std::vector<Files> scans_;
};

}  // namespace headgate
