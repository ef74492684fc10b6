#include "source/s3/bucket_place.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <mutex>
#include <ranges>

#include "base/workers.h"
#include "storage/files.h"
#include "storage/s3/bucket.h"
#include "value/text.h"

namespace headgate {
namespace {

/// The runner tries again after that, and shows the error meanwhile.
constexpr Micros patience = 15 * micros_in_second;
/// With more, one listing of everything takes fewer requests.
constexpr std::size_t folders_listed_apart_max = 8;
constexpr std::size_t finds_at_once = 16;

std::string without_end_slashes(std::string_view path) {
  while (path.ends_with('/')) path.remove_suffix(1);
  return std::string(path);
}

S3Object object_of(const PlacedFile& file) {
  return {.key = file.path, .size = file.size, .etag = file.version};
}

PlacedFile file_of(const S3Object& object) {
  return {
      .path = object.key, .size = object.size, .modified = object.modified, .version = object.etag};
}

class BucketPlace final : public Place {
 public:
  BucketPlace(Bucket bucket, const S3Url& url)
      : bucket_(std::move(bucket)), root_(without_end_slashes(url.key)) {}

  [[nodiscard]] const std::string& root() const override { return root_; }

  [[nodiscard]] Result<std::string> locate(std::string_view folder) const override {
    if (folder.starts_with("./")) return without_end_slashes(join_path(root_, folder.substr(2)));
    if (!folder.contains("://"))
      return without_end_slashes(folder.substr(folder.starts_with('/') ? 1 : 0));
    const S3Url url = HG_TRY(parse_s3_url(folder));
    if (url.bucket == bucket_.name()) return without_end_slashes(url.key);
    return fail(Errc::usage,
                fmt::format("{} is not in the bucket {}.", enquote(folder), bucket_.name()));
  }

  Result<std::vector<PlacedFile>> list(const FolderFilter& enters) override {
    const std::string prefix = root_.empty() ? "" : root_ + "/";
    S3Listing top = HG_TRY(bucket_.list_level(prefix));
    std::erase_if(top.folders,
                  [&](const std::string& folder) { return !enters(without_end_slashes(folder)); });
    if (top.folders.size() > folders_listed_apart_max) top = {.folders = {prefix}};
    std::vector<PlacedFile> files;
    std::ranges::transform(top.objects, std::back_inserter(files), file_of);
    for (const std::string& folder : top.folders) {
      std::ranges::transform(HG_TRY(bucket_.list(folder)), std::back_inserter(files), file_of);
    }
    return files;
  }

  /// After a failure, find() asks for the rest itself.
  void foresee(std::span<const std::string> paths) override {
    foreseen_.clear();
    std::mutex mutex;
    std::ignore =
        for_each_parallel(paths.size(), finds_at_once, [&](std::size_t item, auto) -> Status {
          auto file = HG_TRY(bucket_.find(paths[item])).transform(file_of);
          const std::scoped_lock lock(mutex);
          foreseen_.emplace(paths[item], std::move(file));
          return {};
        });
  }

  void expect(std::span<const PlacedFile* const> files) override {
    expected_.clear();
    std::vector<S3Object> objects;
    objects.reserve(files.size());
    for (const PlacedFile* file : files) objects.push_back(object_of(*file));
    for (auto&& [file, opener] :
         std::views::zip(files, open_in_turn(bucket_, std::move(objects)))) {
      expected_[{file->path, file->version}] = std::move(opener);
    }
  }

  Result<std::optional<PlacedFile>> find(const std::string& path) override {
    if (auto known = foreseen_.extract(path)) return std::move(known.mapped());
    return HG_TRY(bucket_.find(path)).transform(file_of);
  }

  Result<std::unique_ptr<InputFile>> open(const PlacedFile& file) override {
    const auto opener = expected_.find({file.path, file.version});
    return opener == expected_.end() ? bucket_.open(object_of(file)) : opener->second();
  }

  Status move(const PlacedFile& file, const std::string& to) override {
    HG_TRY(check_is_free(to));
    HG_TRY(bucket_.copy(object_of(file), to));
    const Status removed = remove(file);
    return removed || is_gone_or_changed(removed.error()) ? Status() : removed;
  }

  Status remove(const PlacedFile& file) override {
    // Not every server honours the condition on a delete.
    const auto now = HG_TRY(bucket_.find(file.path));
    if (!now) return {};
    if (now->etag == file.version) return bucket_.remove(file.path, file.version);
    return fail(Errc::conflict, printable(bucket_.url_of(file.path), 1200) + " has been replaced.");
  }

  Status put(const std::string& to, InputFile& bytes) override {
    HG_TRY(check_is_free(to));
    HG_TRY(copy_input(bytes, *bucket_.create(to)));
    return {};
  }

  void set_stop(const std::stop_token& stop) override { bucket_ = bucket_.until(stop); }

  [[nodiscard]] bool shows_unfinished_files() const override { return false; }

 private:
  [[nodiscard]] Status check_is_free(const std::string& key) const {
    if (!HG_TRY(bucket_.find(key))) return {};
    return fail(Errc::refused, printable(bucket_.url_of(key), 1200) + " exists.");
  }

  Bucket bucket_;
  std::string root_;
  std::map<std::string, std::optional<PlacedFile>> foreseen_;
  /// By key and version.
  std::map<std::pair<std::string, std::string>, Opener> expected_;
};

}  // namespace

Result<std::unique_ptr<Place>> make_bucket_place(std::string_view url, AwsSettings settings) {
  const S3Url parts = HG_TRY(parse_s3_url(url));
  settings.patience = patience;
  return std::make_unique<BucketPlace>(HG_TRY(Bucket::at(parts.bucket, settings)), parts);
}

}  // namespace headgate
