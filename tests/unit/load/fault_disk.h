#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <random>
#include <string>

#include "storage/file_system.h"

namespace headgate::faults {

enum class Action : std::uint8_t { read, create, write, sync, sync_folder, rename, remove, lock };

struct Call {
  Action action;
  /// Absolute.
  std::string path;
};

/// What is left of the writes and names that were never synced.
enum class Survivors : std::uint8_t {
  none,
  catalog,  ///< All the catalog's, and no others: the worst order.
  random,   ///< Each name, size and page by chance.
};

/// Files by their relative path. A folder has no bytes.
using DiskImage = std::map<std::string, std::optional<std::string>>;

[[nodiscard]] DiskImage read_image(const std::string& folder);
void write_image(const DiskImage& image, const std::string& folder);

/// A real folder, seen through a file system that can fail any call and knows what a power cut
/// would leave. SQLite's calls for files in the folder pass through it too. What the folder holds
/// at the start counts as durable. Nothing is really synced.
class FaultDisk final : public FileSystem {
 public:
  explicit FaultDisk(std::string root);
  FaultDisk(FaultDisk&&) = delete;
  ~FaultDisk() override;

  /// Told of each call before it is made, one at a time. An errno other than 0 fails it.
  std::function<int(const Call&)> before_call;
  /// Picks syncs that do nothing, as if the program had left them out.
  std::function<bool(const Call&)> skips_sync;

  [[nodiscard]] DiskImage after_power_cut(Survivors survivors, std::mt19937& random);

  Result<std::unique_ptr<InputFile>> open(const std::string& path) override;
  Result<std::unique_ptr<MappedFile>> map(const std::string& path) override;
  Result<std::unique_ptr<OutputFile>> create(const std::string& path) override;
  Status rename(const std::string& from, const std::string& to) override;
  Status remove(const std::string& path) override;
  Status make_folder(const std::string& path) override;
  Status sync_folder(const std::string& path) override;
  Result<std::vector<FolderEntry>> list(const std::string& folder) override;
  Result<std::optional<EntryKind>> kind_of(const std::string& path) override;
  Result<std::string> canonical(const std::string& path) override;
  Result<std::unique_ptr<FileLock>> lock(const std::string& path) override;
  Result<std::unique_ptr<FileLock>> attend(const std::string& path) override;
  bool is_abandoned(const std::string& path) override;

  /// The rest is for its open files and for SQLite.
  [[nodiscard]] const std::string& root() const { return root_; }
  /// Sets and returns the errno with which the call is to fail; 0 if it is to be made.
  [[nodiscard]] int fault(Action action, const std::string& path);
  [[nodiscard]] Status attempt(Action action, const std::string& path);
  void note_created(const std::string& path, bool is_folder = false);
  void note_removed(const std::string& path);
  void note_synced(const std::string& path);
  void note_folder_synced(const std::string& folder);

 private:
  struct Node {
    bool is_folder = false;
    std::string synced_bytes;
  };
  using Names = std::map<std::string, std::shared_ptr<Node>>;

  std::string root_;
  FileSystem& real_ = local_file_system();
  std::recursive_mutex mutex_;
  Names names_;
  Names synced_names_;
};

/// Sends SQLite's calls for files under the disk's root to the disk, until it is detached.
void attach_sqlite(FaultDisk& disk);
void detach_sqlite(FaultDisk& disk);

}  // namespace headgate::faults
