#include "catalog/home.h"

#include <fmt/format.h>

#include <unordered_set>
#include <utility>

#include "catalog/files.h"
#include "catalog/postgres_database.h"
#include "catalog/schema.h"
#include "catalog/shared_home.h"
#include "storage/files.h"
#include "storage/s3/bucket_file_system.h"

namespace headgate {
namespace {

Result<bool> holds_stored_files(FileSystem& files, const std::string& home) {
  const std::string tables = join_path(home, tables_folder);
  if (HG_TRY(files.kind_of(tables)) != EntryKind::folder) return false;
  for (const FolderEntry& table : HG_TRY(files.list(tables))) {
    if (table.kind != EntryKind::folder) continue;
    if (!HG_TRY(files.list(join_path(tables, table.name))).empty()) return true;
  }
  return false;
}

PostgresDatabase& postgres_of(Catalog& catalog) {
  return dynamic_cast<PostgresDatabase&>(catalog.database());
}

}  // namespace

Result<Home> Home::open(const std::string& folder, FileSystem& files, Clock& clock) {
  if (is_postgres_url(folder)) return open_shared(folder, clock);
  const auto no_home =
      fail(Errc::not_found, fmt::format("there is no Headgate home at {}. Name one with --home or "
                                        "HEADGATE_HOME, or load a file to make one.",
                                        folder));
  if (!HG_TRY(files.kind_of(join_path(folder, catalog_file_name)))) return no_home;
  Home home(HG_TRY(files.canonical(folder)), files, clock);
  auto catalog = Catalog::open(home.path_of(catalog_file_name), false);
  if (!catalog && catalog.error().code == Errc::not_found) return no_home;
  home.catalog_ = HG_TRY(std::move(catalog));
  return home;
}

Result<Home> Home::open_or_create(const std::string& folder, FileSystem& files, Clock& clock) {
  if (auto home = open(folder, files, clock); home || home.error().code != Errc::not_found) {
    return home;
  }
  if (is_postgres_url(folder)) {
    const bool is_new = HG_TRY(create_shared_home(folder));
    Home home = HG_TRY(open_shared(folder, clock));
    home.is_new_ = is_new;
    return home;
  }
  if (folder.contains("://")) {
    return fail(Errc::usage,
                "a home is a folder or a postgresql:// URL. For files in a bucket, "
                "add ?storage=s3://BUCKET/PREFIX to such a URL.");
  }
  HG_TRY(make_folders(files, folder));
  const std::string absolute = HG_TRY(files.canonical(folder));
  // A new catalog would make garbage of the files that the lost one named.
  if (HG_TRY(holds_stored_files(files, absolute))) {
    if (auto home = open(folder, files, clock)) return home;
    return fail(Errc::corrupt, fmt::format("{} holds tables, but its {} is missing or empty. "
                                           "Restore the home from a backup, or use another folder.",
                                           absolute, catalog_file_name));
  }
  Home home(absolute, files, clock);
  home.catalog_ = HG_TRY(Catalog::open(home.path_of(catalog_file_name), true));
  home.is_new_ = true;
  return home;
}

Result<Home> Home::in_memory(FileSystem& files, Clock& clock) {
  Home home("/", files, clock);
  home.catalog_ = HG_TRY(Catalog::open(":memory:", true));
  return home;
}

Result<Home> Home::open_shared(const std::string& url, Clock& clock) {
  auto [catalog, bucket] = HG_TRY(open_shared_home(url));
  Home home(bucket->root(), *bucket, clock);
  home.bucket_ = std::move(bucket);
  home.catalog_ = std::move(catalog);
  HG_TRY(home.weed_local_copies());
  return home;
}

Result<Home> Home::open_again() const {
  if (!is_shared()) return open(folder_, *files_, *clock_);
  Home home(folder_, *files_, *clock_);
  home.bucket_ = bucket_;
  home.catalog_ = std::make_unique<Catalog>(
      std::make_unique<PostgresDatabase>(postgres_of(*catalog_).address()));
  return home;
}

const std::string& Home::local_folder() const {
  return is_shared() ? bucket_->cache().folder() : folder_;
}

Status Home::hold_locally(std::span<const std::string> paths) const {
  return is_shared() ? bucket_->hold(paths) : Status();
}

Status Home::weed_local_copies() const {
  if (!is_shared()) return {};
  const std::string occasion = fmt::format("{} {}", HG_TRY(read_counter(*catalog_, scrub_counter)),
                                           clock_->now() / micros_in_hour);
  return bucket_->cache().weed(occasion, [&]() -> Result<FileCache::Wanted> {
    std::unordered_set<std::string> paths;
    for (StoredFile& file : stored_files(HG_TRY(all_files(*catalog_))))
      paths.insert(std::move(file.path));
    return [paths = std::move(paths)](const std::string& path) { return paths.contains(path); };
  });
}

Home::Home(std::string folder, FileSystem& files, Clock& clock)
    : folder_(std::move(folder)), files_(&files), clock_(&clock) {}

std::string Home::path_of(std::string_view relative) const {
  return join_path(folder_, relative);
}

Result<std::unique_ptr<FileLock>> Home::lock(std::string_view name) const {
  return is_shared() ? postgres_of(*catalog_).lock(name) : files_->lock(path_of(name) + ".lock");
}

Result<std::unique_ptr<FileLock>> Home::lock_table(TableId table) const {
  return lock(table_folder(table));
}

Result<std::unique_ptr<FileLock>> Home::try_claim(std::string_view work) const {
  if (!is_shared()) return std::make_unique<FileLock>();
  return postgres_of(*catalog_).try_lock(work);
}

std::string table_folder(TableId table) {
  return fmt::format("{}/{}", tables_folder, table);
}

}  // namespace headgate
