#pragma once

#include <compare>
#include <cstdint>
#include <optional>
#include <string_view>

#include "value/numbers.h"

namespace headgate {

/// The exact value of a well-formed JSON number.
[[nodiscard]] NumberText exact_value(std::string_view json_number);

/// Whether a JSON number has no fraction, as `7`, `7.0` and `7e2` have none.
[[nodiscard]] inline bool is_whole_number(std::string_view json_number) {
  for (const char c : json_number) {
    if (c == '.' || c > '9') return exact_value(json_number).is_whole();
  }
  return true;
}

/// A JSON number that compares exactly. It views its text.
class ExactNumber {
 public:
  explicit ExactNumber(std::string_view json_number)
      : text_(json_number), nearest_(parse_double(json_number)) {}

  /// Nothing if it is beyond the range of doubles.
  [[nodiscard]] std::optional<double> nearest() const { return nearest_; }

  /// Rounding keeps order, so the digits are looked at only when the nearest doubles are equal.
  std::strong_ordering operator<=>(const ExactNumber& other) const {
    if (nearest_ && other.nearest_ && *nearest_ != *other.nearest_) {
      return *nearest_ < *other.nearest_ ? std::strong_ordering::less
                                         : std::strong_ordering::greater;
    }
    return exact_value(text_).compare(exact_value(other.text_));
  }

 private:
  std::string_view text_;
  std::optional<double> nearest_;
};

/// A `multipleOf`: `digits` times ten to the `power`.
struct Step {
  static constexpr int digits_max = 18;

  std::uint64_t digits = 1;
  std::int64_t power = 0;

  /// Nothing unless the number is above zero and has at most `digits_max` significant digits.
  [[nodiscard]] static std::optional<Step> of(const NumberText& number);

  [[nodiscard]] bool divides(const NumberText& number) const;
  bool operator==(const Step&) const = default;
};

/// The same for equal numbers, however they are written.
[[nodiscard]] std::uint64_t hash_number(const NumberText& number);

}  // namespace headgate
