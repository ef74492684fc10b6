#pragma once

#include <expected>
#include <string>
#include <string_view>

namespace headgate {

/// Rewrites an ECMA-262 pattern, read as with the `u` flag, so that RE2 gives it the same meaning.
/// Fails with a phrase that names what has no equivalent.
[[nodiscard]] std::expected<std::string, std::string> translate_pattern(std::string_view ecma);

}  // namespace headgate
