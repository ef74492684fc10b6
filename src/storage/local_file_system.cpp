#include <dirent.h>
#include <fcntl.h>
#include <fmt/format.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <system_error>
#include <utility>

#include "storage/file_system.h"
#include "storage/files.h"

namespace headgate {
namespace {

/// The umask decides who else may read and write.
constexpr mode_t file_mode = 0666;
constexpr mode_t folder_mode = 0777;
constexpr int pipe_bytes = 1 << 20;

/// Repeats a system call for as long as signals interrupt it.
auto uninterrupted(auto call) {
  auto result = call();
  while (result < 0 && errno == EINTR) result = call();
  return result;
}

/// An open file, and its path for messages.
class Descriptor {
 public:
  static Result<Descriptor> open(const std::string& path, int flags, std::string_view action) {
    const int number =
        uninterrupted([&] { return ::open(path.c_str(), flags | O_CLOEXEC, file_mode); });
    if (number < 0) return system_failure(action, path, errno);
    return Descriptor(number, path);
  }
  Descriptor(int number, std::string path) : number_(number), path_(std::move(path)) {}
  Descriptor(Descriptor&& other) noexcept
      : number_(std::exchange(other.number_, -1)), path_(std::move(other.path_)) {}
  Descriptor& operator=(Descriptor&&) = delete;
  ~Descriptor() {
    if (number_ >= 0) ::close(number_);
  }

  [[nodiscard]] int number() const { return number_; }
  [[nodiscard]] std::unexpected<Error> failure(std::string_view action) const {
    return system_failure(action, path_, errno);
  }
  [[nodiscard]] Result<struct stat> status() const {
    struct stat status{};
    if (::fstat(number_, &status) != 0) return failure("inspect");
    return status;
  }

 private:
  int number_;
  std::string path_;
};

class LocalInput final : public InputFile {
 public:
  /// Without `opened` it is a stream.
  LocalInput(Descriptor file, std::optional<struct stat> opened)
      : file_(std::move(file)), opened_(opened) {
    // With room for a whole block, a pipe's writer goes on while the last one is decoded.
    if (!opened_) ::fcntl(file_.number(), F_SETPIPE_SZ, pipe_bytes);
  }

  [[nodiscard]] std::optional<std::uint64_t> size() const override {
    if (!opened_) return std::nullopt;
    return opened_->st_size;
  }

  Result<std::size_t> read(std::uint64_t offset, std::span<char> into) override {
    std::size_t filled = 0;
    while (filled < into.size() && !stream_ended_) {
      const std::span<char> rest = into.subspan(filled);
      const ssize_t count = uninterrupted([&] {
        return opened_ ? ::pread(file_.number(), rest.data(), rest.size(),
                                 static_cast<off_t>(offset + filled))
                       : ::read(file_.number(), rest.data(), rest.size());
      });
      if (count < 0) return file_.failure("read");
      if (count == 0) {
        // A terminal would wait for more if it were asked again.
        if (!opened_) stream_ended_ = true;
        break;
      }
      filled += static_cast<std::size_t>(count);
    }
    return filled;
  }

  Status check_unchanged() override {
    if (!opened_) return {};
    const struct stat now = HG_TRY(file_.status());
    if (now.st_size == opened_->st_size && now.st_mtim.tv_sec == opened_->st_mtim.tv_sec &&
        now.st_mtim.tv_nsec == opened_->st_mtim.tv_nsec) {
      return {};
    }
    return fail(Errc::bad_input,
                "the file changed while it was being read. Send it again once it is complete.");
  }

 private:
  Descriptor file_;
  std::optional<struct stat> opened_;
  bool stream_ended_ = false;
};

class LocalOutput final : public OutputFile {
 public:
  explicit LocalOutput(Descriptor file) : file_(std::move(file)) {}

  Status append(std::string_view bytes) override {
    while (!bytes.empty()) {
      const ssize_t count =
          uninterrupted([&] { return ::write(file_.number(), bytes.data(), bytes.size()); });
      if (count < 0) return file_.failure("write");
      bytes.remove_prefix(static_cast<std::size_t>(count));
      size_ += count;
    }
    return {};
  }

  void start_write_back() override {
    // The last page is left out, as the next append would have to wait for it.
    const off_t end = size_ - (size_ % ::getpagesize());
    if (end == written_back_) return;
    // Only a hint: sync() reports any failure.
    ::sync_file_range(file_.number(), written_back_, end - written_back_, SYNC_FILE_RANGE_WRITE);
    written_back_ = end;
  }

  void drop_cached() override {
    // The system passes over pages that are still being written, so each is offered several times.
    const off_t begin = std::max<off_t>(0, written_back_ - (16 << 20));
    const off_t end = written_back_ - (3 << 20);
    if (end > begin) ::posix_fadvise(file_.number(), begin, end - begin, POSIX_FADV_DONTNEED);
  }

  Status sync() override {
    if (uninterrupted([&] { return ::fdatasync(file_.number()); }) != 0) {
      return file_.failure("sync");
    }
    return {};
  }

 private:
  Descriptor file_;
  off_t size_ = 0;
  off_t written_back_ = 0;
};

class LocalMapping final : public MappedFile {
 public:
  LocalMapping(void* address, std::size_t size) : address_(address), size_(size) {}
  LocalMapping(LocalMapping&&) = delete;
  ~LocalMapping() override {
    if (size_ > 0) ::munmap(address_, size_);
  }

  [[nodiscard]] std::string_view bytes() const override {
    return {static_cast<const char*>(address_), size_};
  }

 private:
  void* address_;
  std::size_t size_;
};

class LocalLock final : public FileLock {
 public:
  explicit LocalLock(Descriptor file) : file_(std::move(file)) {}

 private:
  Descriptor file_;
};

/// A lock from flock belongs to the descriptor, so it excludes other threads too.
Result<std::unique_ptr<FileLock>> take_lock(const std::string& path, int operation) {
  Descriptor file = HG_TRY(Descriptor::open(path, O_RDWR | O_CREAT, "lock"));
  if (uninterrupted([&] { return ::flock(file.number(), operation); }) != 0) {
    return file.failure("lock");
  }
  return std::make_unique<LocalLock>(std::move(file));
}

class LocalFileSystem final : public FileSystem {
 public:
  Result<std::unique_ptr<InputFile>> open(const std::string& path) override {
    Descriptor file = HG_TRY(Descriptor::open(path, O_RDONLY | O_NOCTTY, "open"));
    const struct stat status = HG_TRY(file.status());
    if (S_ISDIR(status.st_mode)) return system_failure("read", path, EISDIR);
    return std::make_unique<LocalInput>(
        std::move(file), S_ISREG(status.st_mode) ? std::optional(status) : std::nullopt);
  }

  Result<std::unique_ptr<MappedFile>> map(const std::string& path) override {
    const Descriptor file = HG_TRY(Descriptor::open(path, O_RDONLY, "open"));
    const auto size = static_cast<std::size_t>(HG_TRY(file.status()).st_size);
    void* address =
        size == 0 ? nullptr : ::mmap(nullptr, size, PROT_READ, MAP_SHARED, file.number(), 0);
    if (address == MAP_FAILED) return file.failure("map");
    return std::make_unique<LocalMapping>(address, size);
  }

  Result<std::unique_ptr<OutputFile>> create(const std::string& path) override {
    return std::make_unique<LocalOutput>(
        HG_TRY(Descriptor::open(path, O_WRONLY | O_CREAT | O_EXCL, "create")));
  }

  Status rename(const std::string& from, const std::string& to) override {
    if (std::rename(from.c_str(), to.c_str()) != 0) return system_failure("rename", from, errno);
    return {};
  }

  Status remove(const std::string& path) override {
    if (std::remove(path.c_str()) == 0 || errno == ENOENT) return {};
    return system_failure("remove", path, errno);
  }

  Status make_folder(const std::string& path) override {
    if (::mkdir(path.c_str(), folder_mode) == 0) return {};
    const int cause = errno;
    if (HG_TRY(kind_of(path)) == EntryKind::folder) return {};
    return system_failure("make the folder", path, cause);
  }

  Status sync_folder(const std::string& path) override {
    const Descriptor folder = HG_TRY(Descriptor::open(path, O_RDONLY | O_DIRECTORY, "open"));
    // EINVAL comes from file systems on which a folder has nothing to sync.
    if (uninterrupted([&] { return ::fsync(folder.number()); }) == 0 || errno == EINVAL) return {};
    return folder.failure("sync");
  }

  Result<std::vector<FolderEntry>> list(const std::string& folder) override {
    const std::unique_ptr<DIR, int (*)(DIR*)> stream(::opendir(folder.c_str()), ::closedir);
    if (!stream) return system_failure("list", folder, errno);
    std::vector<FolderEntry> entries;
    while (true) {
      errno = 0;
      const dirent* entry = ::readdir(stream.get());
      if (entry == nullptr) break;
      const std::string name = entry->d_name;
      if (name == "." || name == "..") continue;
      const EntryKind kind =
          entry->d_type == DT_REG
              ? EntryKind::file
              : kind_of(join_path(folder, name)).value_or(std::nullopt).value_or(EntryKind::other);
      entries.push_back({.name = name, .kind = kind});
    }
    if (errno != 0) return system_failure("list", folder, errno);
    std::ranges::sort(entries, {}, &FolderEntry::name);
    return entries;
  }

  Result<std::optional<EntryKind>> kind_of(const std::string& path) override {
    struct stat status{};
    if (::stat(path.c_str(), &status) != 0) {
      if (errno == ENOENT || errno == ENOTDIR) return std::nullopt;
      return system_failure("inspect", path, errno);
    }
    if (S_ISREG(status.st_mode)) return EntryKind::file;
    return S_ISDIR(status.st_mode) ? EntryKind::folder : EntryKind::other;
  }

  Result<std::string> canonical(const std::string& path) override {
    const std::unique_ptr<char, void (*)(void*)> resolved(::realpath(path.c_str(), nullptr),
                                                          std::free);
    if (!resolved) return system_failure("find", path, errno);
    return resolved.get();
  }

  Result<std::unique_ptr<FileLock>> lock(const std::string& path) override {
    return take_lock(path, LOCK_EX);
  }

  Result<std::unique_ptr<FileLock>> attend(const std::string& path) override {
    return take_lock(path, LOCK_SH);
  }

  bool is_abandoned(const std::string& path) override {
    return take_lock(path, LOCK_EX | LOCK_NB).has_value();
  }
};

}  // namespace

std::unexpected<Error> system_failure(std::string_view action, std::string_view path, int cause) {
  const bool is_full = cause == ENOSPC || cause == EDQUOT;
  const std::string reason = is_full ? "the disk is full. Free some space and try again"
                                     : std::generic_category().message(cause);
  return fail(cause == ENOENT ? Errc::not_found : Errc::io,
              fmt::format("cannot {} {}: {}.", action, path, reason));
}

FileSystem& local_file_system() {
  static LocalFileSystem files;
  return files;
}

std::unique_ptr<InputFile> standard_input() {
  return std::make_unique<LocalInput>(
      Descriptor(::fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0), "standard input"), std::nullopt);
}

}  // namespace headgate
