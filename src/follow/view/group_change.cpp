#include "follow/view/group_change.h"

#include <functional>
#include <type_traits>

namespace headgate {
namespace {

using Value = GroupRow::Value;

Value whole_value(Int128 number) {
  return {.is_null = false, .whole = number};
}

/// The member that holds what a Batch has as a T.
template <class T>
auto& member_for(auto& value) {
  if constexpr (std::is_same_v<T, std::string_view>) {
    return value.text;
  } else if constexpr (std::is_same_v<T, double>) {
    return value.real;
  } else {
    return value.whole;
  }
}

constexpr Int128 power_of_ten(int exponent) {
  Int128 power = 1;
  while (exponent-- > 0) power *= 10;
  return power;
}

/// Nothing if no decimal holds it.
std::optional<Int128> balance(Int128 stored, Int128 gained, Int128 lost) {
  constexpr Int128 limit = power_of_ten(decimal_precision_max);
  Int128 sum = 0;
  if (__builtin_sub_overflow(stored, lost, &sum) || __builtin_add_overflow(sum, gained, &sum)) {
    return {};
  }
  return sum > -limit && sum < limit ? std::optional(sum) : std::nullopt;
}

std::optional<Value> fold_sum(const Value& stored, const Value& gained, const Value& lost) {
  if (gained.is_null && lost.is_null) return stored;
  const auto sum = balance(stored.whole, gained.whole, lost.whole);
  // If the values that are left are all null, so is their sum.
  if (sum == 0 && gained.is_null) return {};
  return sum.transform(whole_value);
}

std::optional<Value> fold_extreme(const Value& stored, const Value& gained, const Value& lost,
                                  const auto& beats) {
  if (!gained.is_null && (stored.is_null || !beats(stored, gained))) return gained;
  if (lost.is_null || beats(stored, lost)) return stored;
  return {};
}

/// The engine divides in doubles or in long doubles, by the type. They seldom round differently.
std::optional<Value> average_of(SumAndCount tally, int scale) {
  if (tally.count == 0) return Value();
  const auto divide = [&]<class Real>(Real sum) {
    const auto unit = static_cast<double>(power_of_ten(scale));
    return static_cast<double>(sum / (static_cast<Real>(tally.count) * unit));
  };
  const double average = divide(static_cast<double>(tally.sum));
  if (average != divide(static_cast<long double>(tally.sum))) return {};
  return Value{.is_null = false, .real = average};
}

/// Of a row that is there; of one that is not, they are zero.
std::optional<SumAndCount> tally_in(const GroupRow& row, std::size_t index) {
  if (row.values.empty()) return SumAndCount();
  return index < row.tallies.size() ? std::optional(row.tallies[index]) : std::nullopt;
}

std::optional<SumAndCount> fold_tally(const GroupChange& change, std::size_t index) {
  const auto stored = tally_in(change.stored, index);
  const auto gained = tally_in(change.gained, index);
  const auto lost = tally_in(change.lost, index);
  if (!stored || !gained || !lost) return {};
  return balance(stored->sum, gained->sum, lost->sum).transform([&](Int128 sum) {
    return SumAndCount{.sum = sum, .count = stored->count + gained->count - lost->count};
  });
}

std::optional<Value> fold_value(const GroupChange& change, Fold fold, std::size_t column) {
  const auto value_in = [&](const GroupRow& row) {
    return row.values.empty() ? Value() : row.values[column];
  };
  const Value stored = value_in(change.stored);
  const Value gained = value_in(change.gained);
  const Value lost = value_in(change.lost);
  switch (fold) {
    case Fold::group:
      return change.stored.values.empty() ? gained : stored;
    case Fold::sum:
      return fold_sum(stored, gained, lost);
    case Fold::min:
      return fold_extreme(stored, gained, lost, std::less());
    case Fold::max:
      return fold_extreme(stored, gained, lost, std::greater());
    default:
      return whole_value(stored.whole + gained.whole - lost.whole);
  }
}

/// Whether a group with no rows could not have this value.
bool proves_rows(Fold fold, const Value& value) {
  const bool is_count = fold == Fold::count || fold == Fold::count_rows;
  return is_count ? value.whole != 0 : fold != Fold::group && !value.is_null;
}

}  // namespace

GroupRow GroupRow::of(const Batch& rows, std::size_t row, std::size_t columns) {
  GroupRow group;
  group.values.reserve(columns);
  for (const ColumnValues& column : std::span(rows.columns).first(columns)) {
    Value& value = group.values.emplace_back(column.present[row] == 0);
    column.visit([&]<class T>(const Buffer<T>& all) { member_for<T>(value) = all[row]; });
  }
  return group;
}

void GroupRow::append_to(Batch& rows) const {
  const std::size_t row = rows.size();
  for (std::size_t index = 0; index < rows.columns.size(); ++index) {
    ColumnValues& column = rows.columns[index];
    const Value value = index < values.size() ? values[index] : Value();
    column.resize(row + 1);
    column.present[row] = value.is_null ? 0 : 1;
    column.visit([&]<class T>(Buffer<T>& all) { all[row] = static_cast<T>(member_for<T>(value)); });
  }
}

std::optional<GroupRow> GroupChange::result(std::span<const Fold> folds,
                                            std::span<const int> scales) const {
  if (stored.values.empty() && !lost.values.empty()) return {};
  GroupRow next;
  bool has_rows = !gained.values.empty();
  bool is_known = true;
  std::size_t averages = 0;
  for (std::size_t column = 0; column < folds.size(); ++column) {
    std::optional<Value> value;
    if (folds[column] != Fold::avg) {
      value = fold_value(*this, folds[column], column);
    } else if (const auto tally = fold_tally(*this, averages++)) {
      value = average_of(next.tallies.emplace_back(*tally), scales[averages - 1]);
    }
    if (folds[column] == Fold::count_rows && value == whole_value(0)) return GroupRow();
    is_known = is_known && value.has_value();
    next.values.push_back(value.value_or(Value()));
    has_rows = has_rows || proves_rows(folds[column], next.values.back());
  }
  return is_known && has_rows ? std::optional(std::move(next)) : std::nullopt;
}

}  // namespace headgate
