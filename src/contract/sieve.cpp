#include "contract/sieve.h"

#include <fmt/format.h>

#include <bit>
#include <cmath>
#include <functional>
#include <limits>
#include <string>

namespace headgate {
namespace {

/// A column's possible values as consecutive ranks, from `-top` to `top`.
struct Scale {
  Int128 top;
  std::function<std::string(Int128 rank)> write;
  /// Nothing for a number that is not exactly one of the values.
  std::function<std::optional<Int128>(std::string_view json_number)> read;
};

Scale decimal_scale(int precision, int scale) {
  Int128 size = 1;
  for (int digit = 0; digit < precision; ++digit) size *= 10;
  return {.top = size - 1,
          .write = [scale](Int128 rank) { return format_decimal(rank, scale); },
          .read =
              [precision, scale](std::string_view text) {
                const auto rank = to_decimal(exact_value(text), precision, scale);
                return rank ? std::optional(*rank) : std::nullopt;
              }};
}

Scale integer_scale() {
  Scale scale = decimal_scale(std::numeric_limits<std::int64_t>::digits10 + 1, 0);
  scale.top = std::numeric_limits<std::int64_t>::max();
  return scale;
}

/// The bits of a positive double ascend with its value.
double double_of_rank(Int128 rank) {
  const auto magnitude = std::bit_cast<double>(static_cast<std::int64_t>(rank < 0 ? -rank : rank));
  return rank < 0 ? -magnitude : magnitude;
}

Scale double_scale() {
  return {.top = std::bit_cast<std::int64_t>(std::numeric_limits<double>::max()),
          .write = [](Int128 rank) { return fmt::to_string(double_of_rank(rank)); },
          .read = {}};
}

/// The rank furthest towards the bound that it admits, found by asking the bound itself; or one
/// past the far end if it admits none.
Int128 last_admitted(const Scale& scale, const Bound& bound) {
  const int outward = bound.is_lower ? -1 : 1;
  Int128 admitted = -scale.top - 1;
  Int128 refused = scale.top + 1;
  while (admitted + 1 < refused) {
    const Int128 middle = (admitted >> 1) + (refused >> 1) + (admitted & refused & 1);
    (bound.admits(ExactNumber(scale.write(middle * outward))) ? admitted : refused) = middle;
  }
  return admitted * outward;
}

std::optional<SureValues<Int128>> sure_ranks(const Scale& scale, const Schema& rules) {
  if (rules.applicators || rules.choices.size() > 1 || (rules.number && rules.number->decimal) ||
      (!scale.read && !rules.choices.empty())) {
    return std::nullopt;
  }
  const auto read = [&scale](std::string_view text) {
    const auto rank = scale.read(text);
    return rank && *rank >= -scale.top && *rank <= scale.top ? rank : std::nullopt;
  };

  SureValues<Int128> sure{.low = -scale.top, .high = scale.top};
  if (rules.number) {
    for (const auto& bound : rules.number->bounds) {
      const Int128 edge = last_admitted(scale, bound.value);
      if (bound.value.is_lower) sure.low = std::max(sure.low, edge);
      if (!bound.value.is_lower) sure.high = std::min(sure.high, edge);
    }
    if (const auto& step = rules.number->step; step && scale.read) {
      sure.step = read(fmt::format("{}e{}", step->value.digits, step->value.power)).value_or(0);
      if (sure.step == 0) return std::nullopt;
    }
  }
  if (sure.low > sure.high) return std::nullopt;
  if (!rules.choices.empty()) {
    std::vector<Int128>& members = sure.members.emplace();
    for (const JsonNode* value : rules.choices.front().value->values()) {
      if (value->kind != JsonKind::number) continue;
      if (const auto rank = read(value->raw())) members.push_back(*rank);
    }
    std::ranges::sort(members);
  }
  return sure;
}

template <class T>
std::shared_ptr<Sieve> make_sieve(SureValues<T> Sieve::* part, const Scale& scale,
                                  const Schema& rules, T (*value_of)(Int128 rank)) {
  const auto ranks = sure_ranks(scale, rules);
  if (!ranks) return nullptr;
  auto sieve = std::make_shared<Sieve>();
  SureValues<T>& sure = (*sieve).*part;
  sure = {
      .low = value_of(ranks->low), .high = value_of(ranks->high), .step = value_of(ranks->step)};
  if (ranks->members) {
    std::ranges::transform(*ranks->members, std::back_inserter(sure.members.emplace()), value_of);
  }
  return sieve;
}

std::shared_ptr<const Sieve> sieve_of_doubles(const Schema& rules) {
  auto sieve = make_sieve(&Sieve::numbers, double_scale(), rules, double_of_rank);
  if (!sieve || !rules.number || !rules.number->step) return sieve;
  const Step step = rules.number->step->value;
  if (step.digits > UINT32_MAX || step.power < -22 || step.power > 6) return nullptr;
  SureValues<double>& sure = sieve->numbers;
  sure.step = static_cast<double>(step.digits);
  sure.step_scale = 1;
  // These products are exact.
  for (auto power = step.power; power > 0; --power) sure.step *= 10;
  for (auto power = step.power; power < 0; ++power) sure.step_scale *= 10;
  return sieve;
}

template <class T>
T narrowed(Int128 rank) {
  return static_cast<T>(rank);
}

}  // namespace

std::shared_ptr<const Sieve> Sieve::of(const Column& column, const Schema& rules) {
  switch (column.type) {
    case ColumnType::integer:
      return make_sieve(&Sieve::integers, integer_scale(), rules, narrowed<std::int64_t>);
    case ColumnType::number:
      return sieve_of_doubles(rules);
    case ColumnType::decimal:
      return make_sieve(&Sieve::decimals, decimal_scale(column.precision, column.scale), rules,
                        narrowed<Int128>);
    default:
      return nullptr;
  }
}

}  // namespace headgate
