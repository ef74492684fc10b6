#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace headgate {

/// A pattern's structure, as a nondeterministic automaton. What each of its characters and
/// classes matches is left to RE2.
struct PatternGraph {
  using NodeId = std::uint16_t;
  enum class Kind : std::uint8_t { match, character, fork, text_start, text_end, word_boundary };

  struct Node {
    Kind kind = Kind::match;
    NodeId next = 0;
    /// A fork's other way, or a character's place in `characters`.
    NodeId other = 0;
  };

  std::vector<Node> nodes;
  NodeId start = 0;
  /// RE2 patterns of one character each.
  std::vector<std::string> characters;

  /// `syntax` comes from translate_pattern(), and RE2 has accepted it. Nothing if it is very large,
  /// or has flags, `\B` or a brace that stands for itself.
  [[nodiscard]] static std::optional<PatternGraph> of(std::string_view syntax);
};

}  // namespace headgate
