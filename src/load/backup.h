#pragma once

#include <cstddef>
#include <cstdint>
#include <string>

#include "base/result.h"
#include "catalog/home.h"
#include "catalog/ids.h"

namespace headgate {

struct BackupReport {
  /// Where the copy is. Absolute.
  std::string folder;
  /// The last commit that it holds.
  CommitId commit = 0;
  std::uint64_t tables = 0;
  std::uint64_t files = 0;
  std::uint64_t bytes = 0;
};

/// Copies the home as of one commit, history included, while loads go on. `folder` must be new or
/// empty (else Errc::refused). Each file is checked against its checksum (else Errc::corrupt).
/// The copy is itself a home, and becomes one only once it is whole and durable.
[[nodiscard]] Result<BackupReport> back_up(const Home& home, const std::string& folder,
                                           std::size_t workers);

/// Makes a home in `home_folder`, which must be new or empty, from a backup, likewise.
[[nodiscard]] Result<BackupReport> restore(const std::string& backup_folder,
                                           const std::string& home_folder, std::size_t workers,
                                           FileSystem& files = local_file_system(),
                                           Clock& clock = system_clock());

}  // namespace headgate
