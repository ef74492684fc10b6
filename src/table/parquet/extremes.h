#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "table/bounds.h"
#include "table/parquet/field.h"
#include "value/numbers.h"

namespace headgate {

/// The least and greatest of a column's values. A column uses one of the add functions.
class Extremes {
 public:
  void add_integers(std::span<const std::int64_t> values);
  /// Takes their bits.
  void add_doubles(std::span<const std::int64_t> values);
  void add_decimals(std::span<const Int128> values);
  void add_texts(std::span<const std::string_view> values);
  void merge(const Extremes& other);

  /// Of the integers or decimals so far.
  [[nodiscard]] Int128 least() const { return least_; }
  [[nodiscard]] Int128 most() const { return most_; }
  /// Nothing if there was no value, or if a text is too long to be worth keeping.
  [[nodiscard]] std::optional<ColumnBounds> bounds(const Field& field) const;

 private:
  void add_range(Int128 least, Int128 most);
  void add_text(std::string_view text);

  bool has_number_ = false;
  bool has_text_ = false;
  Int128 least_ = 0;
  Int128 most_ = 0;
  /// Cut one byte past the longest that is kept.
  std::string least_text_;
  std::string most_text_;
};

/// Writes the low `bytes` of a decimal, big-endian.
char* write_fixed(Int128 value, int bytes, char* to);

}  // namespace headgate
