#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"
#include "contract/contract.h"
#include "follow/destination/warehouse.h"

namespace headgate {

/// The values, whole numbers or booleans, that all added or all removed rows have in the columns
/// that follow the contract's.
struct ExtraValues {
  std::vector<std::int64_t> added;
  std::vector<std::int64_t> removed;
};

/// Takes one whole file, and its number from 0. It runs on another thread, one call at a time,
/// while the next file is written.
using ParquetSink = std::function<Status(std::string_view file, std::size_t number)>;

/// Reads a delivery into Parquet files of bounded size, in memory, and returns its mark. The same
/// delivery gives the same files. `columns` are the contract's, by any names, and then the extra
/// ones. JSON is written as text.
[[nodiscard]] Result<std::string> write_parquet_files(const TableDelivery& delivery,
                                                      std::span<const Column> columns,
                                                      const ExtraValues& extra,
                                                      const ParquetSink& sink);

}  // namespace headgate
