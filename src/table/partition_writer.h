#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <unordered_map>
#include <vector>

#include "base/result.h"
#include "table/file_series.h"
#include "value/batch.h"

namespace headgate {

/// Splits rows by the contract's `partitionBy`. It gathers a bounded amount of them and then gives
/// each partition's file a row group, so rows in any order make few files in little memory.
///
/// A file's partition is `FIELD:TRANSFORM=VALUE`, or `FIELD:TRANSFORM` for null. The value is
/// Iceberg's: the text, the number, or days or months since 1970.
class PartitionWriter {
 public:
  /// The target must outlive it.
  explicit PartitionWriter(const FileTarget& target);

  [[nodiscard]] Status write(const Batch& rows);
  [[nodiscard]] Status close_files();
  [[nodiscard]] std::vector<FileRecord> take_files();

 private:
  struct Partition {
    std::unique_ptr<FileSeries> series;
    /// Its rows in `gathered_`.
    std::vector<std::uint32_t> rows;
  };

  /// The bytes of a row's transformed value; none for null.
  void read_key(const ColumnValues& column, std::size_t row, std::string& key) const;
  [[nodiscard]] std::string name_of(const ColumnValues& column, std::size_t row) const;
  [[nodiscard]] Status distribute(bool is_last);

  const FileTarget* target_;
  Partitioning partitioning_;
  std::size_t open_files_max_;
  Batch gathered_;
  std::size_t gathered_bytes_ = 0;
  std::vector<Partition> partitions_;
  std::unordered_map<std::string, std::size_t> partition_of_key_;
};

}  // namespace headgate
