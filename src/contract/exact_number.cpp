#include "contract/exact_number.h"

#include <algorithm>
#include <string>

#include "base/result.h"

namespace headgate {
namespace {

std::string_view without_trailing_zeros(std::string_view digits) {
  return digits.substr(0, digits.find_last_not_of('0') + 1);
}

/// Calls `use` with each digit up to the last that is not zero. Returns whether there was one.
template <class Use>
bool for_each_digit(const NumberText& number, Use use) {
  const std::string_view fraction = without_trailing_zeros(number.fraction);
  const std::string_view whole =
      fraction.empty() ? without_trailing_zeros(number.whole) : number.whole;
  for (const std::string_view part : {whole, fraction}) {
    for (const char digit : part) use(static_cast<std::uint64_t>(digit - '0'));
  }
  return !whole.empty() || !fraction.empty();
}

}  // namespace

NumberText exact_value(std::string_view json_number) {
  const std::optional<NumberText> number = NumberText::parse(json_number);
  if (!number) report_bug("a JSON number parses");
  return *number;
}

std::optional<Step> Step::of(const NumberText& number) {
  const std::string digits = number.significant_digits();
  if (number.negative || digits.empty() || digits.size() > digits_max) return std::nullopt;
  return Step{.digits = std::stoull(digits), .power = number.last_digit_power()};
}

bool Step::divides(const NumberText& number) const {
  std::uint64_t remainder = 0;
  const auto append = [&](std::uint64_t digit) { remainder = ((remainder * 10) + digit) % digits; };
  if (!for_each_digit(number, append)) return true;
  const std::int64_t last_power = number.last_digit_power();
  if (last_power < power) return false;
  // Zeros only add factors of two and five, of which `digits` has fewer than 64.
  const auto zeros = static_cast<int>(std::min<Int128>(Int128{last_power} - power, 64));
  for (int zero = 0; zero < zeros && remainder != 0; ++zero) append(0);
  return remainder == 0;
}

std::uint64_t hash_number(const NumberText& number) {
  constexpr std::uint64_t multiplier = 0x9E3779B97F4A7C15;
  std::uint64_t hash = 0;  // Leading zeros leave it at zero.
  const auto mix = [&hash](std::uint64_t part) {
    hash = (hash + part) * multiplier;
    hash ^= hash >> 32;
  };
  if (!for_each_digit(number, mix)) return 0;
  mix(static_cast<std::uint64_t>(number.last_digit_power()));
  mix(number.negative ? 1 : 0);
  return hash;
}

}  // namespace headgate
