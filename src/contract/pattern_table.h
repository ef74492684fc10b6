#pragma once

#include <compare>
#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/buffer.h"
#include "contract/pattern_graph.h"

namespace re2 {
class RE2;
}

namespace headgate {

/// Says whether a pattern matches short texts, by a table of steps that it learns as texts need
/// them. RE2 does the same, but takes a lock and sets up a search for every text, which on short
/// ones is most of the work. Each thread needs its own.
class PatternTable {
 public:
  enum class Verdict : std::uint8_t { unknown, no, yes };

  /// What the tables that share it may still spend on learning. Without any, more is unknown.
  struct Budget {
    std::int64_t bytes = 8 << 20;
    std::int64_t steps = 32 << 20;
  };

  PatternTable(PatternGraph graph, Budget& budget);
  ~PatternTable();

  /// Unknown for a long text, and perhaps for one that is not UTF-8.
  [[nodiscard]] Verdict run(std::string_view text);
  /// The same for many at once, each followed by `padding_bytes` unless it is empty.
  void run_all(std::span<const std::string_view> texts, Verdict* verdicts);

 private:
  /// Where a state's row begins in `rows_`.
  using Row = std::uint32_t;
  enum class Side : std::uint8_t { edge, word, other };

  struct State {
    /// Those that follow the last character, in order.
    std::vector<PatternGraph::NodeId> nodes;
    Side last = Side::edge;
    /// The first bytes of the next character.
    std::string begun;

    auto operator<=>(const State&) const = default;
  };

  Row learn(Row from, char byte);
  Row row_of(State state);
  /// Lists the characters that may come next in `reached_`. Returns whether a match ends here.
  bool follow_empty_steps(const State& state, Side next);
  bool is_character(std::size_t which, std::string_view text);

  PatternGraph graph_;
  bool has_word_boundary_;
  Budget* budget_;
  std::vector<std::unique_ptr<re2::RE2>> characters_;
  /// For each state, the next for each byte, and then the verdict if the text ends.
  std::vector<Row> rows_;
  std::map<State, Row> known_;
  std::vector<const State*> states_;
  Row start_ = 0;
  std::vector<PatternGraph::NodeId> reached_;
};

}  // namespace headgate
