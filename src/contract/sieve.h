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
  /// If not zero, only its multiples. For doubles it is a whole number of `1 / step_scale`.
  T step{};
  T step_scale{};
  /// If set, only these, which ascend.
  std::optional<std::vector<T>> members;

  [[nodiscard]] bool contains(T value) const {
    if (value < low || value > high) return false;
    if (step != 0 && !is_multiple(value)) return false;
    return !members || is_member(*members, value);
  }

 private:
  [[nodiscard]] bool is_multiple(T value) const {
    if constexpr (std::is_floating_point_v<T>) {
      // Up to fifteen digits are written back as they were read, and the quotient is that reading.
      const double scaled = value * step_scale;
      if (scaled <= -1e14 || scaled >= 1e14) return false;
      const auto units = static_cast<std::int64_t>(scaled + (scaled < 0 ? -0.5 : 0.5));
      return static_cast<double>(units) / step_scale == value &&
             (step == 1 || units % static_cast<std::int64_t>(step) == 0);
    } else {
      return value % step == 0;
    }
  }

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
