#include "contract/pattern.h"

#include <gtest/gtest.h>

#include <random>
#include <string>
#include <vector>

#include "base/text_arena.h"
#include "contract/pattern_matcher.h"
#include "contract/pattern_syntax.h"

namespace headgate {
namespace {

using Verdict = PatternTable::Verdict;

class Maker {
 public:
  std::string one_of(std::initializer_list<const char*> choices) {
    return choices.begin()[random_() % choices.size()];
  }

  std::string pattern(int depth) {
    std::string text;
    for (auto terms = random_() % 4; terms > 0; --terms) {
      text += depth > 0 && random_() % 3 == 0
                  ? one_of({"(", "(?:", "(?<n>"}) + pattern(depth - 1) + ")"
                  : one_of({"a",       "b",     "é",          ".", "\\.", "\\d",   "\\w",
                            "\\S",     "\\x61", "\\u{1F600}", "]", "}",   "[a-c]", "[^b\\]]",
                            "[\\s(|]", "[]",    "\\p{Greek}", "^", "$",   "\\b"});
      text += one_of({"", "", "", "*", "+", "?", "*?", "{2}", "{0}", "{1,3}", "{2,}", "|"});
    }
    return text;
  }

  std::vector<std::string_view> texts(std::size_t count) {
    std::vector<std::string_view> made;
    while (made.size() < count) {
      std::string text;
      for (auto left = random_() % (made.size() % 50 == 0 ? 200 : 6); left > 0; --left) {
        text += one_of({"a", "a", "b", "c", "7", ".", " ", "\n", "]", "é", "λ", "😀"});
      }
      made.push_back(arena_.copy(text));
    }
    return made;
  }

 private:
  std::mt19937 random_{1};  // NOLINT(bugprone-random-generator-seed): a failure must repeat.
  TextArena arena_;
};

TEST(PatternTable, AgreesWithRe2) {
  Maker make;
  const std::vector<std::string_view> texts = make.texts(200);
  std::array<std::size_t, 3> counts{};
  for (int round = 0; round < 1000; ++round) {
    const std::string ecma = make.one_of({"", "^"}) + make.pattern(2) + make.one_of({"", "$"});
    const auto pattern = Pattern::compile(ecma);
    if (!pattern) continue;
    const auto graph = PatternGraph::of(translate_pattern(ecma)->front().syntax);
    ASSERT_TRUE(graph) << ecma;
    PatternTable::Budget budget;
    if (round % 10 == 0) budget.steps = 500;
    std::vector<Verdict> verdicts(texts.size());
    PatternTable(*graph, budget).run_all(texts, verdicts.data());
    for (std::size_t index = 0; index < texts.size(); ++index) {
      ++counts.at(std::to_underlying(verdicts[index]));
      if (verdicts[index] == Verdict::unknown) continue;
      ASSERT_EQ(verdicts[index] == Verdict::yes, pattern->matches(texts[index]))
          << ecma << " on " << texts[index];
    }
  }
  EXPECT_GT(counts[std::to_underlying(Verdict::yes)], 30'000);
  EXPECT_GT(counts[std::to_underlying(Verdict::no)], 30'000);
}

TEST(PatternMatcher, AgreesWithRe2WhereATableDoesNotServe) {
  const std::vector<std::string_view> texts = Maker().texts(5000);
  for (const char* ecma : {"^(?!a)(?=.*7).", "(?i)A", "a\\B", "a{,2}", "a{01}", "a.{14}$"}) {
    const Pattern pattern = *Pattern::compile(ecma);
    PatternMatcher matcher;
    const auto matches = matcher.match_all(pattern, texts);
    for (std::size_t index = 0; index < texts.size(); ++index) {
      ASSERT_EQ(matches[index] != 0, pattern.matches(texts[index]))
          << ecma << " on " << texts[index];
      ASSERT_EQ(matches[index] != 0, matcher.matches(pattern, texts[index])) << ecma;
    }
  }
}

}  // namespace
}  // namespace headgate
