#include "value/numbers.h"

#include <fast_float/fast_float.h>
#include <fmt/format.h>

#include <algorithm>
#include <limits>

namespace headgate {
namespace {

/// Larger exponents are held at this, which is past every bound and cannot overflow.
constexpr std::int64_t exponent_max = 100'000'000'000'000'000;

std::string_view take_digits(std::string_view& text) {
  std::size_t count = 0;
  while (count < text.size() && text[count] >= '0' && text[count] <= '9') ++count;
  const std::string_view digits = text.substr(0, count);
  text.remove_prefix(count);
  return digits;
}

/// Returns whether it was a minus.
bool take_sign(std::string_view& text) {
  const bool negative = text.starts_with('-');
  if (negative || text.starts_with('+')) text.remove_prefix(1);
  return negative;
}

/// A number's significant digits, read in place across its point.
class Digits {
 public:
  explicit Digits(const NumberText& number)
      : whole_(number.whole), fraction_(number.fraction), end_(whole_.size() + fraction_.size()) {
    while (end_ > 0 && written(end_ - 1) == 0) --end_;
    while (begin_ < end_ && written(begin_) == 0) ++begin_;
    if (size() > 0) {
      last_power_ = number.exponent + std::ssize(whole_) - static_cast<std::int64_t>(end_);
    }
  }

  [[nodiscard]] std::size_t size() const { return end_ - begin_; }
  [[nodiscard]] int operator[](std::size_t index) const { return written(begin_ + index); }
  [[nodiscard]] std::int64_t last_power() const { return last_power_; }
  /// How many digits stand before the point.
  [[nodiscard]] std::int64_t magnitude() const {
    return last_power_ + static_cast<std::int64_t>(size());
  }

 private:
  [[nodiscard]] int written(std::size_t index) const {
    return (index < whole_.size() ? whole_[index] : fraction_[index - whole_.size()]) - '0';
  }

  std::string_view whole_;
  std::string_view fraction_;
  std::size_t begin_ = 0;
  std::size_t end_;
  std::int64_t last_power_ = 0;
};

std::strong_ordering compare_sizes(const Digits& left, const Digits& right) {
  if (left.magnitude() != right.magnitude()) return left.magnitude() <=> right.magnitude();
  for (std::size_t index = 0; index < std::min(left.size(), right.size()); ++index) {
    if (left[index] != right[index]) return left[index] <=> right[index];
  }
  return left.size() <=> right.size();
}

int sign_of(const NumberText& number, const Digits& digits) {
  if (digits.size() == 0) return 0;
  return number.negative ? -1 : 1;
}

}  // namespace

std::optional<NumberText> NumberText::parse(std::string_view text) {
  NumberText number;
  number.negative = take_sign(text);
  number.whole = take_digits(text);
  if (text.starts_with('.')) {
    text.remove_prefix(1);
    number.fraction = take_digits(text);
  }
  if (number.whole.empty() && number.fraction.empty()) return std::nullopt;
  if (text.starts_with('e') || text.starts_with('E')) {
    text.remove_prefix(1);
    const bool negative = take_sign(text);
    const std::string_view digits = take_digits(text);
    if (digits.empty()) return std::nullopt;
    for (const char digit : digits) {
      number.exponent = std::min((number.exponent * 10) + (digit - '0'), exponent_max);
    }
    if (negative) number.exponent = -number.exponent;
    number.has_exponent = true;
  }
  if (!text.empty()) return std::nullopt;
  return number;
}

std::string NumberText::significant_digits() const {
  const Digits digits(*this);
  std::string text(digits.size(), '0');
  for (std::size_t index = 0; index < text.size(); ++index) {
    text[index] = static_cast<char>('0' + digits[index]);
  }
  return text;
}

std::int64_t NumberText::last_digit_power() const {
  return Digits(*this).last_power();
}

std::strong_ordering NumberText::compare(const NumberText& other) const {
  const Digits left(*this);
  const Digits right(other);
  const int sign = sign_of(*this, left);
  if (sign == 0 || sign != sign_of(other, right)) return sign <=> sign_of(other, right);
  const std::strong_ordering sizes = compare_sizes(left, right);
  return negative ? 0 <=> sizes : sizes;
}

std::expected<std::int64_t, NumberFault> to_integer(const NumberText& number) {
  using Limits = std::numeric_limits<std::int64_t>;
  const auto wide = to_decimal(number, Limits::digits10 + 1, 0);
  if (!wide) return std::unexpected(wide.error());
  if (*wide < Limits::min() || *wide > Limits::max()) {
    return std::unexpected(NumberFault::too_large);
  }
  return static_cast<std::int64_t>(*wide);
}

std::expected<Int128, NumberFault> to_decimal(const NumberText& number, int precision, int scale) {
  const Digits digits(number);
  if (digits.size() == 0) return 0;
  if (digits.last_power() < -scale) return std::unexpected(NumberFault::too_precise);
  if (digits.magnitude() > precision - scale) return std::unexpected(NumberFault::too_large);
  Int128 value = 0;
  for (std::size_t index = 0; index < digits.size(); ++index) value = (value * 10) + digits[index];
  for (std::int64_t zeros = digits.last_power() + scale; zeros > 0; --zeros) value *= 10;
  return number.negative ? -value : value;
}

std::optional<double> parse_double(std::string_view text) {
  using fast_float::chars_format;
  constexpr chars_format format =
      chars_format::general | chars_format::no_infnan | chars_format::allow_leading_plus;
  double value = 0;
  const char* const end = std::to_address(text.end());
  const auto read = fast_float::from_chars(std::to_address(text.begin()), end, value, format);
  if (read.ec != std::errc() || read.ptr != end) return std::nullopt;
  return value;
}

std::string format_decimal(Int128 scaled, int scale) {
  const auto bits = static_cast<unsigned __int128>(scaled);
  std::string text = fmt::format("{:0{}}", scaled < 0 ? -bits : bits, scale + 1);
  if (scale > 0) text.insert(text.size() - scale, ".");
  return scaled < 0 ? "-" + text : text;
}

}  // namespace headgate
