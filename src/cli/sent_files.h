#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <string>

#include "service/spool.h"
#include "storage/file_system.h"

namespace headgate {

/// All the files that a remote command has: those that its client sent, kept in one spool,
/// and one that it may create, which goes straight back. No name becomes a path.
class SentFiles final : public FileSystem {
 public:
  /// Set before the first file is begun.
  std::shared_ptr<Spool> spool;

  /// A file's name, as the client gave it, and its canonical path on the client.
  [[nodiscard]] Status begin_file(std::string name, std::string path);
  /// Adds to the file that was last begun.
  [[nodiscard]] Status append(std::string_view bytes);
  /// After the last byte, and before any file is opened.
  [[nodiscard]] Status finish();

  std::function<Status(std::string_view)> send_back;

  Result<std::unique_ptr<InputFile>> open(const std::string& path) override;
  Result<std::unique_ptr<OutputFile>> create(const std::string& path) override;
  Result<std::optional<EntryKind>> kind_of(const std::string& path) override;
  Result<std::string> canonical(const std::string& path) override;
  Status rename(const std::string&, const std::string&) override { return {}; }
  Status remove(const std::string&) override { return {}; }
  Status sync_folder(const std::string&) override { return {}; }

  Result<std::unique_ptr<MappedFile>> map(const std::string& path) override { return unsent(path); }
  Status make_folder(const std::string& path) override { return unsent(path); }
  Result<std::vector<FolderEntry>> list(const std::string& path) override { return unsent(path); }
  Result<std::unique_ptr<FileLock>> lock(const std::string& path) override { return unsent(path); }

 private:
  struct Part {
    std::string canonical;
    std::uint64_t offset = 0;
    std::uint64_t bytes = 0;
  };

  [[nodiscard]] static std::unexpected<Error> unsent(const std::string& path);

  std::unique_ptr<InputFile> spooled_;
  std::map<std::string, Part> parts_;
  Part* last_ = nullptr;
};

}  // namespace headgate
