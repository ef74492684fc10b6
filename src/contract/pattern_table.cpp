#include "contract/pattern_table.h"

#include <re2/re2.h>

#include <algorithm>
#include <array>
#include <bit>
#include <utility>

#include "value/digits.h"
#include "value/text.h"

namespace headgate {
namespace {

using Kind = PatternGraph::Kind;

constexpr std::size_t text_bytes_max = padding_bytes;
constexpr std::size_t verdict_column = 256;
/// Rows that began a power of two apart would evict each other from the cache.
constexpr std::uint32_t row_size = 256 + 16;
/// No byte leads out of these two.
constexpr std::uint32_t not_learnt = 0;
constexpr std::uint32_t matched = row_size;
/// What asking RE2 about one character costs, in steps along the graph.
constexpr std::int64_t steps_to_ask = 16;

bool is_word(char c) {
  return is_digit(c) || c == '_' || ((c | ' ') >= 'a' && (c | ' ') <= 'z');
}

}  // namespace

PatternTable::PatternTable(PatternGraph graph, Budget& budget)
    : graph_(std::move(graph)),
      has_word_boundary_(
          std::ranges::contains(graph_.nodes, Kind::word_boundary, &PatternGraph::Node::kind)),
      budget_(&budget),
      characters_(graph_.characters.size()),
      rows_(row_size, not_learnt),
      states_(2) {
  rows_.resize(rows_.size() + row_size, matched);
  rows_[matched + verdict_column] = std::to_underlying(Verdict::yes);
  start_ = row_of({});
}

PatternTable::~PatternTable() = default;

PatternTable::Verdict PatternTable::run(std::string_view text) {
  if (text.size() > text_bytes_max) return Verdict::unknown;
  Row row = start_;
  for (const char byte : text) {
    const Row next = rows_[row + static_cast<unsigned char>(byte)];
    row = next != not_learnt ? next : learn(row, byte);
    if (row <= matched) break;
  }
  return static_cast<Verdict>(rows_[row + verdict_column]);
}

// Each step waits for the one before, so several texts go side by side. All go as far as the
// longest, into their padding, and each one's verdict is taken from where it stood at its end.
void PatternTable::run_all(std::span<const std::string_view> texts, Verdict* verdicts) {
  constexpr std::size_t abreast = 6;
  static constexpr std::array<char, text_bytes_max> blank{};
  std::array<std::array<Row, abreast>, text_bytes_max + 1> trail;
  trail.front().fill(start_);
  for (; texts.size() >= abreast; texts = texts.subspan(abreast)) {
    std::array<const unsigned char*, abreast> bytes{};
    std::size_t longest = 0;
    for (std::size_t lane = 0; lane < abreast; ++lane) {
      const std::string_view text = texts[lane];
      bytes[lane] =
          reinterpret_cast<const unsigned char*>(text.empty() ? blank.data() : text.data());
      longest = std::max(longest, text.size() > text_bytes_max ? 0 : text.size());
    }
    const Row* const rows = rows_.data();
    std::array<Row, abreast> at = trail.front();
    for (std::size_t offset = 0; offset < longest; ++offset) {
#pragma GCC unroll 8
      for (std::size_t lane = 0; lane < abreast; ++lane) {
        trail[offset + 1][lane] = at[lane] = rows[at[lane] + bytes[lane][offset]];
      }
    }
    for (std::size_t lane = 0; lane < abreast; ++lane) {
      const std::size_t size = texts[lane].size();
      const Row row = size > text_bytes_max ? not_learnt : trail[size][lane];
      *verdicts++ =
          row == not_learnt ? run(texts[lane]) : static_cast<Verdict>(rows_[row + verdict_column]);
    }
  }
  for (const std::string_view text : texts) *verdicts++ = run(text);
}

PatternTable::Row PatternTable::learn(Row from, char byte) {
  if (budget_->bytes <= 0 || budget_->steps <= 0) return not_learnt;
  const State& state = *states_[from / row_size];
  const std::string character = state.begun + byte;
  const auto size = std::countl_one(static_cast<unsigned char>(character.front()));
  Row row = matched;
  if (std::cmp_less(character.size(), size) && size <= 4) {
    row = row_of({.nodes = state.nodes, .last = state.last, .begun = character});
  } else if (!is_utf8(character)) {
    return not_learnt;
  } else if (State next{.last = has_word_boundary_ && is_word(byte) ? Side::word : Side::other};
             !follow_empty_steps(state, next.last)) {
    for (const PatternGraph::NodeId id : reached_) {
      const PatternGraph::Node node = graph_.nodes[id];
      if (is_character(node.other, character)) next.nodes.push_back(node.next);
    }
    std::ranges::sort(next.nodes);
    next.nodes.erase(std::ranges::unique(next.nodes).begin(), next.nodes.end());
    row = row_of(std::move(next));
  }
  return rows_[from + static_cast<unsigned char>(byte)] = row;
}

PatternTable::Row PatternTable::row_of(State state) {
  const auto [place, is_new] = known_.try_emplace(std::move(state), rows_.size());
  const auto& [stored, row] = *place;
  if (!is_new) return row;
  budget_->bytes -= static_cast<std::int64_t>((row_size * sizeof(Row)) +
                                              (stored.nodes.size() * sizeof(PatternGraph::NodeId)));
  states_.push_back(&stored);
  rows_.resize(rows_.size() + row_size, not_learnt);
  if (stored.begun.empty()) {
    const bool is_match = follow_empty_steps(stored, Side::edge);
    rows_[row + verdict_column] = std::to_underlying(is_match ? Verdict::yes : Verdict::no);
  }
  return row;
}

bool PatternTable::follow_empty_steps(const State& state, Side next) {
  reached_.clear();
  std::vector<bool> is_seen(graph_.nodes.size());
  std::vector<PatternGraph::NodeId> waiting = state.nodes;
  waiting.push_back(graph_.start);  // A match may begin anywhere.
  while (!waiting.empty()) {
    const PatternGraph::NodeId id = waiting.back();
    waiting.pop_back();
    --budget_->steps;
    if (is_seen[id]) continue;
    is_seen[id] = true;
    const PatternGraph::Node node = graph_.nodes[id];
    if (node.kind == Kind::match) return true;
    if (node.kind == Kind::character) reached_.push_back(id);
    if (node.kind == Kind::fork) waiting.push_back(node.other);
    if (node.kind == Kind::fork || (node.kind == Kind::text_start && state.last == Side::edge) ||
        (node.kind == Kind::text_end && next == Side::edge) ||
        (node.kind == Kind::word_boundary && (state.last == Side::word) != (next == Side::word))) {
      waiting.push_back(node.next);
    }
  }
  return false;
}

bool PatternTable::is_character(std::size_t which, std::string_view text) {
  std::unique_ptr<RE2>& program = characters_[which];
  if (!program) {
    program = std::make_unique<RE2>(graph_.characters[which], RE2::Quiet);
    HG_ASSERT(program->ok());
    budget_->bytes -= 1024 + (program->ProgramSize() * std::int64_t{32});
  }
  budget_->steps -= steps_to_ask;
  return RE2::FullMatch(text, *program);
}

}  // namespace headgate
