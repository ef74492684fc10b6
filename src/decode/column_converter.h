#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string_view>

#include "base/buffer.h"
#include "decode/cell_reader.h"
#include "decode/date_layout.h"
#include "decode/day_offsets.h"
#include "decode/plain_cells.h"
#include "value/batch.h"

namespace headgate {

/// What becomes of the cells that a ColumnConverter cannot convert.
class CellFaults {
 public:
  virtual ~CellFaults() = default;
  /// False for a row that is already rejected, so that no time goes into a second message.
  [[nodiscard]] virtual bool wants_fault(std::size_t row, std::size_t column) const = 0;
  virtual void add_fault(std::size_t row, std::size_t column, std::string_view rule,
                         std::string_view message) = 0;
};

/// Turns one column's cells into values, and applies its `default` and `required`.
class ColumnConverter {
 public:
  /// `portable` leaves every cell to the CellReader.
  ColumnConverter(const Contract& contract, std::size_t column, FileFormat format, bool portable);

  /// Appends a value for each cell; a null for one at fault.
  void convert(std::span<const std::string_view> cells, ColumnValues& values, CellFaults& faults);

 private:
  template <class T>
  void convert_all(std::span<const std::string_view> cells, std::uint8_t* present, T* values,
                   CellFaults& faults);
  /// Returns a bit for each cell that it leaves to convert_other().
  template <class T>
  std::uint64_t convert_plain(std::span<const std::string_view> cells, T* values);
  /// Returns a bit for each cell that is null for being blank.
  [[nodiscard]] std::uint64_t find_nulls(std::span<const std::string_view> cells) const;
  std::uint64_t convert_moments(std::span<const std::string_view> cells, std::int64_t* values);
  /// Returns whether there is a value.
  template <class T>
  bool convert_other(std::string_view cell, std::size_t row, T& value, CellFaults& faults) const;
  void read_default(const std::string& json);

  const Column& column_;
  std::size_t index_;
  CellReader reader_;
  PlainSpelling plain_;
  bool has_short_cut_;
  /// Set if the short cut is to read the column's `dateFormat`.
  std::optional<DateLayout> date_layout_;
  std::optional<DayOffsets> day_offsets_;
  /// Whether a blank cell is null and no more: the column is optional, and has no default.
  bool has_plain_nulls_;
  /// Whether the last cells were nearly all null.
  bool is_sparse_ = false;
  CellValue default_{.is_null = true};
  Buffer<char> default_text_;
};

}  // namespace headgate
