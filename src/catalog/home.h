#pragma once

#include <memory>
#include <span>
#include <string>
#include <string_view>

#include "base/clock.h"
#include "base/result.h"
#include "catalog/catalog.h"
#include "catalog/ids.h"
#include "storage/file_system.h"

namespace headgate {

/// The catalog's file in a home.
inline constexpr std::string_view catalog_file_name = "catalog.sqlite";

/// The folder in a home that holds each table's folder.
inline constexpr std::string_view tables_folder = "tables";

class BucketFileSystem;

/// A catalog and the tables' files: a folder with SQLite, or else PostgreSQL and a bucket, which
/// many machines can share. Only catalog() and the locks are not thread-safe: a thread that
/// needs them opens a Home of its own. The file system and the clock must outlive it.
class Home {
 public:
  /// `folder` may be a `postgresql://` URL. Fails with Errc::not_found if there is no home, and
  /// Errc::refused if it is too new or has moved.
  [[nodiscard]] static Result<Home> open(const std::string& folder,
                                         FileSystem& files = local_file_system(),
                                         Clock& clock = system_clock());
  /// The same, but makes the home if there is none. A URL then needs `?storage=s3://...`.
  [[nodiscard]] static Result<Home> open_or_create(const std::string& folder,
                                                   FileSystem& files = local_file_system(),
                                                   Clock& clock = system_clock());
  /// A home whose catalog is in memory, at `/` in a file system of the caller's.
  [[nodiscard]] static Result<Home> in_memory(FileSystem& files, Clock& clock = system_clock());

  /// Another connection to the same home, for another thread. Thread-safe.
  [[nodiscard]] Result<Home> open_again() const;

  /// Whether open_or_create() found no home.
  [[nodiscard]] bool is_new() const { return is_new_; }
  [[nodiscard]] bool is_shared() const { return bucket_ != nullptr; }
  /// An absolute path, or an `s3://` URL.
  [[nodiscard]] const std::string& folder() const { return folder_; }
  /// The absolute form of a stored path.
  [[nodiscard]] std::string path_of(std::string_view relative) const;

  /// For a library that reads the tables' files itself: they are under this folder of this
  /// machine, by their stored paths, for at least an hour after hold_locally().
  [[nodiscard]] const std::string& local_folder() const;
  [[nodiscard]] Status hold_locally(std::span<const std::string> paths) const;
  /// Removes this machine's copies of files that are gone, if rows were erased or an hour has
  /// passed.
  [[nodiscard]] Status weed_local_copies() const;

  [[nodiscard]] FileSystem& files() const { return *files_; }
  [[nodiscard]] Clock& clock() const { return *clock_; }
  [[nodiscard]] Catalog& catalog() const { return *catalog_; }

  /// Waits for a lock among all who use the home. It is not re-entrant, and must not outlive this
  /// Home. If it is taken away, as from a frozen process, the Home commits nothing until it lets
  /// go.
  [[nodiscard]] Result<std::unique_ptr<FileLock>> lock(std::string_view name) const;
  /// The one under which a table's writers elect and commit. Take several in the order of their
  /// ids.
  [[nodiscard]] Result<std::unique_ptr<FileLock>> lock_table(TableId table) const;
  /// Keeps the other workers of a shared home from work that would only be wasted if two did it.
  /// Null if another has the claim; it never waits. It ends as a lock does, and is always granted
  /// on a home that is not shared.
  [[nodiscard]] Result<std::unique_ptr<FileLock>> try_claim(std::string_view work) const;

 private:
  Home(std::string folder, FileSystem& files, Clock& clock);
  [[nodiscard]] static Result<Home> open_shared(const std::string& url, Clock& clock);

  std::shared_ptr<BucketFileSystem> bucket_;
  std::string folder_;
  FileSystem* files_;
  Clock* clock_;
  std::unique_ptr<Catalog> catalog_;
  bool is_new_ = false;
};

/// The folder, relative to the home, that holds all of a table's files. create_table() makes it.
[[nodiscard]] std::string table_folder(TableId table);

}  // namespace headgate
