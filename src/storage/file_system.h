#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"
#include "storage/input_file.h"

namespace headgate {

/// A new file, written from start to end by one thread at a time. Destroying it closes it.
class OutputFile {
 public:
  virtual ~OutputFile() = default;

  /// Not buffered: each call is a system call.
  [[nodiscard]] virtual Status append(std::string_view bytes) = 0;
  /// Starts writing what has been appended to disk, without waiting, so that sync() is short.
  virtual void start_write_back() = 0;
  /// A hint that what has lately been written back will not be read soon.
  virtual void drop_cached() {}
  /// Makes the bytes durable. The file's name also needs FileSystem::sync_folder().
  [[nodiscard]] virtual Status sync() = 0;
};

/// A whole file in memory, read-only. It outlives the file's removal.
class MappedFile {
 public:
  virtual ~MappedFile() = default;
  /// Aligned to a page. Not padded.
  [[nodiscard]] virtual std::string_view bytes() const = 0;
};

/// Excludes other processes and threads until it is destroyed or its process dies.
class FileLock {
 public:
  virtual ~FileLock() = default;
};

enum class EntryKind : std::uint8_t { file, folder, other };

struct FolderEntry {
  std::string name;
  /// Of what it leads to, if it is a link.
  EntryKind kind = EntryKind::file;
};

/// Every file that Headgate touches, but for the catalog's. Thread-safe. An error names its path;
/// it is Errc::not_found if that is missing, and otherwise Errc::io.
class FileSystem {
 public:
  virtual ~FileSystem() = default;

  /// A pipe or a device opens as a stream.
  [[nodiscard]] virtual Result<std::unique_ptr<InputFile>> open(const std::string& path) = 0;
  [[nodiscard]] virtual Result<std::unique_ptr<MappedFile>> map(const std::string& path) = 0;
  /// Fails if the path exists.
  [[nodiscard]] virtual Result<std::unique_ptr<OutputFile>> create(const std::string& path) = 0;
  /// Replaces `to` atomically.
  [[nodiscard]] virtual Status rename(const std::string& from, const std::string& to) = 0;
  /// Removes a file or an empty folder. Succeeds if there is none.
  [[nodiscard]] virtual Status remove(const std::string& path) = 0;

  /// Makes one folder, whose parent exists. Succeeds if it is there already.
  [[nodiscard]] virtual Status make_folder(const std::string& path) = 0;
  /// Makes the names in a folder durable.
  [[nodiscard]] virtual Status sync_folder(const std::string& path) = 0;
  /// Sorted by name.
  [[nodiscard]] virtual Result<std::vector<FolderEntry>> list(const std::string& folder) = 0;
  /// What a path leads to; nothing if it does not exist.
  [[nodiscard]] virtual Result<std::optional<EntryKind>> kind_of(const std::string& path) = 0;
  /// Absolute, with no links, `.` or `..`. The path must exist.
  [[nodiscard]] virtual Result<std::string> canonical(const std::string& path) = 0;

  /// Waits for the lock that `path` names, creating that file if need be.
  [[nodiscard]] virtual Result<std::unique_ptr<FileLock>> lock(const std::string& path) = 0;

  /// Shows that the caller is alive, by a lock that any number may hold at once. A file system
  /// that cannot do so gives null, and then never says that `path` is abandoned.
  [[nodiscard]] virtual Result<std::unique_ptr<FileLock>> attend(const std::string& /*path*/) {
    return nullptr;
  }
  /// Whether it is certain that nobody attends `path` at this moment.
  [[nodiscard]] virtual bool is_abandoned(const std::string& /*path*/) { return false; }
};

[[nodiscard]] FileSystem& local_file_system();

/// The error for a system call that failed with the errno `cause`: "cannot `action` `path`: why."
[[nodiscard]] std::unexpected<Error> system_failure(std::string_view action, std::string_view path,
                                                    int cause);

/// Always a stream, even when it is redirected from a file.
[[nodiscard]] std::unique_ptr<InputFile> standard_input();

}  // namespace headgate
