#pragma once

#include <span>
#include <utility>
#include <vector>

#include "base/result.h"
#include "catalog/files.h"
#include "catalog/home.h"
#include "decode/decoded.h"
#include "table/table_writer.h"

namespace headgate {

/// Finished files that no transaction has named yet. They are removed with it, unless kept.
class NewFiles {
 public:
  explicit NewFiles(const Home& home) : home_(&home) {}
  NewFiles(NewFiles&& other) noexcept : home_(other.home_), files_(other.hand_over()) {}
  NewFiles& operator=(NewFiles&&) = delete;
  ~NewFiles() { discard_files(*home_, files_); }

  /// Finishes the writer's files and takes them.
  [[nodiscard]] Status add(TableWriter& writer);
  void add(std::vector<FileRecord> files);
  void add(NewFiles&& other) { add(std::move(other).hand_over()); }

  [[nodiscard]] std::span<const FileRecord> records() const { return files_; }
  /// Makes their names durable.
  [[nodiscard]] Status sync_folder() const;
  /// Call it just before the commit, which may take effect even if it fails.
  void keep() { files_.clear(); }
  void discard() { discard_files(*home_, hand_over()); }
  /// Moves the files of one kind into a set of their own.
  [[nodiscard]] NewFiles take(FileKind kind);

 private:
  std::vector<FileRecord> hand_over() { return std::exchange(files_, {}); }

  const Home* home_;
  std::vector<FileRecord> files_;
};

/// Writes rows, tombstones and rejects.
[[nodiscard]] Status write_decoded(TableWriter& writer, const Decoded& decoded);

}  // namespace headgate
