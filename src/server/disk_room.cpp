#include "server/disk_room.h"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>

#include "base/steady_clock.h"
#include "work/log.h"

namespace headgate {

DiskRoom::DiskRoom(std::string folder, std::optional<std::uint64_t> free_bytes_min)
    : folder_(std::move(folder)), free_bytes_min_(free_bytes_min) {}

Status DiskRoom::check(std::uint64_t bytes) {
  std::error_code no_disk;
  const std::filesystem::space_info disk = std::filesystem::space(folder_, no_disk);
  // Some file systems tell no size.
  if (no_disk || disk.capacity == 0) return {};
  const std::uint64_t kept =
      free_bytes_min_.value_or(std::min<std::uint64_t>(disk.capacity / 20, 1 << 30));
  if (disk.available >= kept + bytes) return {};

  if (const Micros minute = steady_now() / micros_in_minute;
      minute_logged_.exchange(minute) != minute) {
    log_line(fmt::format(
        "Data is being refused: the disk of {} has {} MB free, a request needs {} MB, and "
        "--min-free keeps {} MB.",
        folder_, disk.available / 1'000'000, bytes / 1'000'000, kept / 1'000'000));
  }
  return fail(Errc::refused,
              "the server's disk has no room for this, and none of it was kept. Tell its operator, "
              "and send it again once there is.");
}

}  // namespace headgate
