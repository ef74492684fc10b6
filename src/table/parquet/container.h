#pragma once

#include <cstddef>
#include <memory>
#include <string_view>
#include <vector>

#include "base/result.h"
#include "table/checked_output.h"
#include "table/parquet/column_encoder.h"
#include "table/parquet/field.h"

namespace headgate {

/// Puts encoded pages into a Parquet file: libparquet writes their headers and the footer.
class ParquetContainer {
 public:
  /// The fields and the output must outlive it.
  ParquetContainer(const std::vector<Field>& fields, CheckedOutput& output);
  ~ParquetContainer();

  /// Takes a chunk for each field, whose pages lie in `pages`.
  [[nodiscard]] Status write_row_group(const std::vector<EncodedChunk>& chunks,
                                       std::string_view pages, std::size_t rows);
  [[nodiscard]] Status write_footer();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace headgate
