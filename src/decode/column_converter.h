#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>

#include "base/buffer.h"
#include "decode/cell_reader.h"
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
  void convert(std::span<const std::string_view> cells, ColumnValues& values,
               CellFaults& faults) const;

 private:
  template <class T, class ReadPlain>
  void convert_as(std::span<const std::string_view> cells, std::uint8_t* present, T* values,
                  CellFaults& faults, ReadPlain read_plain) const;
  /// Returns whether there is a value.
  template <class T>
  bool convert_other(std::string_view cell, std::size_t row, T& value, CellFaults& faults) const;
  void read_default(const std::string& json);

  const Column& column_;
  std::size_t index_;
  CellReader reader_;
  bool has_short_cut_;
  char decimal_mark_;
  Int128 decimal_bound_ = 1;
  CellValue default_{.is_null = true};
  Buffer<char> default_text_;
};

}  // namespace headgate
