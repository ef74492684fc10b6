#pragma once

#include <cstddef>
#include <functional>
#include <string_view>
#include <vector>

#include "base/result.h"
#include "catalog/position_set.h"
#include "storage/input_file.h"
#include "table/parquet/field.h"
#include "value/batch.h"

namespace headgate {

struct ParquetScan {
  /// One for each column of the batches.
  std::vector<Field> fields;
  /// For each field, whether to read it. The others, and those that the file lacks, are null.
  std::vector<bool> wanted;
  /// Whether any of rows [begin, end) is needed. Those that are not may be skipped.
  std::function<bool(std::size_t begin, std::size_t end)> needs_rows;
  /// Takes some adjacent rows and the position of the first.
  std::function<Status(Batch& rows, Position first)> sink;
};

/// Fails with Errc::corrupt, naming `path`, or as the input or the sink does.
[[nodiscard]] Status scan_parquet(InputFile& input, std::string_view path,
                                  std::size_t expected_rows, const ParquetScan& scan);

}  // namespace headgate
