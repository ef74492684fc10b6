#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>

namespace headgate {

/// Where the digits stand in a `dateFormat` that has nothing but numbers and signs, such as
/// `%d/%m/%Y %H:%M`, when every number is written in full.
class DateLayout {
 public:
  /// `2024-01-31T09:30:00`, and then room to read whole words.
  using Standard = std::array<char, 32>;

  /// Nothing for any other pattern, and for one with a time unless `takes_time`.
  [[nodiscard]] static std::optional<DateLayout> of(std::string_view pattern, bool takes_time);

  /// Moves the digits of a padded cell, unchecked, to where RFC 3339 has them. Returns a date, or
  /// if it takes a time, a timestamp with no offset; or the empty text if the cell does not fit.
  [[nodiscard]] std::string_view respell(std::string_view cell, Standard& standard) const;

 private:
  static constexpr std::size_t bytes_max = 24;

  /// Two digits.
  struct Move {
    std::uint8_t from;
    std::uint8_t to;
  };

  std::size_t size_ = 0;
  std::size_t standard_size_ = 0;
  /// The signs, and all ones under each.
  std::array<char, bytes_max> signs_{};
  std::array<char, bytes_max> sign_mask_{};
  std::array<Move, 7> moves_{};
  std::size_t move_count_ = 0;
};

}  // namespace headgate
