#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "contract/contract.h"

namespace headgate {

enum class Compression : std::uint8_t { none, gzip, zstd };

/// What a file's extensions say of it, in any letter case.
struct NameHints {
  std::optional<FileFormat> format;
  Compression compression = Compression::none;
  /// For a header that suits every separator, as one with a single name does.
  char separator = ',';
};

[[nodiscard]] NameHints hints_of_name(std::string_view name);

}  // namespace headgate
