#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "base/result.h"
#include "catalog/files.h"
#include "catalog/home.h"
#include "catalog/pins.h"
#include "catalog/tables.h"
#include "table/parquet/field.h"
#include "value/batch.h"

namespace headgate {

/// Where new files of one kind go, and what they hold. All that it names must outlive it.
struct FileTarget {
  FileTarget(const Home& in_home, const Table& of_table, const Pin& under_pin, FileKind of_kind)
      : home(&in_home),
        table(&of_table),
        pin(&under_pin),
        kind(of_kind),
        fields(fields_of(of_table, of_kind)) {}

  const Home* home;
  const Table* table;
  const Pin* pin;
  FileKind kind;
  std::vector<Field> fields;
};

enum class RowOrder : std::uint8_t {
  kept,
  /// A few rows may wait for others like them while larger batches pass.
  loose,
};

/// Writes rows of one kind and partition to a file and its index, and goes on to
/// another whenever that is full.
class FileSeries {
 public:
  /// The target must outlive it.
  FileSeries(const FileTarget& target, std::string partition, RowOrder order);
  FileSeries(const FileSeries&) = delete;
  FileSeries& operator=(const FileSeries&) = delete;
  /// Removes the files that have not been taken.
  ~FileSeries();

  /// For rows that one file has held before: they make one file again, even if it is a little over.
  void keep_to_one_file() { may_split_ = false; }

  [[nodiscard]] Status write(const Batch& rows);
  /// Writes out what it holds, and leaves the file open.
  [[nodiscard]] Status release_memory();
  /// Syncs and closes the open file, if there is one. More rows may follow.
  [[nodiscard]] Status close_file();
  /// Hands over the closed files, in order.
  [[nodiscard]] std::vector<FileRecord> take_files();

 private:
  struct OpenFile;

  [[nodiscard]] Status write_waiting();
  [[nodiscard]] Status write_pages(const Batch& rows);
  [[nodiscard]] Status finish_open_file();

  const FileTarget* target_;
  std::string partition_;
  RowOrder order_;
  bool may_split_ = true;
  /// Rows too few to make a page.
  Batch waiting_;
  std::size_t waiting_bytes_ = 0;
  std::unique_ptr<OpenFile> open_;
  std::vector<FileRecord> closed_;
};

/// About what a copy of the batch takes.
[[nodiscard]] std::size_t memory_bytes_of(const Batch& rows);

}  // namespace headgate
