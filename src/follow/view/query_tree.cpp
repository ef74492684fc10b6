#include "follow/view/query_tree.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <map>

#include "follow/view/function_kinds.h"
#include "follow/view/periods.h"
#include "follow/view/syntax.h"
#include "query/sql_text.h"
#include "value/json_document.h"
#include "value/text.h"

namespace headgate {
namespace {

using syntax::any_node;
using syntax::part;
using syntax::parts;
using syntax::word;

bool calls(const JsonNode& node, const FunctionKinds::Names& names) {
  return any_node(
      node, [&](const JsonNode& each) { return names.contains(word(each, "function_name")); });
}

/// The first part of a column's name; empty for any other node.
std::string name_in(const JsonNode& node) {
  const auto names = parts(node, "column_names");
  return names.empty() ? "" : fold_case(names.front()->text());
}

bool is_volatile(const JsonNode& query, const FunctionKinds& kinds) {
  return calls(query, kinds.volatiles) || any_node(query, [&](const JsonNode& node) {
           const std::string name = name_in(node);
           const bool is_clock = name.starts_with("current_") || name.starts_with("localtime");
           return (is_clock && kinds.volatiles.contains(name)) || part(node, "sample") != nullptr ||
                  word(node, "schema_name") == "headgate" ||
                  word(node, "catalog_name") == "headgate";
         });
}

/// Whether a row's fate may depend on rows of other groups, or equal values may look different.
bool crosses_groups(const JsonNode& query, const FunctionKinds& kinds) {
  return calls(query, kinds.reshaping) || any_node(query, [](const JsonNode& node) {
           const std::string kind = word(node, "class");
           return kind == "window" || kind == "subquery" || kind == "collate" ||
                  word(node, "type").starts_with("limit") ||
                  part(node, "distinct_on_targets") != nullptr;
         });
}

bool is_grouped(const JsonNode& select) {
  return part(select, "group_expressions") != nullptr ||
         word(select, "aggregate_handling") == "force_aggregates";
}

/// Walks what a query reads, and says whether each row of it comes from one row of each table.
class Sources {
 public:
  explicit Sources(const FunctionKinds& kinds) : kinds_(kinds) {}

  bool walk_from(const JsonNode& select, std::size_t visible_count) {
    // Inner names hide outer ones, and a WITH query sees only those before it.
    std::vector<Named> outer = std::exchange(
        named_, {named_.begin(), named_.begin() + static_cast<std::ptrdiff_t>(visible_count)});
    if (const JsonNode* with = part(select, "cte_map")) {
      for (const JsonNode* entry : parts(*with, "map")) {
        named_.emplace_back(word(*entry, "key"), entry->find("value")->find("query"));
      }
    }
    const JsonNode* from = part(select, "from_table");
    const bool is_plain = from != nullptr && walk(*from);
    named_ = std::move(outer);
    return is_plain;
  }

  std::vector<std::string> tables;
  std::set<std::string> optional_tables;

 private:
  using Named = std::pair<std::string, const JsonNode*>;

  bool walk(const JsonNode& source) {
    const std::string type = word(source, "type");
    if (type == "base_table") return walk_table(source);
    if (type == "join") return walk_join(source);
    if (type == "subquery") return walk_query(*source.find("subquery"), named_.size());
    return type == "table_function" || type == "expression_list" || type == "empty";
  }

  bool walk_table(const JsonNode& table) {
    const std::string name = word(table, "table_name");
    for (std::size_t index = named_.size(); index-- > 0 && word(table, "schema_name").empty();) {
      if (named_[index].first == name) return walk_query(*named_[index].second, index);
    }
    if (std::ranges::contains(tables, name)) return false;
    tables.push_back(name);
    return true;
  }

  bool walk_join(const JsonNode& join) {
    const std::string way = word(join, "ref_type");
    if (way != "regular" && way != "cross" && way != "natural") return false;
    const std::string type = word(join, "join_type");
    if (type != "inner" && type != "left" && type != "right") return false;
    return std::ranges::all_of(std::array{"left", "right"}, [&](std::string_view side) {
      const std::size_t before = tables.size();
      if (!walk(*join.find(side))) return false;
      if (type == "inner" || type == side || tables.size() == before) return true;
      optional_tables.insert(tables.back());
      return tables.size() == before + 1;
    });
  }

  bool walk_query(const JsonNode& statement, std::size_t visible_count) {
    // A few WITH queries that each read the last twice would take for ever.
    constexpr int queries_max = 100;
    const JsonNode& select = *statement.find("node");
    return ++queries_ <= queries_max && word(select, "type") == "select_node" &&
           !is_grouped(select) && part(select, "having") == nullptr &&
           !calls(select, kinds_.aggregates) && walk_from(select, visible_count);
  }

  const FunctionKinds& kinds_;
  std::vector<Named> named_;
  int queries_ = 0;
};

/// In valid SQL, whatever a grouped query selects without an aggregate follows from the group.
std::vector<GroupColumn> group_columns(const JsonNode& select, const FunctionKinds& kinds) {
  std::vector<GroupColumn> columns;
  std::set<std::string> aggregated_aliases;
  const std::vector<const JsonNode*> items = parts(select, "select_list");
  for (std::size_t index = 0; index < items.size(); ++index) {
    const JsonNode& item = *items[index];
    if (any_node(item, [](const JsonNode& node) { return word(node, "class") == "star"; }))
      return {};
    if (calls(item, kinds.aggregates) || any_node(item, [&](const JsonNode& node) {
          return aggregated_aliases.contains(name_in(node));
        })) {
      if (const std::string alias = word(item, "alias"); !alias.empty()) {
        aggregated_aliases.insert(alias);
      }
      continue;
    }
    Period period = period_of(item).value_or(Period());
    columns.push_back({.index = index, .moment = std::move(period.column), .width = period.width});
  }
  return columns;
}

std::optional<Grouping> find_grouping(std::string_view sql, const JsonNode& select,
                                      const FunctionKinds& kinds) {
  if (word(select, "type") != "select_node" || !is_grouped(select) ||
      parts(select, "group_sets").size() > 1 || crosses_groups(select, kinds)) {
    return {};
  }
  Sources sources(kinds);
  std::vector<GroupColumn> columns = group_columns(select, kinds);
  if (columns.empty() || !sources.walk_from(select, 0)) return {};
  std::set<std::size_t> places;
  for (const GroupColumn& column : columns) places.insert(column.index);
  return Grouping{.columns = std::move(columns),
                  .table_count = sources.tables.size(),
                  .optional_tables = std::move(sources.optional_tables),
                  .folding = find_folding(sql, select, places)};
}

/// Adds the name of each table under `node`, as SQL, unless one of `hidden` stands for it.
void add_table_names(const JsonNode& node, std::vector<std::string>& hidden,
                     std::set<std::string>& names) {
  if (node.kind == JsonKind::array) {
    for (const JsonNode& item : node.items()) add_table_names(item, hidden, names);
  }
  if (node.kind != JsonKind::object) return;
  if (word(node, "type") == "base_table") {
    std::string name;
    for (const std::string_view key : {"catalog_name", "schema_name"}) {
      if (const std::string outer = word(node, key); !outer.empty()) name += sql_name(outer) + '.';
    }
    const std::string table = word(node, "table_name");
    if (!name.empty() || !std::ranges::contains(hidden, table))
      names.insert(name + sql_name(table));
    return;
  }
  const std::size_t outer_count = hidden.size();
  if (const JsonNode* with = part(node, "cte_map")) {
    for (const JsonNode* entry : parts(*with, "map")) {
      add_table_names(*entry, hidden, names);
      hidden.push_back(word(*entry, "key"));
    }
  }
  for (const auto [key, value] : node.members()) {
    // Only the second half of a recursive query reads that query itself.
    if (key.text() == "right" && word(node, "type") == "recursive_cte_node") {
      hidden.push_back(word(node, "cte_name"));
    }
    if (key.text() != "cte_map") add_table_names(value, hidden, names);
  }
  hidden.resize(outer_count);
}

}  // namespace

Result<std::vector<TableName>> find_inputs(Session& session, const std::string& sql) {
  JsonDocument document;
  if (!document.parse(HG_TRY(session.parse_tree(sql)))) return session.tables_read(sql);
  std::vector<std::string> hidden;
  std::set<std::string> names;
  add_table_names(document.root(), hidden, names);
  if (names.empty()) return {};
  return session.tables_read(fmt::format("FROM {}", fmt::join(names, ", ")));
}

Result<QueryTraits> read_traits(Session& session, const std::string& sql) {
  JsonDocument document;
  if (!document.parse(HG_TRY(session.parse_tree(sql)))) {
    return QueryTraits{.is_volatile = true, .reads_side_tables = true};
  }
  const auto statements = parts(document.root(), "statements");
  const JsonNode* query = statements.size() == 1 ? part(*statements.front(), "node") : nullptr;
  if (query == nullptr) return fail(Errc::bad_input, "a view's SQL must be one SELECT.");

  const auto kinds = HG_TRY(FunctionKinds::of(session));
  QueryTraits traits{.is_volatile = is_volatile(*query, *kinds),
                     .reads_side_tables = any_node(*query, [](const JsonNode& node) {
                       return word(node, "table_name").contains('$');
                     })};
  if (!traits.is_volatile && !traits.reads_side_tables) {
    traits.grouping = find_grouping(sql, *query, *kinds);
  }
  return traits;
}

}  // namespace headgate
