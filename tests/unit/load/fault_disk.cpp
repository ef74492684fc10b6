#include "fault_disk.h"

#include <algorithm>
#include <cerrno>
#include <filesystem>
#include <utility>

#include "storage/files.h"
#include "support/sandbox.h"

namespace headgate::faults {
namespace {

class FaultInput final : public InputFile {
 public:
  FaultInput(FaultDisk& disk, std::string path, std::unique_ptr<InputFile> real)
      : disk_(disk), path_(std::move(path)), real_(std::move(real)) {}

  [[nodiscard]] std::optional<std::uint64_t> size() const override { return real_->size(); }
  Result<std::size_t> read(std::uint64_t offset, std::span<char> into) override {
    HG_TRY(disk_.attempt(Action::read, path_));
    return real_->read(offset, into);
  }
  Status check_unchanged() override { return real_->check_unchanged(); }

 private:
  FaultDisk& disk_;
  std::string path_;
  std::unique_ptr<InputFile> real_;
};

class FaultOutput final : public OutputFile {
 public:
  FaultOutput(FaultDisk& disk, std::string path, std::unique_ptr<OutputFile> real)
      : disk_(disk), path_(std::move(path)), real_(std::move(real)) {}

  Status append(std::string_view bytes) override {
    const Status allowed = disk_.attempt(Action::write, path_);
    // A write that fails may have got half way.
    HG_TRY(real_->append(allowed ? bytes : bytes.substr(0, bytes.size() / 2)));
    return allowed;
  }
  void start_write_back() override {}
  Status sync() override {
    HG_TRY(disk_.attempt(Action::sync, path_));
    disk_.note_synced(path_);
    return {};
  }

 private:
  FaultDisk& disk_;
  std::string path_;
  std::unique_ptr<OutputFile> real_;
};

/// A file that has one of its two sizes, and each page from one of its two versions.
std::string mix(std::string synced, const std::string& written, const auto& survives) {
  constexpr std::size_t page_bytes = 4096;
  if (survives()) synced.resize(written.size());
  const std::size_t shared = std::min(synced.size(), written.size());
  for (std::size_t page = 0; page < shared; page += page_bytes) {
    if (survives()) written.copy(&synced[page], std::min(page_bytes, shared - page), page);
  }
  return synced;
}

}  // namespace

DiskImage read_image(const std::string& folder) {
  DiskImage image;
  for (const auto& entry : std::filesystem::recursive_directory_iterator(folder)) {
    auto& bytes = image[entry.path().string().substr(folder.size() + 1)];
    if (!entry.is_directory()) bytes = sandbox::read_file(entry.path());
  }
  return image;
}

void write_image(const DiskImage& image, const std::string& folder) {
  for (const auto& [path, bytes] : image) {
    if (bytes) {
      sandbox::write_file(join_path(folder, path), *bytes);
    } else {
      std::filesystem::create_directory(join_path(folder, path));
    }
  }
}

FaultDisk::FaultDisk(std::string root) : root_(std::move(root)) {
  for (const auto& [path, bytes] : read_image(root_)) {
    names_[join_path(root_, path)] = std::make_shared<Node>(!bytes, bytes.value_or(""));
  }
  synced_names_ = names_;
  attach_sqlite(*this);
}

FaultDisk::~FaultDisk() {
  detach_sqlite(*this);
}

DiskImage FaultDisk::after_power_cut(Survivors survivors, std::mt19937& random) {
  const std::scoped_lock guard(mutex_);
  Names all = names_;
  all.insert(synced_names_.begin(), synced_names_.end());
  DiskImage image;
  for (const auto& [path, unused] : all) {
    const bool is_catalog = path.contains(".sqlite");
    const auto survives = [&] {
      if (survivors == Survivors::random) return random() % 2 == 0;
      return survivors == Survivors::catalog && is_catalog;
    };
    const Names& names = survives() ? names_ : synced_names_;
    const std::string relative = path.substr(root_.size() + 1);
    const bool has_parent = !relative.contains('/') || image.contains(parent_of(relative));
    if (!has_parent || !names.contains(path)) continue;

    const std::shared_ptr<Node>& node = names.at(path);
    if (node->is_folder) {
      image[relative] = std::nullopt;
    } else if (names_.contains(path) && names_.at(path) == node) {
      image[relative] = mix(node->synced_bytes, sandbox::read_file(path), survives);
    } else {
      image[relative] = node->synced_bytes;
    }
  }
  return image;
}

Result<std::unique_ptr<InputFile>> FaultDisk::open(const std::string& path) {
  HG_TRY(attempt(Action::read, path));
  return std::make_unique<FaultInput>(*this, path, HG_TRY(real_.open(path)));
}

Result<std::unique_ptr<MappedFile>> FaultDisk::map(const std::string& path) {
  HG_TRY(attempt(Action::read, path));
  return real_.map(path);
}

Result<std::unique_ptr<OutputFile>> FaultDisk::create(const std::string& path) {
  HG_TRY(attempt(Action::create, path));
  auto file = HG_TRY(real_.create(path));
  note_created(path);
  return std::make_unique<FaultOutput>(*this, path, std::move(file));
}

Status FaultDisk::rename(const std::string& from, const std::string& to) {
  const std::scoped_lock guard(mutex_);
  HG_TRY(attempt(Action::rename, from));
  HG_TRY(real_.rename(from, to));
  names_[to] = names_.extract(from).mapped();
  return {};
}

Status FaultDisk::remove(const std::string& path) {
  HG_TRY(attempt(Action::remove, path));
  HG_TRY(real_.remove(path));
  note_removed(path);
  return {};
}

Status FaultDisk::make_folder(const std::string& path) {
  HG_TRY(attempt(Action::create, path));
  HG_TRY(real_.make_folder(path));
  note_created(path, true);
  return {};
}

Status FaultDisk::sync_folder(const std::string& path) {
  HG_TRY(attempt(Action::sync_folder, path));
  note_folder_synced(path);
  return {};
}

Result<std::vector<FolderEntry>> FaultDisk::list(const std::string& folder) {
  HG_TRY(attempt(Action::read, folder));
  return real_.list(folder);
}

Result<std::optional<EntryKind>> FaultDisk::kind_of(const std::string& path) {
  HG_TRY(attempt(Action::read, path));
  return real_.kind_of(path);
}

Result<std::string> FaultDisk::canonical(const std::string& path) {
  HG_TRY(attempt(Action::read, path));
  return real_.canonical(path);
}

Result<std::unique_ptr<FileLock>> FaultDisk::lock(const std::string& path) {
  HG_TRY(attempt(Action::lock, path));
  return real_.lock(path);
}

Result<std::unique_ptr<FileLock>> FaultDisk::attend(const std::string& path) {
  HG_TRY(attempt(Action::lock, path));
  return real_.attend(path);
}

bool FaultDisk::is_abandoned(const std::string& path) {
  return attempt(Action::lock, path) && real_.is_abandoned(path);
}

int FaultDisk::fault(Action action, const std::string& path) {
  const std::scoped_lock guard(mutex_);
  const int cause = before_call ? before_call({action, path}) : 0;
  if (cause != 0) errno = cause;
  return cause;
}

Status FaultDisk::attempt(Action action, const std::string& path) {
  if (const int cause = fault(action, path)) return system_failure("use", path, cause);
  return {};
}

void FaultDisk::note_created(const std::string& path, bool is_folder) {
  const std::scoped_lock guard(mutex_);
  if (path.starts_with(root_ + "/")) names_.try_emplace(path, std::make_shared<Node>(is_folder));
}

void FaultDisk::note_removed(const std::string& path) {
  const std::scoped_lock guard(mutex_);
  names_.erase(path);
}

void FaultDisk::note_synced(const std::string& path) {
  const std::scoped_lock guard(mutex_);
  if (skips_sync && skips_sync({Action::sync, path})) return;
  if (names_.contains(path)) names_[path]->synced_bytes = sandbox::read_file(path);
}

void FaultDisk::note_folder_synced(const std::string& folder) {
  const std::scoped_lock guard(mutex_);
  if (skips_sync && skips_sync({Action::sync_folder, folder})) return;
  const auto is_inside = [&](const auto& name) { return parent_of(name.first) == folder; };
  std::erase_if(synced_names_, is_inside);
  std::ranges::copy_if(names_, std::inserter(synced_names_, synced_names_.end()), is_inside);
}

}  // namespace headgate::faults
