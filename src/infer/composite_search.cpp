#include "infer/composite_search.h"

#include <algorithm>
#include <bit>
#include <initializer_list>
#include <utility>

namespace headgate {
namespace {

/// If unrelated columns would make this many pairs of rows alike, having none is no accident.
constexpr double convincing_pairs = 15;

/// How many pairs of rows have the same value.
double count_equal_pairs(const HashedColumn& column) {
  std::vector<std::uint64_t> sorted(column.hashes.begin(), column.hashes.end());
  std::ranges::sort(sorted);
  double pairs = 0;
  double run = 0;
  for (std::size_t at = 1; at < sorted.size(); ++at) {
    run = sorted[at] == sorted[at - 1] ? run + 1 : 0;
    pairs += run;
  }
  return pairs;
}

class Search {
 public:
  /// Positions in `columns_`.
  using Key = std::initializer_list<std::size_t>;

  explicit Search(std::span<const HashedColumn> columns)
      : columns_(columns), rows_(columns.front().hashes.size()) {
    all_pairs_ = static_cast<double>(rows_) * static_cast<double>(rows_ - 1) / 2;
    for (const HashedColumn& column : columns) equal_pairs_.push_back(count_equal_pairs(column));
  }

  bool is_key(Key key) { return is_convincing(key) && is_unique(key); }

 private:
  [[nodiscard]] bool is_convincing(Key key) const {
    double expected = all_pairs_;
    for (const std::size_t at : key) expected *= equal_pairs_[at] / all_pairs_;
    return expected >= convincing_pairs;
  }

  [[nodiscard]] bool are_alike(Key key, std::size_t row, std::size_t other) const {
    return std::ranges::all_of(key, [&](std::size_t at) {
      return columns_[at].hashes[row] == columns_[at].hashes[other];
    });
  }

  bool is_unique(Key key) {
    // Rows that ruled out one key tend to rule out others, which saves looking for them again.
    for (const auto& [row, other] : alike_rows_) {
      if (are_alike(key, row, other)) return false;
    }
    constexpr std::uint32_t vacant = UINT32_MAX;
    slots_.assign(std::bit_ceil(2 * rows_), vacant);
    const std::size_t mask = slots_.size() - 1;
    for (std::size_t row = 0; row < rows_; ++row) {
      std::uint64_t hash = 0;
      for (const std::size_t at : key) hash = combine_hashes(hash, columns_[at].hashes[row]);
      std::size_t slot = hash & mask;
      for (; slots_[slot] != vacant; slot = (slot + 1) & mask) {
        if (!are_alike(key, row, slots_[slot])) continue;
        alike_rows_.emplace_back(row, slots_[slot]);
        return false;
      }
      slots_[slot] = static_cast<std::uint32_t>(row);
    }
    return true;
  }

  std::span<const HashedColumn> columns_;
  std::size_t rows_;
  double all_pairs_ = 0;
  std::vector<double> equal_pairs_;
  std::vector<std::pair<std::size_t, std::size_t>> alike_rows_;
  /// A hash table of rows.
  std::vector<std::uint32_t> slots_;
};

std::vector<std::size_t> columns_of(Search::Key key, std::span<const HashedColumn> columns) {
  std::vector<std::size_t> found;
  for (const std::size_t at : key) found.push_back(columns[at].column);
  std::ranges::sort(found);
  return found;
}

}  // namespace

std::vector<std::size_t> find_composite_key(std::span<const HashedColumn> columns) {
  if (columns.size() < 2 || columns.front().hashes.size() < 2) return {};
  Search search(columns);
  for (std::size_t last = 1; last < columns.size(); ++last) {
    for (std::size_t first = 0; first < last; ++first) {
      if (search.is_key({first, last})) return columns_of({first, last}, columns);
    }
  }
  for (std::size_t last = 2; last < columns.size(); ++last) {
    for (std::size_t middle = 1; middle < last; ++middle) {
      for (std::size_t first = 0; first < middle; ++first) {
        if (search.is_key({first, middle, last})) return columns_of({first, middle, last}, columns);
      }
    }
  }
  return {};
}

}  // namespace headgate
