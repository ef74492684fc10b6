#pragma once

#include <compare>
#include <cstdint>
#include <expected>
#include <optional>
#include <string>
#include <string_view>

namespace headgate {

using Int128 = __int128;

inline constexpr int decimal_precision_max = 38;

/// A written number, split up and not yet rounded: its value is `whole`.`fraction` times ten to
/// the `exponent`. It views the text that it came from.
struct NumberText {
  bool negative = false;
  std::string_view whole;
  std::string_view fraction;
  std::int64_t exponent = 0;
  bool has_exponent = false;

  /// Reads every JSON number, and also `+1`, `007`, `.5` and `5.`.
  [[nodiscard]] static std::optional<NumberText> parse(std::string_view text);

  /// The digits from the first that is not zero to the last: none for zero.
  [[nodiscard]] std::string significant_digits() const;
  /// The power of ten of the last significant digit: 2 for `1200`, -1 for `0.50`, 0 for zero.
  [[nodiscard]] std::int64_t last_digit_power() const;
  [[nodiscard]] bool is_whole() const { return last_digit_power() >= 0; }

  /// Compares the exact values, so `1.0` equals `1` and `-0` equals `0`.
  [[nodiscard]] std::strong_ordering compare(const NumberText& other) const;
};

enum class NumberFault : std::uint8_t {
  too_large,    ///< Too many digits before the point.
  too_precise,  ///< Too many digits after it.
};

/// These never round.
[[nodiscard]] std::expected<std::int64_t, NumberFault> to_integer(const NumberText& number);
[[nodiscard]] std::expected<Int128, NumberFault> to_decimal(const NumberText& number, int precision,
                                                            int scale);

/// The double nearest to a text that NumberText::parse reads. Nothing for any other text, and
/// for a number so large or so small that it would become infinity or zero.
[[nodiscard]] std::optional<double> parse_double(std::string_view text);

/// With all `scale` digits after the point.
[[nodiscard]] std::string format_decimal(Int128 scaled, int scale);

}  // namespace headgate
