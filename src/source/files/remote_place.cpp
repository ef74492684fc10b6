#include "source/files/remote_place.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "base/buffer.h"
#include "base/hash.h"
#include "value/text.h"

namespace headgate {
namespace {

constexpr std::size_t block_bytes = hash_block_bytes;
/// Workers take blocks in order, so one is never further ahead than this on most machines. One that
/// is costs a new request.
constexpr std::size_t blocks_kept_max = 32;

}  // namespace

class RemotePlace::Input final : public InputFile {
 public:
  Input(RemotePlace& place, PlacedFile file) : place_(place), file_(std::move(file)) {}

  [[nodiscard]] std::optional<std::uint64_t> size() const override { return file_.size; }

  Result<std::size_t> read(std::uint64_t offset, std::span<char> into) override {
    const std::scoped_lock lock(place_.mutex_);
    if (offset >= file_.size) return 0;
    into = into.first(std::min<std::uint64_t>(into.size(), file_.size - offset));
    for (std::span<char> rest = into; !rest.empty();) {
      const std::size_t count = HG_TRY(read_in_block(offset, rest));
      rest = rest.subspan(count);
      offset += count;
    }
    return into.size();
  }

  Status check_unchanged() override {
    const std::scoped_lock lock(place_.mutex_);
    return place_.check_current(file_);
  }

 private:
  [[nodiscard]] std::size_t size_of(std::uint64_t index) const {
    return std::min<std::uint64_t>(block_bytes, file_.size - (index * block_bytes));
  }

  /// A block that is wanted whole and in its turn goes straight to the reader. Any other is kept
  /// until its end has been read.
  Result<std::size_t> read_in_block(std::uint64_t offset, std::span<char> into) {
    const std::uint64_t index = offset / block_bytes;
    const std::size_t skipped = offset % block_bytes;
    into = into.first(std::min(into.size(), size_of(index) - skipped));
    if (!kept_.contains(index)) {
      if (index < next_ || index >= next_ + blocks_kept_max) next_ = index;
      while (next_ < index) HG_TRY(keep_next());
      if (into.size() == size_of(index)) {
        HG_TRY(fetch_next(into));
        return into.size();
      }
      HG_TRY(keep_next());
    }
    kept_.at(index).view().copy(into.data(), into.size(), skipped);
    if (skipped + into.size() == size_of(index)) kept_.erase(index);
    return into.size();
  }

  Status fetch_next(std::span<char> into) {
    HG_TRY(place_.fetch(file_, next_ * block_bytes, into));
    ++next_;
    return {};
  }

  Status keep_next() {
    Buffer<char> block;
    block.resize(size_of(next_));
    HG_TRY(fetch_next(block));
    if (kept_.size() == blocks_kept_max) kept_.erase(kept_.begin());
    kept_[next_ - 1] = std::move(block);
    return {};
  }

  RemotePlace& place_;
  PlacedFile file_;
  /// The block that the connection would give next.
  std::uint64_t next_ = 0;
  std::map<std::uint64_t, Buffer<char>> kept_;
};

Result<std::unique_ptr<InputFile>> RemotePlace::open(const PlacedFile& file) {
  return std::make_unique<Input>(*this, file);
}

Status RemotePlace::check_current(const PlacedFile& file) {
  const auto now = HG_TRY(find(file.path));
  if (!now) return fail(Errc::not_found, fmt::format("{} is gone.", printable(file.path, 1000)));
  if (now->version != file.version) return changed_meanwhile(file.path);
  return {};
}

Status RemotePlace::move(const PlacedFile& file, const std::string& to) {
  if (HG_TRY(find(to))) return fail(Errc::refused, fmt::format("{} exists.", printable(to, 1000)));
  HG_TRY(check_current(file));
  if (Status moved = rename(file.path, to); !moved) {
    if (!is_gone_or_changed(moved.error()) && !is_unreadable(moved.error())) return moved;
    // Servers do not say why a folder cannot be made, and most of these exist. The rename will.
    for (auto end = to.find('/', 1); end != std::string::npos; end = to.find('/', end + 1)) {
      std::ignore = make_folder(to.substr(0, end));
    }
    HG_TRY(check_current(file));
    HG_TRY(rename(file.path, to).transform_error([](Error error) {
      if (error.code == Errc::not_found) error.code = Errc::io;
      return error;
    }));
  }
  // A namesake that came between the check and the rename has not been loaded.
  const auto moved = HG_TRY(find(to));
  if (!moved || moved->size == file.size) return {};
  if (HG_TRY(find(file.path))) return moved_too_soon(to);
  HG_TRY(rename(to, file.path));
  return changed_meanwhile(file.path);
}

Status RemotePlace::remove(const PlacedFile& file) {
  Status removed = check_current(file).and_then([&] { return unlink(file.path); });
  return !removed && removed.error().code == Errc::not_found ? Status() : removed;
}

PlacedFile remote_file(std::string path, std::uint64_t size, Micros modified) {
  return {.path = std::move(path),
          .size = size,
          .modified = modified,
          .version = fmt::format("{} {}", size, modified)};
}

bool is_plain_name(std::string_view name) {
  return !name.empty() && name != "." && name != ".." && !name.contains('/') &&
         !name.contains('\0');
}

}  // namespace headgate
