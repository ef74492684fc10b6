#pragma once

#include <cstddef>
#include <memory>
#include <string>
#include <vector>

#include "base/result.h"
#include "table/bounds.h"
#include "table/checked_output.h"
#include "table/parquet/column_encoder.h"
#include "table/parquet/container.h"
#include "table/parquet/field.h"
#include "value/batch.h"

namespace headgate {

/// Writes one Parquet file, holding one bounded row group in memory.
class ParquetWriter {
 public:
  /// The fields must outlive it.
  ParquetWriter(const std::vector<Field>& fields, FileSystem& files, std::string path);
  ParquetWriter(const std::vector<Field>& fields, CheckedOutput output);

  /// Makes one page in each column of rows [first, first + count).
  [[nodiscard]] Status write(const Batch& rows, std::size_t first, std::size_t count);
  /// Ends the row group, and frees all that the file can do without while it waits for more.
  [[nodiscard]] Status release_memory();
  /// Whether the file, or the footer that waits in memory, is as large as it should get.
  [[nodiscard]] bool is_full() const;

  /// Syncs and closes the file.
  [[nodiscard]] Result<Checksum> finish();
  /// Of the row groups that have ended.
  [[nodiscard]] std::vector<ColumnBounds> bounds() const;

 private:
  [[nodiscard]] std::size_t group_bytes() const;
  [[nodiscard]] bool is_row_group_full() const;
  [[nodiscard]] Status end_row_group();

  const std::vector<Field>* fields_;
  CheckedOutput output_;
  ParquetContainer container_;
  EncoderMemory memory_;
  std::vector<ColumnEncoder> encoders_;
  std::vector<Extremes> extremes_;
  std::size_t group_rows_ = 0;
  std::size_t chunk_count_ = 0;
};

}  // namespace headgate
