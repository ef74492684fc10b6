#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "contract/pattern.h"
#include "contract/pattern_table.h"

namespace headgate {

/// Gives the verdicts of Pattern::matches(), and several times as fast once a pattern has been
/// used often enough to pay for a PatternTable. Each thread needs its own.
class PatternMatcher {
 public:
  PatternMatcher() = default;
  PatternMatcher(const PatternMatcher&) = delete;
  PatternMatcher& operator=(const PatternMatcher&) = delete;
  ~PatternMatcher() = default;

  [[nodiscard]] bool matches(const Pattern& pattern, std::string_view text);
  /// A 1 or a 0 for each text, until the next call. Each is followed by `padding_bytes` unless it
  /// is empty.
  [[nodiscard]] std::span<const std::uint8_t> match_all(const Pattern& pattern,
                                                        std::span<const std::string_view> texts);

 private:
  struct Use {
    std::size_t texts = 0;
    std::unique_ptr<PatternTable> table;
  };

  /// Null while, or if, RE2 is to do the work.
  PatternTable* table_for(const Pattern::Clause& clause, std::size_t more_texts);

  PatternTable::Budget budget_;
  std::unordered_map<std::shared_ptr<const re2::RE2>, Use> uses_;
  std::vector<PatternTable::Verdict> verdicts_;
  std::vector<std::uint8_t> matches_;
};

}  // namespace headgate
