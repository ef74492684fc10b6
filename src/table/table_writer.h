#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <vector>

#include "base/result.h"
#include "catalog/files.h"
#include "catalog/home.h"
#include "catalog/pins.h"
#include "catalog/tables.h"
#include "value/batch.h"

namespace headgate {

/// One writer refuses rows of more partitions than this, with Errc::bad_input.
inline constexpr std::size_t partition_count_max = 10'000;

/// Turns batches into a table's files, each with its index. It is for one thread at a time, takes
/// no lock and never uses the catalog. Making one costs nothing, and a kind that gets no rows gets
/// no file. The home, table and pin must outlive it.
class TableWriter {
 public:
  TableWriter(const Home& home, const Table& table, const Pin& pin);
  TableWriter(TableWriter&& other) noexcept;
  TableWriter& operator=(TableWriter&& other) noexcept;
  /// Removes the files that finish() has not handed over.
  ~TableWriter();

  /// `rows` is laid out as row_types(), or reject_types() for rejects, with all its lineage filled
  /// in. It may have any size, mix any loads, and go away afterwards. A small batch may be stored
  /// after larger ones that follow it. After a failure the writer can only be destroyed.
  [[nodiscard]] Status write(FileKind kind, const Batch& rows);

  /// Closes and syncs the files, but not their folder. Much of the work is here, so call it on
  /// the worker's thread. The writer is then as new.
  [[nodiscard]] Result<std::vector<FileRecord>> finish();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

/// Removes files that no transaction has named, and their indexes. Garbage collection takes
/// whatever this cannot.
void discard_files(const Home& home, std::span<const FileRecord> files);

}  // namespace headgate
