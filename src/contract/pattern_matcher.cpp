#include "contract/pattern_matcher.h"

#include <re2/re2.h>

#include <algorithm>
#include <utility>

namespace headgate {
namespace {

using Verdict = PatternTable::Verdict;

constexpr std::size_t texts_that_pay_for_a_table = 2000;

bool is_met(const Pattern::Clause& clause, std::string_view text, Verdict verdict) {
  if (verdict == Verdict::unknown) [[unlikely]]
    return clause.is_met(text);
  return (verdict == Verdict::yes) == clause.must_match;
}

}  // namespace

PatternTable* PatternMatcher::table_for(const Pattern::Clause& clause, std::size_t more_texts) {
  Use& use = uses_[clause.program];
  if (use.texts >= texts_that_pay_for_a_table) return use.table.get();
  use.texts += more_texts;
  if (use.texts >= texts_that_pay_for_a_table && budget_.bytes > 0) {
    if (auto graph = PatternGraph::of(clause.program->pattern())) {
      use.table = std::make_unique<PatternTable>(std::move(*graph), budget_);
    }
  }
  return use.table.get();
}

bool PatternMatcher::matches(const Pattern& pattern, std::string_view text) {
  return std::ranges::all_of(pattern.clauses(), [&](const Pattern::Clause& clause) {
    PatternTable* const table = table_for(clause, 1);
    return is_met(clause, text, table == nullptr ? Verdict::unknown : table->run(text));
  });
}

std::span<const std::uint8_t> PatternMatcher::match_all(const Pattern& pattern,
                                                        std::span<const std::string_view> texts) {
  matches_.assign(texts.size(), 1);
  for (const Pattern::Clause& clause : pattern.clauses()) {
    verdicts_.assign(texts.size(), Verdict::unknown);
    if (PatternTable* table = table_for(clause, texts.size())) {
      table->run_all(texts, verdicts_.data());
    }
    for (std::size_t index = 0; index < texts.size(); ++index) {
      if (!is_met(clause, texts[index], verdicts_[index])) matches_[index] = 0;
    }
  }
  return matches_;
}

}  // namespace headgate
