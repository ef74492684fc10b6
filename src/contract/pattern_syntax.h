#pragma once

#include <expected>
#include <string>
#include <string_view>
#include <vector>

namespace headgate {

/// An RE2 pattern that a text must match, or must not.
struct PatternClause {
  std::string syntax;
  bool must_match = true;
};

/// Rewrites an ECMA-262 pattern, read as with the `u` flag, so that RE2 gives it the same meaning.
/// Each lookahead that directly follows its opening `^` becomes a clause of its own. Fails with a
/// phrase that names what has no equivalent.
[[nodiscard]] std::expected<std::vector<PatternClause>, std::string> translate_pattern(
    std::string_view ecma);

}  // namespace headgate
