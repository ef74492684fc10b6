#pragma once

#include <cstddef>
#include <cstdint>
#include <string>

#include "base/result.h"

namespace headgate {

inline constexpr std::size_t record_bytes_max = 16 << 20;
/// After decompression.
inline constexpr std::uint64_t file_bytes_max = std::uint64_t{100} << 30;

[[nodiscard]] inline std::unexpected<Error> record_too_long(std::int64_t line) {
  return fail(Errc::bad_input, "line " + std::to_string(line) +
                                   ": the record is past the limit of 16 MiB. Shorten it, or "
                                   "check the file's line ends.");
}

[[nodiscard]] inline std::unexpected<Error> file_too_large() {
  return fail(Errc::bad_input,
              "the file is past the limit of 100 GiB after decompression. Split it.");
}

}  // namespace headgate
