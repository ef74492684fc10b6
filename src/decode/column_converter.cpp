#include "decode/column_converter.h"

#include "decode/cells.h"
#include "decode/plain_cells.h"
#include "value/json_document.h"

namespace headgate {

ColumnConverter::ColumnConverter(const Contract& contract, std::size_t column, FileFormat format,
                                 bool portable)
    : column_(contract.columns[column]),
      index_(column),
      reader_(column_, format),
      has_short_cut_(!portable),
      decimal_mark_('.') {
  if (format == FileFormat::csv) {
    const CellStyle& style = column_.style;
    decimal_mark_ = style.decimal_mark.front();
    has_short_cut_ = has_short_cut_ && style.date_format.empty() && style.decimal_mark.size() == 1;
  }
  for (int digit = 0; digit < column_.precision; ++digit) decimal_bound_ *= 10;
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
[[gnu::noinline]] bool ColumnConverter::convert_other(std::string_view cell, std::size_t row,
                                                      T& value, CellFaults& faults) const {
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

template <class T, class ReadPlain>
void ColumnConverter::convert_as(std::span<const std::string_view> cells, std::uint8_t* present,
                                 T* values, CellFaults& faults, ReadPlain read_plain) const {
  std::fill_n(present, cells.size(), 1);
  const bool try_plain = has_short_cut_;
  for (std::size_t row = 0; row < cells.size(); ++row) {
    const std::string_view cell = cells[row];
    if (T value{}; try_plain && !cell.empty() && read_plain(cell, value)) [[likely]] {
      values[row] = value;
    } else if (!convert_other(cell, row, values[row], faults)) {
      present[row] = 0;
    }
  }
}

void ColumnConverter::convert(std::span<const std::string_view> cells, ColumnValues& values,
                              CellFaults& faults) const {
  std::uint8_t* const present = values.present.extend(cells.size());
  const auto as = [&](auto& buffer, auto read_plain) {
    convert_as(cells, present, buffer.extend(cells.size()), faults, read_plain);
  };
  using Cell = std::string_view;
  switch (column_.type) {
    case ColumnType::integer:
      as(values.integers, [](Cell cell, auto& value) { return read_plain_integer(cell, value); });
      break;
    case ColumnType::boolean:
      as(values.integers, [](Cell cell, auto& value) { return read_plain_boolean(cell, value); });
      break;
    case ColumnType::date:
      as(values.integers, [](Cell cell, auto& value) { return read_plain_date(cell, value); });
      break;
    case ColumnType::instant:
      as(values.integers, [](Cell cell, auto& value) { return read_plain_instant(cell, value); });
      break;
    case ColumnType::number:
      as(values.numbers, [mark = decimal_mark_](Cell cell, auto& value) {
        return read_plain_double(cell, mark, value);
      });
      break;
    case ColumnType::decimal:
      as(values.decimals, [this](Cell cell, auto& value) {
        return read_plain_decimal(cell, decimal_mark_, column_.scale, decimal_bound_, value);
      });
      break;
    case ColumnType::text:
    case ColumnType::json:
    case ColumnType::binary:
      as(values.texts, [](Cell cell, auto& value) {
        value = cell;
        return true;
      });
      break;
  }
}

}  // namespace headgate
