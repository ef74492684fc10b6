#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "load/wording.h"  // IWYU pragma: export

namespace headgate {

/// `1.5 MB`.
[[nodiscard]] std::string size_text(std::uint64_t bytes);
/// A user's text, whole, on one line.
[[nodiscard]] std::string one_line(std::string_view text);
/// A word that a shell reads back as `text`, and that is safe to print.
[[nodiscard]] std::string shell_word(std::string_view text);

}  // namespace headgate
