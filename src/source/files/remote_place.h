#pragma once

#include <cstdint>
#include <memory>
#include <mutex>
#include <optional>
#include <span>
#include <string>

#include "base/result.h"
#include "source/files/place.h"

namespace headgate {

/// A place behind one connection, which sends one file at a time and from front to back.
class RemotePlace : public Place {
 public:
  /// Workers may read the input a little out of order.
  [[nodiscard]] Result<std::unique_ptr<InputFile>> open(const PlacedFile& file) final;
  [[nodiscard]] Status move(const PlacedFile& file, const std::string& to) final;
  [[nodiscard]] Status remove(const PlacedFile& file) final;

 protected:
  /// Fills `into`, which ends within the file. It is quick if it goes on where the last call ended.
  [[nodiscard]] virtual Status fetch(const PlacedFile& file, std::uint64_t offset,
                                     std::span<char> into) = 0;
  /// It need not make folders, and may replace `to`.
  [[nodiscard]] virtual Status rename(const std::string& from, const std::string& to) = 0;
  [[nodiscard]] virtual Status unlink(const std::string& path) = 0;
  [[nodiscard]] virtual Status make_folder(const std::string& path) = 0;

  /// Fails unless the server still has that version.
  [[nodiscard]] Status check_current(const PlacedFile& file);

 private:
  class Input;

  /// Held by inputs while they use the connection.
  std::mutex mutex_;
};

/// For a server that gives a file's size and its time, in whole seconds or not at all.
[[nodiscard]] PlacedFile remote_file(std::string path, std::uint64_t size, Micros modified);

/// Whether a name that a server listed can be one part of a path.
[[nodiscard]] bool is_plain_name(std::string_view name);

}  // namespace headgate
