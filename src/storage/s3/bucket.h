#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/clock.h"
#include "base/result.h"
#include "storage/file_system.h"
#include "storage/s3/settings.h"

namespace headgate {

/// `s3://bucket/key`. The key is taken letter for letter, and may be empty.
struct S3Url {
  std::string bucket;
  std::string key;

  [[nodiscard]] std::string text() const { return "s3://" + bucket + "/" + key; }
  /// The key as a folder: empty, or ending in `/`.
  [[nodiscard]] std::string prefix() const {
    return key.empty() || key.ends_with('/') ? key : key + "/";
  }
};

[[nodiscard]] bool is_s3_url(std::string_view text);
/// Fails with Errc::usage.
[[nodiscard]] Result<S3Url> parse_s3_url(std::string_view text);

/// Headers and listings quote an ETag, and events do not.
[[nodiscard]] std::string unquote_etag(std::string_view etag);

/// One version of an object.
struct S3Object {
  std::string key;
  std::uint64_t size = 0;
  /// Without its quotes. It is opaque: the same bytes may have another.
  std::string etag;
  Micros modified = 0;
};

struct S3Listing {
  /// Sorted by key.
  std::vector<S3Object> objects;
  /// Whole prefixes, each ending in `/`. Only a listing of one level has any.
  std::vector<std::string> folders;
};

/// A bucket of S3 or of a store like it. Copies share their connections. Thread-safe.
///
/// Calls try again through an outage, and then fail with Errc::unavailable. A missing object or
/// bucket is Errc::not_found, and keys that are refused are Errc::forbidden. An object that is no
/// longer the version asked for is Errc::bad_input. An error names its URL.
class Bucket {
 public:
  /// Contacts nothing. Fails with Errc::usage.
  [[nodiscard]] static Result<Bucket> at(std::string name, const AwsSettings& settings);

  [[nodiscard]] const std::string& name() const;
  [[nodiscard]] std::string url_of(std::string_view key) const;
  /// The same bucket and connections, whose calls `stop` ends.
  [[nodiscard]] Bucket until(std::stop_token stop) const;

  /// Every object whose key begins with `prefix`, sorted by key, however many pages that takes.
  /// The empty objects that stand for folders are left out.
  [[nodiscard]] Result<std::vector<S3Object>> list(std::string_view prefix) const;
  /// The same, but what lies behind a further `/` is summed up as a folder.
  [[nodiscard]] Result<S3Listing> list_level(std::string_view prefix) const;
  /// Whether any key begins with `prefix`.
  [[nodiscard]] Result<bool> has_any(std::string_view prefix) const;
  /// Nothing if there is no such object.
  [[nodiscard]] Result<std::optional<S3Object>> find(std::string_view key) const;

  /// Fills `into` from `offset` on, which must lie within the object.
  [[nodiscard]] Status read(const S3Object& object, std::uint64_t offset,
                            std::span<char> into) const;
  /// Reads that version alone, ahead of the reader and over several connections. Nothing is
  /// fetched before the first read.
  [[nodiscard]] std::unique_ptr<InputFile> open(S3Object object) const;
  /// The same for the version that is there now.
  [[nodiscard]] Result<std::unique_ptr<InputFile>> open(std::string_view key) const;

  /// Makes or replaces an object, whole or not at all.
  [[nodiscard]] Status put(std::string_view key, std::string_view bytes) const;
  /// The same for an object of any size. It appears with sync(), after which nothing can be
  /// appended; without that it leaves no trace.
  [[nodiscard]] std::unique_ptr<OutputFile> create(const std::string& key) const;
  /// Copies that version alone, inside the server.
  [[nodiscard]] Status copy(const S3Object& from, std::string_view to) const;
  /// Succeeds if there is no such object. With an `etag`, a server that can tell leaves any other
  /// version in place, and that is Errc::bad_input.
  [[nodiscard]] Status remove(std::string_view key, std::string_view etag = "") const;

 private:
  friend class BucketCalls;
  struct Shared;
  Bucket(std::shared_ptr<Shared> shared, std::stop_token stop)
      : shared_(std::move(shared)), stop_(std::move(stop)) {}

  std::shared_ptr<Shared> shared_;
  std::stop_token stop_;
};

using Opener = std::function<Result<std::unique_ptr<InputFile>>()>;

/// An opener for each object, for `Arrival::open`. Opening one starts to fetch the small ones that
/// follow it, many at a time and into bounded memory. They may be called in any order, from any
/// thread, and more than once.
[[nodiscard]] std::vector<Opener> open_in_turn(const Bucket& bucket, std::vector<S3Object> objects);

}  // namespace headgate
