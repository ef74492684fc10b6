#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>

#include "base/result.h"

namespace headgate {

/// Bytes to be read: a file, or a stream such as standard input.
class InputFile {
 public:
  virtual ~InputFile() = default;

  /// The size when it was opened. A stream has none, and must be read once and in order.
  [[nodiscard]] virtual std::optional<std::uint64_t> size() const = 0;

  /// Fills `into` from `offset` on and returns the count, which is short only at the end.
  /// Thread-safe for a file that has a size.
  [[nodiscard]] virtual Result<std::size_t> read(std::uint64_t offset, std::span<char> into) = 0;

  /// Fails with Errc::bad_input if the file has been written to since it was opened.
  [[nodiscard]] virtual Status check_unchanged() = 0;
};

}  // namespace headgate
