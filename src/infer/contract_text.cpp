#include "infer/contract_text.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <unordered_set>

#include "contract/column_names.h"
#include "value/json_builder.h"
#include "value/text.h"

namespace headgate {
namespace {

/// The members of a JSON object, as text.
struct Members {
  std::vector<std::string> items;

  void add(std::string_view name, std::string_view json) {
    items.push_back(fmt::format("{}: {}", Json(name).text(), json));
  }
  /// These two add nothing if the value is empty.
  void add_text(std::string_view name, std::string_view text) {
    if (!text.empty()) add(name, Json(text).text());
  }
  void add_list(std::string_view name, std::vector<std::string> texts) {
    for (std::string& text : texts) text = Json(text).text();
    if (!texts.empty()) add(name, fmt::format("[{}]", fmt::join(texts, ", ")));
  }
};

std::string column_schema(const ColumnDraft& draft) {
  // In the order of ColumnType: `type` and `format`.
  static constexpr auto spellings = std::to_array<std::pair<std::string_view, std::string_view>>({
      {"integer", ""},
      {"number", ""},
      {"number", "decimal"},
      {"boolean", ""},
      {"string", ""},
      {"string", "date"},
      {"string", "date-time"},
      {"", ""},
  });
  const Column& column = draft.column;
  const auto [type, format] = spellings[std::to_underlying(column.type)];
  Members members;
  if (draft.json_types.size() > 1) {
    members.add_list("type", draft.json_types);
  } else {
    members.add_text("type", draft.json_types.empty() ? type : draft.json_types.front());
  }
  members.add_text("format", format);
  if (column.type == ColumnType::decimal) {
    members.add("precision", fmt::to_string(column.precision));
    members.add("scale", fmt::to_string(column.scale));
  }
  if (column.style.decimal_mark != ".") members.add_text("decimalMark", column.style.decimal_mark);
  members.add_text("thousandsMark", column.style.thousands_mark);
  members.add_text("dateFormat", column.style.date_format);
  if (column.timezone) members.add_text("timezone", column.timezone->name());
  members.add_list("nullValues", column.style.null_values);
  members.add_list("aliases", column.aliases);
  if (!draft.doubt.empty()) members.add_text("$comment", "This " + draft.doubt);
  return fmt::format("{{{}}}", fmt::join(members.items, ", "));
}

}  // namespace

void TableDraft::name_columns(std::span<const std::string> fields) {
  std::unordered_set<std::string> taken;
  for (const std::string& field : fields) taken.insert(header_form(field));
  for (std::size_t index = 0; index < fields.size(); ++index) {
    Column& column = columns[index].column;
    column.name = fields[index];
    if (!column_name_fault(column.name)) continue;
    column.aliases = {column.name};
    std::erase(column.name, '\0');
    column.name = "source" + std::string(trim_spaces(column.name));
    while (!taken.insert(header_form(column.name)).second) column.name += '_';
  }
}

std::string TableDraft::text() const {
  Members properties;
  std::vector<std::string> required;
  for (const ColumnDraft& draft : columns) {
    properties.add(draft.column.name, column_schema(draft));
    if (draft.column.required) required.push_back(draft.column.name);
  }
  std::vector<std::string> key_names;
  key_names.reserve(key.size());
  for (const std::size_t index : key) key_names.push_back(columns[index].column.name);

  Members root;
  root.add_text("$schema", "https://json-schema.org/draft/2020-12/schema");
  root.add_text("type", "object");
  if (format) root.add_text("fileFormat", format == FileFormat::csv ? "csv" : "json");
  root.add_text("encoding", encoding);
  root.add_list("primaryKey", key_names);
  root.add_list("required", required);
  root.add("properties", fmt::format("{{\n    {}\n  }}", fmt::join(properties.items, ",\n    ")));
  return fmt::format("{{\n  {}\n}}\n", fmt::join(root.items, ",\n  "));
}

}  // namespace headgate
