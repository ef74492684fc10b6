#pragma once

#include <cstddef>
#include <expected>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

namespace re2 {
class RE2;
}

namespace headgate {

/// An ECMA-262 regular expression, run by RE2 in time linear in the text. Thread-safe, and cheap
/// to copy.
class Pattern {
 public:
  /// Fails with a phrase that names what RE2 cannot run.
  [[nodiscard]] static std::expected<Pattern, std::string> compile(std::string_view ecma);

  /// Whether it matches anywhere in `text`, which is UTF-8.
  [[nodiscard]] bool matches(std::string_view text) const;

  [[nodiscard]] std::size_t instruction_count() const;
  /// Whether both were written alike.
  [[nodiscard]] bool operator==(const Pattern& other) const;

 private:
  struct Clause {
    std::shared_ptr<const re2::RE2> program;
    bool must_match = true;
  };
  std::vector<Clause> clauses_;
};

}  // namespace headgate
