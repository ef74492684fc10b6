#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <set>
#include <string>
#include <unordered_map>
#include <vector>

#include "base/result.h"
#include "table/file_series.h"
#include "value/batch.h"

namespace headgate {

/// Splits rows by the contract's `partitionBy`. It gathers a bounded amount of them and then gives
/// each partition's file a row group, so rows in any order make few files in little memory. The few
/// partitions that have most of a batch's rows, as in sorted input, are written without gathering.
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
    std::vector<std::uint32_t> gathered;
    /// Its rows in the batch at hand.
    std::vector<std::uint32_t> rows;
    /// The last batch that it wrote without gathering; 0 for none.
    std::size_t direct_batch = 0;
  };

  /// The bytes of a row's transformed value; none for null.
  void read_key(const ColumnValues& column, std::size_t row, std::string& key) const;
  [[nodiscard]] std::string name_of(const ColumnValues& column, std::size_t row) const;
  /// Gives each partition its rows, and returns those that have some.
  [[nodiscard]] Result<std::vector<std::size_t>> sort_out(const Batch& rows);
  [[nodiscard]] Result<bool> may_write_directly(std::size_t index);
  [[nodiscard]] Status write_gathered(Partition& partition) const;
  /// Frees the memory of its file, which stays open if few enough are.
  [[nodiscard]] Status set_aside(Partition& partition);
  [[nodiscard]] Status distribute();

  const FileTarget* target_;
  Partitioning partitioning_;
  std::size_t resting_max_;
  Batch gathered_;
  std::size_t gathered_bytes_ = 0;
  std::vector<Partition> partitions_;
  /// Those whose files keep their memory, and those that have been set aside with an open file.
  std::vector<std::size_t> direct_;
  std::set<const FileSeries*> resting_;
  std::size_t batch_count_ = 0;
  Batch part_;
  std::unordered_map<std::string, std::size_t> partition_of_key_;
};

}  // namespace headgate
