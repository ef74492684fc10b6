#pragma once

#include <algorithm>
#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "contract/contract.h"
#include "contract/schema.h"
#include "value/numbers.h"

namespace headgate {

/// Values of one machine type that are known to pass a column's rules.
template <class T>
struct SureValues {
  T low{};
  T high{};
  /// If not zero, only its multiples.
  T step{};
  /// If set, only these, which ascend.
  std::optional<std::vector<T>> members;

  [[nodiscard]] bool contains(T value) const {
    if (value < low || value > high) return false;
    if constexpr (!std::is_floating_point_v<T>) {
      if (step != 0 && value % step != 0) return false;
    }
    return !members || is_member(*members, value);
  }

 private:
  /// A binary search whose branches do not depend on the value.
  static bool is_member(const std::vector<T>& sorted, T value) {
    if (sorted.empty()) return false;
    std::size_t first = 0;
    for (std::size_t count = sorted.size(); count > 1; count -= count / 2) {
      first += sorted[first + (count / 2)] <= value ? count / 2 : 0;
    }
    return sorted[first] == value;
  }
};

/// Lets most of a numeric column's values pass without being written out as JSON. It never
/// rejects: what it does not let through goes to the Evaluator. The column's type picks the part
/// that is in use.
struct Sieve {
  SureValues<std::int64_t> integers;
  SureValues<double> numbers;
  SureValues<Int128> decimals;

  /// Null if the column does not hold numbers, or its rules are too involved.
  [[nodiscard]] static std::shared_ptr<const Sieve> of(const Column& column, const Schema& rules);
};

}  // namespace headgate
