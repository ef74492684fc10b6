#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "base/result.h"
#include "catalog/home.h"
#include "catalog/ids.h"

namespace headgate {

struct Verification {
  /// The table's full name.
  std::string table;
  /// Parquet files and indexes read, those of history and of held loads included.
  std::uint64_t files = 0;
  std::uint64_t bytes = 0;
  /// Live rows.
  std::uint64_t rows = 0;
  std::uint64_t loads = 0;
  /// What is wrong, a sentence each, naming the file or load. Empty if all is well.
  std::vector<std::string> problems;
};

/// Checks every file's checksum, that exactly the winner of each key is live, and that each
/// load's counts add up to what is stored. Changes nothing, and may run beside loads. Damage is
/// reported in `problems`; an error means that the check could not be made.
[[nodiscard]] Result<Verification> verify_table(const Home& home, TableId table,
                                                std::size_t workers);

/// Writes each missing or damaged index again, if its Parquet file is sound. Returns their paths.
[[nodiscard]] Result<std::vector<std::string>> repair_indexes(const Home& home, TableId table);

/// What is wrong with the catalog's own file. Call it once, before verify_table().
[[nodiscard]] Result<std::vector<std::string>> verify_catalog(const Home& home);

}  // namespace headgate
