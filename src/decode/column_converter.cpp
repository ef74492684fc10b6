#include "decode/column_converter.h"

#include <array>
#include <bit>
#include <cstring>

#include "decode/cells.h"
#include "value/json_document.h"

namespace headgate {
namespace {

/// So few cells are read sooner one by one than by the short cut.
constexpr int few_cells = 5;

}  // namespace

ColumnConverter::ColumnConverter(const Contract& contract, std::size_t column, FileFormat format,
                                 bool portable)
    : column_(contract.columns[column]),
      index_(column),
      reader_(column_, format),
      plain_{.type = column_.type,
             .is_csv = format == FileFormat::csv,
             .precision = column_.precision,
             .scale = column_.scale},
      has_short_cut_(!portable),
      has_plain_nulls_(!portable && !column_.required && !column_.default_json) {
  if (plain_.is_csv) {
    const CellStyle& style = column_.style;
    plain_.decimal_mark = style.decimal_mark.front();
    has_short_cut_ = has_short_cut_ && style.decimal_mark.size() == 1;
    if (!style.date_format.empty()) {
      date_layout_ = DateLayout::of(style.date_format, column_.type == ColumnType::instant);
      has_short_cut_ = has_short_cut_ && date_layout_;
    }
  }
  if (column_.timezone) day_offsets_.emplace(*column_.timezone);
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

std::uint64_t ColumnConverter::convert_moments(std::span<const std::string_view> cells,
                                               std::int64_t* values) {
  PlainOutcome outcome;
  if (date_layout_) {
    std::array<DateLayout::Standard, plain_cell_count> texts;
    std::array<std::string_view, plain_cell_count> standard;
    for (std::size_t row = 0; row < cells.size(); ++row) {
      standard[row] = date_layout_->respell(cells[row], texts[row]);
    }
    outcome = read_plain_cells(plain_, std::span(standard).first(cells.size()), values);
  } else {
    outcome = read_plain_cells(plain_, cells, values);
  }
  for (std::uint64_t local = day_offsets_ ? outcome.local : 0; local != 0; local &= local - 1) {
    const int row = std::countr_zero(local);
    if (day_offsets_->to_utc(values[row])) outcome.others ^= std::uint64_t{1} << row;
  }
  return outcome.others;
}

template <class T>
std::uint64_t ColumnConverter::convert_plain(std::span<const std::string_view> cells, T* values) {
  if constexpr (std::is_same_v<T, std::string_view>) {
    std::ranges::copy(cells, values);
    return find_blank_cells(cells, false);
  } else {
    if (!has_short_cut_) return bits_of(cells);
    if constexpr (std::is_same_v<T, std::int64_t>) {
      if (column_.type == ColumnType::date || column_.type == ColumnType::instant) {
        return convert_moments(cells, values);
      }
    }
    return read_plain_cells(plain_, cells, values).others;
  }
}

std::uint64_t ColumnConverter::find_nulls(std::span<const std::string_view> cells) const {
  const bool is_text = column_.type == ColumnType::text || column_.type == ColumnType::json;
  return has_plain_nulls_ ? find_blank_cells(cells, plain_.is_csv && !is_text) : 0;
}

template <class T>
void ColumnConverter::convert_all(std::span<const std::string_view> cells, std::uint8_t* present,
                                  T* values, CellFaults& faults) {
  for (std::size_t first = 0; first < cells.size(); first += plain_cell_count) {
    const auto some = cells.subspan(first, std::min(plain_cell_count, cells.size() - first));
    std::uint64_t others = is_sparse_ ? bits_of(some) & ~find_nulls(some) : 0;
    if (is_sparse_ && std::popcount(others) <= few_cells) {
      std::memset(present + first, 0, some.size());
      std::memset(static_cast<void*>(values + first), 0, some.size() * sizeof(T));
    } else {
      std::memset(present + first, 1, some.size());
      others = convert_plain(some, values + first);
      std::uint64_t nulls = others == 0 ? 0 : find_nulls(some);
      is_sparse_ = nulls != 0 && std::popcount(bits_of(some) & ~nulls) <= few_cells;
      for (others &= ~nulls; nulls != 0; nulls &= nulls - 1) {
        const std::size_t row = first + std::countr_zero(nulls);
        present[row] = 0;
        values[row] = {};
      }
    }
    for (; others != 0; others &= others - 1) {
      const std::size_t row = first + std::countr_zero(others);
      present[row] = convert_other(cells[row], row, values[row], faults) ? 1 : 0;
    }
  }
}

void ColumnConverter::convert(std::span<const std::string_view> cells, ColumnValues& values,
                              CellFaults& faults) {
  std::uint8_t* const present = values.present.extend(cells.size());
  values.visit([&, this](auto& buffer) {
    this->convert_all(cells, present, buffer.extend(cells.size()), faults);
  });
}

}  // namespace headgate
