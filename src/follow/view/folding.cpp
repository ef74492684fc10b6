#include "follow/view/folding.h"

#include <algorithm>

#include "base/whole_number.h"
#include "follow/view/syntax.h"
#include "query/sql_text.h"
#include "value/text.h"

namespace headgate {
namespace {

using syntax::part;
using syntax::parts;
using syntax::word;

bool is_same_expression(const JsonNode& left, const JsonNode& right) {
  if (left.kind != right.kind || left.node_count != right.node_count) return false;
  if (left.kind == JsonKind::array) {
    auto other = right.items().begin();
    for (const JsonNode& item : left.items()) {
      if (other == right.items().end() || !is_same_expression(item, *other)) return false;
      ++other;
    }
    return true;
  }
  if (left.kind != JsonKind::object) return left.raw() == right.raw();
  for (const auto [key, value] : left.members()) {
    if (key.text() == "alias" || key.text() == "query_location") continue;
    const JsonNode* other = right.find(key.text());
    if (other == nullptr || !is_same_expression(value, *other)) return false;
  }
  return true;
}

bool reads_only_tables(const JsonNode& select) {
  const JsonNode* with = part(select, "cte_map");
  const JsonNode* from = part(select, "from_table");
  if (from == nullptr || (with != nullptr && part(*with, "map") != nullptr)) return false;
  return !syntax::any_node(*from, [](const JsonNode& node) {
    const std::string type = word(node, "type");
    return type == "subquery" || type == "table_function" ||
           part(node, "column_name_alias") != nullptr;
  });
}

std::optional<Fold> fold_of(const JsonNode& item) {
  const JsonNode* distinct = item.find("distinct");
  if (word(item, "class") != "function" || (distinct != nullptr && distinct->raw() == "true")) {
    return {};
  }
  const std::string name = word(item, "function_name");
  if (name == "count_star" && part(item, "filter") == nullptr) return Fold::count_rows;
  if (name == "count" || name == "count_star") return Fold::count;
  if (name == "avg" || name == "mean") return Fold::avg;
  if (name == "sum") return Fold::sum;
  if (name == "min") return Fold::min;
  return name == "max" ? std::optional(Fold::max) : std::nullopt;
}

/// What follows a call's name: its brackets, and any FILTER. Nothing if it is written another way.
std::optional<std::string> text_after_name(std::string_view sql, const JsonNode& call) {
  const JsonNode* location = call.find("query_location");
  const auto at = location != nullptr ? parse_whole<std::size_t>(location->raw()) : std::nullopt;
  if (!at || *at >= sql.size()) return {};
  const std::vector<std::string_view> tokens = sql_tokens(sql.substr(*at));
  if (tokens.size() < 2 || fold_case(tokens[0]) != word(call, "function_name") ||
      tokens[1] != "(") {
    return {};
  }
  int brackets = part(call, "filter") != nullptr ? 2 : 1;
  int depth = 0;
  for (const std::string_view token : tokens) {
    if (token == "(") ++depth;
    if (token == ")" && --depth == 0 && --brackets == 0) {
      return std::string(tokens[1].begin(), token.end());
    }
  }
  return {};
}

/// If it is not, two groups may look alike in the result.
bool is_selected(const JsonNode& group, const std::vector<const JsonNode*>& items,
                 Folding& folding) {
  const auto is_it = [&](const JsonNode* item) { return is_same_expression(group, *item); };
  if (word(group, "class") == "constant" || std::ranges::any_of(items, is_it)) return true;
  const std::vector<const JsonNode*> names = parts(group, "column_names");
  if (names.size() != 1) return false;
  const std::string name = fold_case(names.front()->text());
  folding.aliases.insert(name);
  return std::ranges::any_of(items,
                             [&](const JsonNode* item) { return word(*item, "alias") == name; });
}

}  // namespace

std::optional<Folding> find_folding(std::string_view sql, const JsonNode& select,
                                    const std::set<std::size_t>& group_columns) {
  if (part(select, "having") != nullptr || !reads_only_tables(select)) return {};
  // An enum is stored as text, which has another order.
  const auto is_enum = [](std::string_view token) { return equals_ascii_lower(token, "enum"); };
  if (std::ranges::any_of(sql_tokens(sql), is_enum)) return {};
  Folding folding;
  const std::vector<const JsonNode*> items = parts(select, "select_list");
  for (std::size_t index = 0; index < items.size(); ++index) {
    const auto fold = group_columns.contains(index) ? Fold::group : fold_of(*items[index]);
    if (!fold) return {};
    folding.columns.push_back(*fold);
    if (fold != Fold::avg) continue;
    const auto argument = text_after_name(sql, *items[index]);
    if (!argument) return {};
    folding.averaged.push_back(*argument);
  }
  for (const JsonNode* group : parts(select, "group_expressions")) {
    if (!is_selected(*group, items, folding)) return {};
  }
  return folding;
}

}  // namespace headgate
