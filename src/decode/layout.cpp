#include "decode/layout.h"

#include "value/json_builder.h"
#include "value/json_document.h"

namespace headgate {

std::string Layout::to_json() const {
  const bool is_csv = format == FileFormat::csv;
  Json::Members members{{"format", is_csv ? "csv" : "json"}};
  if (!encoding.empty()) members.emplace_back("encoding", encoding);
  if (is_csv && !header.empty()) members.emplace_back("header", header);
  if (is_csv) {
    members.emplace_back("separator",
                         std::string(1, separator) + (space_after_separator ? " " : ""));
  }
  if (is_array) members.emplace_back("array", true);
  if (skips_expressions) members.emplace_back("skipExpressions", true);
  if (!mapping.empty()) members.emplace_back("mapping", Json::raw(mapping));
  return Json::object(members).text();
}

Result<Layout> Layout::from_json(std::string_view text) {
  JsonDocument document;
  HG_TRY(document.parse(text));
  const auto text_of = [&](std::string_view name) {
    const JsonNode* const node = document.root().find(name);
    return node != nullptr && node->kind == JsonKind::string ? node->text() : std::string();
  };
  const std::string separator = text_of("separator");
  const JsonNode* const mapping = document.root().find("mapping");
  return Layout{.format = text_of("format") == "csv" ? FileFormat::csv : FileFormat::json,
                .encoding = text_of("encoding"),
                .is_array = document.root().find("array") != nullptr,
                .header = text_of("header"),
                .separator = separator.empty() ? ',' : separator.front(),
                .space_after_separator = separator.size() > 1,
                .mapping = std::string(mapping != nullptr ? mapping->raw() : ""),
                .skips_expressions = document.root().find("skipExpressions") != nullptr};
}

}  // namespace headgate
