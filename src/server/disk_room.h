#pragma once

#include <atomic>
#include <cstdint>
#include <optional>
#include <string>

#include "base/clock.h"
#include "base/result.h"

namespace headgate {

/// Keeps clients from filling the home's disk, so that commits, compaction and the commands that
/// make room still work. Thread-safe.
class DiskRoom {
 public:
  /// Without `free_bytes_min`, it keeps a twentieth of the disk, and at most 1 GiB.
  DiskRoom(std::string folder, std::optional<std::uint64_t> free_bytes_min);

  /// Fails with Errc::refused unless `bytes` more would leave that much. A home that is on no disk
  /// of this machine always has room.
  [[nodiscard]] Status check(std::uint64_t bytes);

 private:
  std::string folder_;
  std::optional<std::uint64_t> free_bytes_min_;
  std::atomic<Micros> minute_logged_ = -1;
};

}  // namespace headgate
