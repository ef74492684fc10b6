#include "net/json_lookup.h"

#include "value/json_document.h"

namespace headgate {

std::string text_at(const JsonNode& root, std::initializer_list<std::string_view> names) {
  const JsonNode* node = &root;
  for (const std::string_view name : names) {
    node = node->find(name);
    if (node == nullptr) return {};
  }
  if (node->kind == JsonKind::number) return std::string(node->raw());
  return node->kind == JsonKind::string ? node->text() : "";
}

std::string text_in_json(std::string_view json, std::string_view name) {
  JsonDocument document;
  return document.parse(json) ? text_at(document.root(), {name}) : "";
}

std::vector<const JsonNode*> items_at(const JsonNode& root, std::string_view name) {
  std::vector<const JsonNode*> items;
  if (const JsonNode* node = root.find(name); node != nullptr && node->kind == JsonKind::array) {
    for (const JsonNode& item : node->items()) items.push_back(&item);
  }
  return items;
}

}  // namespace headgate
