#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <stop_token>
#include <string>
#include <string_view>
#include <vector>

#include "base/clock.h"
#include "base/result.h"
#include "storage/input_file.h"

namespace headgate {

/// One version of a file, as a listing showed it.
struct PlacedFile {
  /// Whole, as the place spells it: `/incoming/a.csv`, or an object's key.
  std::string path;
  std::uint64_t size = 0;
  /// By the place's clock. It only orders the files of one listing.
  Micros modified = 0;
  /// Differs whenever the bytes may: an ETag, or the size and times.
  std::string version;
  /// Why it is never read, if it is no plain file.
  std::string unfit_because;
};

/// A sentence for PlacedFile::unfit_because.
inline constexpr std::string_view not_a_plain_file = "It is a link or a device, not a plain file.";

/// What a place can tell of a file's writer.
struct WriterSigns {
  bool is_open = false;
  /// For how long the file is known to have been unchanged.
  Micros quiet_for = 0;
};

/// What a watched place has heard since it was last asked.
struct News {
  /// Files that were closed or renamed in.
  std::vector<std::string> finished;
  /// Only a listing can tell the rest.
  bool is_incomplete = false;
};

/// Where producers leave files: a local disk, a server, a bucket. Making one reaches nothing; it
/// connects when it is used, and again after a failure. One thread at a time may call it, but any
/// threads may read the inputs that it gave, which it must outlive.
///
/// Errors say what to do next. Errc::not_found: the file is gone. Errc::conflict or bad_input: it
/// is no longer that version. Errc::io or forbidden: this one file cannot be had. Any other, such
/// as Errc::unavailable: the place is down, and no file is to blame.
class Place {
 public:
  /// Given a subfolder's whole path.
  using FolderFilter = std::function<bool(const std::string& folder)>;

  virtual ~Place() = default;

  /// Comes before the next two, for a place that must ask its server where paths begin.
  [[nodiscard]] virtual Status reach() { return {}; }
  /// The folder that the URL named: a whole path with no `/` at its end, unless it is `/`. Empty
  /// for the top of a bucket.
  [[nodiscard]] virtual const std::string& root() const = 0;
  /// The whole path of a folder that a setting names. By default a relative one lies in root(), and
  /// one that begins with `/` is taken as it is. Errc::usage if it is in another place.
  [[nodiscard]] virtual Result<std::string> locate(std::string_view folder) const;

  /// The files in root(), in any order, and in each subfolder that `enters` accepts. Where listing
  /// everything is cheaper, it may give more. A missing root() is an error, except in a bucket.
  [[nodiscard]] virtual Result<std::vector<PlacedFile>> list(const FolderFilter& enters) = 0;
  /// A hint that find() is about to be called for each, which a distant place can do side by side.
  virtual void foresee(std::span<const std::string> /*paths*/) {}
  /// A hint that these are about to be opened in this order. It holds until the next.
  virtual void expect(std::span<const PlacedFile* const> /*files*/) {}
  [[nodiscard]] virtual Result<std::optional<PlacedFile>> find(const std::string& path) = 0;
  /// The input has a size. It gives that version's bytes, or else fails in read() or
  /// check_unchanged(). Hundreds may be open at once, and some are never read.
  [[nodiscard]] virtual Result<std::unique_ptr<InputFile>> open(const PlacedFile& file) = 0;

  /// Makes the folders that `to` needs. Errc::refused if `to` exists, which is never replaced.
  [[nodiscard]] virtual Status move(const PlacedFile& file, const std::string& to) = 0;
  /// Succeeds if it is gone already. Like move(), it leaves a newer version alone.
  [[nodiscard]] virtual Status remove(const PlacedFile& file) = 0;
  /// Stores a new file whole or not at all, as move() would. Only places that can hold drop
  /// folders need it.
  [[nodiscard]] virtual Status put(const std::string& to, InputFile& bytes);

  /// Once it is asked for, calls that wait on a server may end with Errc::cancelled.
  virtual void set_stop(const std::stop_token& /*stop*/) {}

  /// Not so in a bucket, whose files need no settling time.
  [[nodiscard]] virtual bool shows_unfinished_files() const { return true; }
  [[nodiscard]] virtual WriterSigns writer_of(const PlacedFile& /*file*/) { return {}; }

  /// From the next list() on, calls `wake` on any thread whenever there is news.
  virtual void watch(const std::function<void()>& /*wake*/) {}
  [[nodiscard]] virtual News take_news() { return {.is_incomplete = true}; }
};

/// The place that a folder's path, a `file://` URL or an `s3://` URL names, with the environment's
/// credentials. A relative path is read against the working folder.
[[nodiscard]] Result<std::unique_ptr<Place>> place_at(const std::string& url);

/// Whether an error of a place is Errc::not_found, conflict or bad_input; whether io or forbidden.
[[nodiscard]] bool is_gone_or_changed(const Error& error);
[[nodiscard]] bool is_unreadable(const Error& error);
/// The Errc::conflict of a file that is no longer the version that was asked for.
[[nodiscard]] std::unexpected<Error> changed_meanwhile(std::string_view path);
/// The Errc::io of a newer version that was moved in an older one's stead, and cannot go back.
[[nodiscard]] std::unexpected<Error> moved_too_soon(std::string_view to);

/// Without `.`, `..`, and doubled or final slashes.
[[nodiscard]] std::string tidy_path(std::string_view path);
/// What follows the last `/`.
[[nodiscard]] std::string_view last_part(std::string_view path);

/// `path` without `folder` and the `/` after it; nothing if it does not lie there.
[[nodiscard]] std::optional<std::string_view> path_within(std::string_view folder,
                                                          std::string_view path);

}  // namespace headgate
