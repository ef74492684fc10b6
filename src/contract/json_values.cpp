#include "contract/json_values.h"

#include <array>
#include <charconv>

#include "value/json.h"
#include "value/numbers.h"
#include "value/times.h"

namespace headgate {
namespace {

template <class Number>
void append_number(std::string& out, Number number) {
  std::array<char, 32> digits{};
  out.append(digits.data(), std::to_chars(digits.begin(), digits.end(), number).ptr);
}

}  // namespace

void append_as_json(std::string& out, const Column& column, const ColumnValues& values,
                    std::size_t row) {
  switch (column.type) {
    case ColumnType::integer:
      append_number(out, values.integers[row]);
      break;
    case ColumnType::number:
      append_number(out, values.numbers[row]);
      break;
    case ColumnType::decimal:
      out += format_decimal(values.decimals[row], column.scale);
      break;
    case ColumnType::boolean:
      out += values.integers[row] != 0 ? "true" : "false";
      break;
    case ColumnType::date:
      append_json_string(out, format_date(values.integers[row]));
      break;
    case ColumnType::instant:
      append_json_string(out, format_instant(values.integers[row]));
      break;
    case ColumnType::text:
    case ColumnType::binary:
      append_json_string(out, values.texts[row]);
      break;
    case ColumnType::json:
      out += values.texts[row];
      break;
  }
}

}  // namespace headgate
