#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/buffer.h"
#include "base/result.h"
#include "catalog/files.h"
#include "contract/contract.h"
#include "table/checked_output.h"
#include "table/keys/entry_sorter.h"
#include "table/keys/index_format.h"
#include "table/keys/key_encoder.h"
#include "table/run.h"
#include "value/batch.h"

namespace headgate {

/// Writes one file's index as its rows pass. The bytes depend on the rows alone, not on batches.
class IndexWriter {
 public:
  IndexWriter(const Contract& contract, FileKind kind, FileSystem& files, std::string path);

  /// Adds rows [first, first + count), up to `file_rows_max` in all.
  [[nodiscard]] Status write(const Batch& rows, std::size_t first, std::size_t count);
  void release_memory() { output_.release_memory(); }
  [[nodiscard]] bool is_full() const;
  [[nodiscard]] const std::vector<Run>& runs() const { return runs_; }
  /// Syncs and closes the file.
  [[nodiscard]] Result<Checksum> finish();

 private:
  void extend_runs(const Batch& rows, std::size_t first, std::size_t count);
  /// The rows must fit in the open segment.
  void add_keys(const Batch& rows, std::size_t first, std::size_t count);
  void add_records(std::string_view records, std::span<const std::uint32_t> sizes);
  void end_segment();
  void write_entries(IndexFooter& footer);

  CheckedOutput output_;
  std::optional<KeyEncoder> keys_;
  Position rows_ = 0;
  std::vector<Run> runs_;
  EntrySorter entries_;
  std::vector<Segment> segments_;

  /// Of the open segment.
  std::uint64_t records_offset_ = 0;
  Buffer<std::uint32_t> record_sizes_;
  Buffer<std::int64_t> ordinals_;
  /// While all its rows have this record, none has been written.
  std::optional<std::string> shared_record_;
};

}  // namespace headgate
