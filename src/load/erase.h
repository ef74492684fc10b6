#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "base/result.h"
#include "catalog/home.h"

namespace headgate {

struct EraseReport {
  std::uint64_t keys = 0;
  /// Every version, tombstones and held rows included.
  std::uint64_t rows = 0;
  std::uint64_t rejects = 0;
  /// Where the data may remain, a sentence each.
  std::vector<std::string> unreached;
};

/// Removes every trace of some keys from a table and its history, and bars them for good.
/// `key` holds the values of `--key`, each `VALUE` or `COLUMN=VALUE`, one for each column of the
/// primary key; more of them give more keys. With no primary key, all must name one column.
/// After a failure, run it again.
[[nodiscard]] Result<EraseReport> erase(const Home& home, TableId table,
                                        std::span<const std::string> key, std::size_t workers);

}  // namespace headgate
