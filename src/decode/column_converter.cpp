#include "decode/column_converter.h"

#include <bit>

#include "decode/cells.h"
#include "value/json_document.h"

namespace headgate {

ColumnConverter::ColumnConverter(const Contract& contract, std::size_t column, FileFormat format,
                                 bool portable)
    : column_(contract.columns[column]),
      index_(column),
      reader_(column_, format),
      plain_{.type = column_.type, .scale = std::min(column_.scale, plain_scale_max)},
      has_short_cut_(!portable) {
  if (format == FileFormat::csv) {
    const CellStyle& style = column_.style;
    plain_.decimal_mark = style.decimal_mark.front();
    has_short_cut_ = has_short_cut_ && style.date_format.empty() && style.decimal_mark.size() == 1;
  }
  for (int digit = plain_.scale; digit < column_.scale; ++digit) decimal_factor_ *= 10;
  for (int digit = column_.scale - plain_.scale; digit < column_.precision; ++digit)
    plain_decimal_bound_ *= 10;
  if (column_.default_json) read_default(*column_.default_json);
}

void ColumnConverter::read_default(const std::string& json) {
  JsonDocument document;
  HG_ASSERT(document.parse(json).has_value());
  const JsonNode& value = document.root();
  if (value.kind == JsonKind::null) return;
  const bool is_string = value.kind == JsonKind::string && column_.type != ColumnType::json;
  default_text_.append(is_string ? value.text() : std::string(value.raw()));
  default_.is_null = false;
  if (column_.type != ColumnType::text && column_.type != ColumnType::json) {
    const auto read = CellReader(column_, FileFormat::json).read(default_text_.view());
    HG_ASSERT(read.has_value());
    default_ = *read;
  }
}

template <class T>
bool ColumnConverter::convert_other(std::string_view cell, std::size_t row, T& value,
                                    CellFaults& faults) const {
  constexpr bool is_text = std::is_same_v<T, std::string_view>;
  value = {};
  CellValue read{.is_null = true};
  if (is_absent(cell)) {
    read = default_;
  } else if (has_value(cell)) {
    if constexpr (is_text) {
      value = cell;
      return true;
    }
    if (!faults.wants_fault(row, index_)) return false;
    const CellReader::Outcome outcome = reader_.read(cell);
    if (!outcome) {
      faults.add_fault(row, index_, outcome.error().rule, outcome.error().message);
      return false;
    }
    read = *outcome;
  }
  if (read.is_null) {
    if (column_.required) {
      faults.add_fault(row, index_, "required",
                       is_absent(cell)
                           ? "the field is missing, but it is required. Give it a value."
                           : "it is null or empty, but it is required. Give it a value.");
    }
    return false;
  }
  if constexpr (is_text) {
    value = default_text_.view();
  } else if constexpr (std::is_same_v<T, double>) {
    value = read.number;
  } else if constexpr (std::is_same_v<T, Int128>) {
    value = read.decimal;
  } else {
    value = read.integer;
  }
  return true;
}

template <class T>
std::uint64_t ColumnConverter::convert_plain(std::span<const std::string_view> cells,
                                             T* values) const {
  std::uint64_t others = 0;
  if constexpr (std::is_same_v<T, std::string_view>) {
    for (std::size_t row = 0; row < cells.size(); ++row) {
      values[row] = cells[row];
      if (cells[row].empty()) [[unlikely]]
        others |= std::uint64_t{1} << row;
    }
  } else if (!has_short_cut_) {
    others = ~std::uint64_t{0} >> (plain_cell_count - cells.size());
  } else if constexpr (std::is_same_v<T, Int128>) {
    std::array<std::int64_t, plain_cell_count> scaled{};
    others = read_plain_cells(plain_, cells, scaled.data());
    for (std::size_t row = 0; row < cells.size(); ++row) {
      const Int128 value = scaled[row];
      const bool fits = value < plain_decimal_bound_ && -value < plain_decimal_bound_;
      values[row] = fits ? value * decimal_factor_ : 0;
      others |= std::uint64_t{!fits} << row;
    }
  } else {
    others = read_plain_cells(plain_, cells, values);
  }
  return others;
}

template <class T>
void ColumnConverter::convert_all(std::span<const std::string_view> cells, std::uint8_t* present,
                                  T* values, CellFaults& faults) const {
  std::fill_n(present, cells.size(), 1);
  for (std::size_t first = 0; first < cells.size(); first += plain_cell_count) {
    const auto some = cells.subspan(first, std::min(plain_cell_count, cells.size() - first));
    for (std::uint64_t others = convert_plain(some, values + first); others != 0;
         others &= others - 1) {
      const std::size_t row = first + std::countr_zero(others);
      if (!convert_other(cells[row], row, values[row], faults)) present[row] = 0;
    }
  }
}

void ColumnConverter::convert(std::span<const std::string_view> cells, ColumnValues& values,
                              CellFaults& faults) const {
  std::uint8_t* const present = values.present.extend(cells.size());
  values.visit([&, this](auto& buffer) {
    this->convert_all(cells, present, buffer.extend(cells.size()), faults);
  });
}

}  // namespace headgate
