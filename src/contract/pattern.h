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
  struct Clause {
    std::shared_ptr<const re2::RE2> program;
    bool must_match = true;

    [[nodiscard]] bool is_met(std::string_view text) const;
  };

  /// Fails with a phrase that names what RE2 cannot run.
  [[nodiscard]] static std::expected<Pattern, std::string> compile(std::string_view ecma);

  /// Whether it matches anywhere in `text`, which is UTF-8.
  [[nodiscard]] bool matches(std::string_view text) const;

  /// It matches a text that meets them all.
  [[nodiscard]] const std::vector<Clause>& clauses() const { return clauses_; }
  [[nodiscard]] std::size_t instruction_count() const;
  /// Whether both were written alike.
  [[nodiscard]] bool operator==(const Pattern& other) const;

 private:
  std::vector<Clause> clauses_;
};

}  // namespace headgate
