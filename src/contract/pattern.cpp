#include "contract/pattern.h"

#include <re2/re2.h>

#include <algorithm>

#include "base/result.h"
#include "contract/pattern_syntax.h"
#include "value/text.h"

namespace headgate {

std::expected<Pattern, std::string> Pattern::compile(std::string_view ecma) {
  RE2::Options options;
  options.set_log_errors(false);
  options.set_never_capture(true);
  Pattern pattern;
  const std::vector<PatternClause> clauses = HG_TRY(translate_pattern(ecma));
  // RE2 bounds each program, so this bounds the work before the contract's own limit is checked.
  constexpr std::size_t lookaheads_max = 8;
  if (clauses.size() > lookaheads_max + 1) return std::unexpected("it has more than 8 lookaheads");
  for (const auto& [syntax, must_match] : clauses) {
    auto program = std::make_shared<const RE2>(syntax, options);
    if (!program->ok()) return std::unexpected(printable(program->error()));
    pattern.clauses_.push_back({.program = std::move(program), .must_match = must_match});
  }
  return pattern;
}

bool Pattern::Clause::is_met(std::string_view text) const {
  return program->Match(text, 0, text.size(), RE2::UNANCHORED, nullptr, 0) == must_match;
}

bool Pattern::matches(std::string_view text) const {
  return std::ranges::all_of(clauses_,
                             [text](const Clause& clause) { return clause.is_met(text); });
}

std::size_t Pattern::instruction_count() const {
  std::size_t count = 0;
  for (const Clause& clause : clauses_) count += clause.program->ProgramSize();
  return count;
}

bool Pattern::operator==(const Pattern& other) const {
  return std::ranges::equal(clauses_, other.clauses_, [](const Clause& left, const Clause& right) {
    return left.must_match == right.must_match &&
           left.program->pattern() == right.program->pattern();
  });
}

}  // namespace headgate
