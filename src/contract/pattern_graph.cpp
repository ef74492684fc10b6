#include "contract/pattern_graph.h"

#include <algorithm>
#include <cstddef>
#include <utility>

#include "value/digits.h"

namespace headgate {
namespace {

using Kind = PatternGraph::Kind;
using NodeId = PatternGraph::NodeId;

constexpr std::size_t node_count_max = 4096;
constexpr int depth_max = 32;
constexpr int unbounded = -1;

/// A node or a group, and how often it comes.
struct Term {
  /// Kind::fork for a group.
  PatternGraph::Node node;
  std::vector<std::vector<Term>> alternatives;
  int least = 1;
  int most = 1;
};

class GraphBuilder {
 public:
  explicit GraphBuilder(std::string_view syntax) : rest_(syntax) {}

  std::optional<PatternGraph> build() {
    const Term whole = read_group(0);
    if (gave_up_ || !rest_.empty()) return std::nullopt;
    graph_.start = link(whole, add({.kind = Kind::match}));
    if (gave_up_) return std::nullopt;
    return std::move(graph_);
  }

 private:
  bool skip(std::string_view prefix) {
    if (!rest_.starts_with(prefix)) return false;
    rest_.remove_prefix(prefix.size());
    return true;
  }

  Term read_group(int depth) {
    Term group{.node = {.kind = Kind::fork}, .alternatives = {{}}};
    gave_up_ |= depth > depth_max;
    while (!gave_up_ && !rest_.empty() && rest_.front() != ')') {
      if (skip("|")) {
        group.alternatives.emplace_back();
      } else {
        read_repeat(group.alternatives.back().emplace_back(read_term(depth)));
      }
    }
    return group;
  }

  Term read_term(int depth) {
    if (skip("(?:") || skip("(")) {
      Term group = read_group(depth + 1);
      gave_up_ |= !skip(")");
      return group;
    }
    if (skip("^")) return {.node = {.kind = Kind::text_start}};
    if (skip("$")) return {.node = {.kind = Kind::text_end}};
    if (skip("\\b")) return {.node = {.kind = Kind::word_boundary}};
    // RE2 also finds a \B between the bytes of one character.
    gave_up_ |= rest_.starts_with("\\B") || rest_.find_first_of("*+?{") == 0;

    const std::string_view character = rest_.substr(0, character_size());
    rest_.remove_prefix(character.size());
    std::vector<std::string>& known = graph_.characters;
    const auto place = static_cast<NodeId>(std::ranges::find(known, character) - known.begin());
    if (place == known.size()) known.emplace_back(character);
    return {.node = {.kind = Kind::character, .other = place}};
  }

  /// The translation leaves no closing bracket inside a class, not even an escaped one.
  [[nodiscard]] std::size_t character_size() const {
    if (rest_.starts_with('[')) return rest_.find(']') + 1;
    if (rest_.starts_with("\\x{") || rest_.starts_with("\\p{") || rest_.starts_with("\\P{")) {
      return rest_.find('}') + 1;
    }
    if (rest_.starts_with('\\')) return rest_.starts_with("\\x") ? 4 : 2;
    std::size_t size = 1;
    while (size < rest_.size() && (rest_[size] & 0xC0) == 0x80) ++size;
    return size;
  }

  void read_repeat(Term& term) {
    if (skip("*")) {
      term.least = 0;
      term.most = unbounded;
    } else if (skip("+")) {
      term.most = unbounded;
    } else if (skip("?")) {
      term.least = 0;
    } else if (skip("{")) {
      term.most = term.least = read_count();
      if (skip(",")) term.most = rest_.starts_with('}') ? unbounded : read_count();
      gave_up_ |= !skip("}");
    } else {
      return;
    }
    skip("?");  // Being lazy changes where a match ends, but not whether there is one.
  }

  int read_count() {
    const std::string_view digits(rest_.begin(), std::ranges::find_if_not(rest_, is_digit));
    gave_up_ |= digits.empty() || digits.size() > 4 || (digits.size() > 1 && digits[0] == '0');
    rest_.remove_prefix(digits.size());
    return gave_up_ ? 0 : std::stoi(std::string(digits));
  }

  NodeId add(PatternGraph::Node node) {
    gave_up_ |= graph_.nodes.size() == node_count_max;
    if (!gave_up_) graph_.nodes.push_back(node);
    return static_cast<NodeId>(graph_.nodes.size() - 1);
  }

  /// These add the nodes that lead through a term to `next`, and return the first.
  NodeId link(const Term& term, NodeId next) {
    NodeId first = next;
    if (term.most == unbounded) {
      first = add({.kind = Kind::fork, .next = next});
      const NodeId again = link_once(term, first);
      graph_.nodes[first].other = again;
    }
    for (int count = term.most; count > term.least && !gave_up_; --count) {
      first = add({.kind = Kind::fork, .next = next, .other = link_once(term, first)});
    }
    for (int count = 0; count < term.least && !gave_up_; ++count) first = link_once(term, first);
    return first;
  }

  NodeId link_once(const Term& term, NodeId next) {
    if (term.node.kind != Kind::fork) {
      return add({.kind = term.node.kind, .next = next, .other = term.node.other});
    }
    std::optional<NodeId> others;
    for (const std::vector<Term>& terms : term.alternatives) {
      NodeId first = next;
      for (std::size_t left = terms.size(); left > 0; --left) first = link(terms[left - 1], first);
      others = add({.kind = Kind::fork, .next = first, .other = others.value_or(first)});
    }
    return others.value_or(next);
  }

  std::string_view rest_;
  PatternGraph graph_;
  bool gave_up_ = false;
};

}  // namespace

std::optional<PatternGraph> PatternGraph::of(std::string_view syntax) {
  return GraphBuilder(syntax).build();
}

}  // namespace headgate
