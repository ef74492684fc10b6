#include "catalog/granted.h"

#include <fmt/format.h>
#include <algorithm>
#include <cstdint>
#include <functional>
#include <iterator>
#include <map>
#include <ranges>
#include <utility>

#include "catalog/database.h"
#include "value/text.h"

namespace headgate {
namespace {

/// The tables that the filter allows, each with a number that none of its loads there exceeds,
/// greatest first. One page of the ledger then needs only the first few, however many there are.
Result<std::vector<std::pair<LoadId, NamedTable>>> tables_by_last_load(Catalog& catalog,
                                                                       const LoadFilter& filter) {
  auto tables = HG_TRY(catalog.database().all(
      "SELECT (SELECT max(id) FROM loads WHERE table_id = t.id AND id < $3), rolled, id, "
      "database_name, schema_name, table_name FROM tables AS t LEFT JOIN (SELECT table_id, "
      "max(last_load) AS rolled FROM ledger_rolls GROUP BY 1) AS rolls ON table_id = id "
      "WHERE dropped IS NULL AND id BETWEEN $1 AND $2",
      {filter.table.value_or(0), filter.table.value_or(INT64_MAX),
       filter.before.value_or(INT64_MAX)},
      [](Row& row) {
        const LoadId last_load = std::max({row.integer(), row.integer()});
        return std::pair(last_load,
                         NamedTable{row.integer(), {row.text(), row.text(), row.text()}});
      }));
  std::erase_if(tables, [](const auto& table) { return table.first == 0; });
  std::ranges::sort(tables, std::greater(), [](const auto& table) { return table.first; });
  return tables;
}

}  // namespace

Result<Table> get_table(Catalog& catalog, const TableName& name, const Caller& caller,
                        std::optional<Right> right) {
  if (caller.is_admin()) return get_table(catalog, name);
  auto table = caller.sees(name) ? HG_TRY(find_table(catalog, name)) : std::nullopt;
  if (!table) return unseen_table(name);
  if (right) HG_TRY(caller.require(*right, name));
  return *std::move(table);
}

Result<TableId> get_table_id(Catalog& catalog, const TableName& name, const Caller& caller,
                             std::optional<Right> right) {
  const TableId id = HG_TRY(catalog.database().integer(
      "SELECT id FROM tables WHERE dropped IS NULL AND database_name = $1 AND schema_name = $2 "
      "AND table_name = $3",
      {name.database, name.schema, name.table}));
  if (id != 0 && (right ? caller.may(*right, name) : caller.sees(name))) return id;
  return get_table(catalog, name, caller, right).transform([](const Table& it) { return it.id; });
}

Result<LoadRecord> get_load(Catalog& catalog, LoadId load, const Caller& caller,
                            std::optional<Right> right) {
  auto found = get_load(catalog, load);
  if (caller.is_admin() || (!found && found.error().code != Errc::not_found)) return found;
  const auto table = found.and_then([](auto& it) { return TableName::parse(it.table_name); });
  if (!table || !caller.sees(*table)) {
    return fail(Errc::not_found, fmt::format("there is no load {} that you may see.", load));
  }
  if (right) HG_TRY(caller.require(*right, *table));
  return found;
}

Result<std::vector<LoadRecord>> list_loads(Catalog& catalog, const LoadFilter& filter,
                                           const Caller& caller) {
  if (caller.is_admin()) return list_loads(catalog, filter);
  const auto newest_first = HG_TRY(tables_by_last_load(catalog, filter));
  std::map<LoadId, LoadRecord> kept;
  const std::size_t count_max = filter.last.value_or(SIZE_MAX);
  for (const auto& [last_load, table] : newest_first) {
    if (!caller.sees(table.name) || count_max == 0) continue;
    if (kept.size() == count_max && last_load < kept.begin()->first) break;
    LoadFilter own = filter;
    own.table = table.id;
    for (LoadRecord& load : HG_TRY(list_loads(catalog, own)))
      kept.emplace(load.id, std::move(load));
    while (kept.size() > count_max) kept.erase(kept.begin());
  }
  std::vector<LoadRecord> loads;
  std::ranges::move(kept | std::views::values, std::back_inserter(loads));
  return loads;
}

Result<Grant> parse_grant(std::string_view right, std::string_view tables, std::string_view app) {
  const auto named = right_named(fold_case(right));
  if (!named) {
    return fail(Errc::usage,
                fmt::format("{} is not a right. Give read, write or manage.", enquote(right)));
  }
  HG_TRY(check_app_name(app));
  return Grant{
      .app = std::string(app), .right = *named, .tables = HG_TRY(TablePattern::parse(tables))};
}

}  // namespace headgate
