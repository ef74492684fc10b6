#include "follow/view/scope.h"

#include <algorithm>

#include "decode/reread.h"
#include "follow/row_bytes.h"
#include "follow/view/analysis.h"
#include "value/json_builder.h"

namespace headgate {

bool GroupScope::can_select_by(const Contract& stored, const ResultColumn& column) {
  using enum SqlType;
  constexpr std::array exact_types = {boolean, int16, int32, int64,     big_integer, float64,
                                      decimal, text,  date,  timestamp, instant,     uuid};
  const auto index = stored.find_field(column.name);
  if (!index || column.is_list || !std::ranges::contains(exact_types, column.type)) return false;
  const Column& held = stored.columns[*index];
  const SqlColumn own = column.nearest();
  return held.type == own.type && held.scale == own.scale && held.pointer.empty() &&
         (column.type != timestamp || (held.timezone && held.timezone->name() == "UTC"));
}

Status GroupScope::add(const Contract& stored, const ResultColumn& column,
                       const std::vector<std::string>& values) {
  const auto reader = HG_TRY(contract_for({column}, {}));
  std::vector<std::string> records;
  records.reserve(values.size());
  for (const std::string& value : values) {
    records.push_back(Json::object({{column.name, Json::raw(value)}}).text());
  }
  Decoded decoded(*reader);
  HG_TRY(
      reread(*reader, {}, std::vector<std::string_view>(records.begin(), records.end()), decoded));
  if (decoded.rejects.size() > 0) return fail(Errc::bad_input, "a group cannot be stored.");
  return add(stored, column, {&decoded.rows.columns.front()});
}

Status GroupScope::add(const Contract& stored, const ResultColumn& column,
                       std::initializer_list<const ColumnValues*> values) {
  Choice choice{.column = stored.find_field(column.name).value_or(0),
                .reader = HG_TRY(contract_for({column}, {}))};
  for (const ColumnValues* some : values) {
    for (std::size_t row = 0; row < some->size(); ++row) {
      std::string bytes;
      append_value_bytes(bytes, *some, row);
      choice.values.insert(std::move(bytes));
    }
  }
  choices_.push_back(std::move(choice));
  return {};
}

std::vector<std::size_t> GroupScope::columns() const {
  std::vector<std::size_t> columns;
  columns.reserve(choices_.size());
  for (const Choice& choice : choices_) columns.push_back(choice.column);
  return columns;
}

bool GroupScope::Choice::has(const ColumnValues& stored, std::size_t row) const {
  std::string bytes;
  append_value_bytes(bytes, stored, row);
  return values.contains(bytes);
}

bool GroupScope::contains(const Batch& rows, std::size_t row) const {
  return std::ranges::all_of(
      choices_, [&](const Choice& choice) { return choice.has(rows.columns[choice.column], row); });
}

bool GroupScope::contains(std::string_view record) const {
  return std::ranges::all_of(choices_, [&](const Choice& choice) {
    Decoded decoded(*choice.reader);
    return reread(*choice.reader, {}, {&record, 1}, decoded) && decoded.rows.size() == 1 &&
           choice.has(decoded.rows.columns.front(), 0);
  });
}

}  // namespace headgate
