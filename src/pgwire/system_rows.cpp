#include "pgwire/system_rows.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <map>

#include "catalog/definitions.h"
#include "catalog/tables.h"
#include "follow/view/view.h"
#include "pgwire/types.h"
#include "pgwire/variables.h"
#include "query/row_list.h"
#include "query/sql_text.h"
#include "snowflake_sql/query.h"

namespace headgate::pg {
namespace {

using enum ColumnType;

// A relation's oid is followed by those of its key's index and constraint.
constexpr std::int64_t oids_per_relation = 4;
constexpr std::int64_t first_table_oid = 16'384;
constexpr std::int64_t first_outside_oid = 1 << 30;
constexpr std::int64_t first_schema_oid = 3 << 29;

/// Macros look names up in these, since a subquery may not stand everywhere that a call may.
constexpr std::string_view lookups = R"(
  SET VARIABLE pg_relations = (SELECT map_from_entries(list((oid, {{
      'name': CASE WHEN is_visible THEN name ELSE schema || '.' || name END,
      'is_visible': is_visible, 'comment': comment, 'key': key, 'notes': notes }})))
    FROM {0}.main.relations JOIN (SELECT relation AS oid, list(comment ORDER BY number) AS notes
                             FROM {0}.main.attributes GROUP BY 1) USING (oid));
  SET VARIABLE pg_relation_oids = (SELECT map_from_entries(list((name, oid))) FROM (
    SELECT DISTINCT ON (name) * FROM (
      SELECT schema || '.' || name AS name, oid FROM {0}.main.relations
      UNION ALL SELECT name, oid FROM {0}.main.relations WHERE is_visible
      UNION ALL VALUES ('pg_class', 1259), ('pg_catalog.pg_class', 1259))));
  SET VARIABLE pg_schemas = (SELECT map_from_entries(list((oid, name))) FROM {0}.main.schemas);
  SET VARIABLE pg_types = (SELECT map_from_entries(list((oid, long_name))) FROM {0}.main.types);
  SET VARIABLE pg_type_oids = (SELECT map_from_entries(list((name, oid))) FROM (
    SELECT name, oid FROM {0}.main.types UNION SELECT long_name, oid FROM {0}.main.types)))";

class Listing {
 public:
  Listing(std::string current_schema, std::set<TableName> views)
      : current_schema_(std::move(current_schema)), views_(std::move(views)) {}

  /// `contract` is null for an outside table.
  void add(std::int64_t oid, const TableName& name, std::span<const SqlColumn> columns,
           const Contract* contract) {
    const std::vector<std::size_t> key =
        contract != nullptr ? contract->primary_key : std::vector<std::size_t>();
    for (std::size_t index = 0; index < columns.size(); ++index) {
      const ResultColumn column = as_result(columns[index]);
      const auto place = std::ranges::find(key, index);
      const Column* declared = contract != nullptr ? &contract->columns[index] : nullptr;
      attributes_.add(
          {oid, index + 1, column.name, oid_of(column), modifier_of(column),
           declared != nullptr && declared->required,
           declared != nullptr ? RowList::unless_empty(declared->comment) : RowList::Value(),
           place != key.end() ? RowList::Value(place - key.begin() + 1) : RowList::Value()});
    }
    std::vector<std::string> key_names;
    for (const std::size_t index : key) {
      const std::string& column = columns[index].name;
      const bool is_plain =
          column.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789_") == std::string::npos;
      key_names.push_back(is_plain ? column : sql_name(column));
    }
    const auto schema =
        schema_oids_.try_emplace(name.schema, first_schema_oid + schema_oids_.size()).first;
    relations_.add(
        {oid, schema->second, name.schema, name.table, name.schema == current_schema_,
         views_.contains(name), columns.size(),
         RowList::unless_empty(contract != nullptr ? contract->comment : "External table"),
         RowList::unless_empty(fmt::to_string(fmt::join(key_names, ", ")))});
  }

  Status store(DuckDb& db) const {
    RowList schemas({{"oid", integer}, {"name"}});
    for (const auto& [name, oid] : schema_oids_) schemas.add({oid, name});
    HG_TRY(schemas.store(db, fmt::format("{}.main.schemas", system_database)));
    HG_TRY(relations_.store(db, fmt::format("{}.main.relations", system_database)));
    return attributes_.store(db, fmt::format("{}.main.attributes", system_database));
  }

 private:
  std::string current_schema_;
  std::set<TableName> views_;
  std::map<std::string, std::int64_t> schema_oids_ = {
      {"pg_catalog", 11}, {"public", 2200}, {"information_schema", 13'000}};
  RowList relations_{{{"oid", integer},
                      {"schema_oid", integer},
                      {"schema"},
                      {"name"},
                      {"is_visible", boolean},
                      {"is_view", boolean},
                      {"width", integer},
                      {"comment"},
                      {"key"}}};
  RowList attributes_{{{"relation", integer},
                       {"number", integer},
                       {"name"},
                       {"type", integer},
                       {"modifier", integer},
                       {"is_required", boolean},
                       {"comment"},
                       {"key_place", integer}}};
};

Status store_constants(DuckDb& db) {
  HG_TRY(
      db.execute(fmt::format("ATTACH IF NOT EXISTS ':memory:' AS {0}; "
                             "CREATE SCHEMA IF NOT EXISTS {0}.standard",
                             system_database)));
  RowList types({{"oid", integer},
                 {"name"},
                 {"long_name"},
                 {"size", integer},
                 {"category"},
                 {"item", integer},
                 {"plural", integer}});
  for (const Type& type : known_types()) {
    types.add({type.oid, type.name, type.long_name, type.size, type.category, 0, type.array});
    types.add({type.array, fmt::format("_{}", type.name), fmt::format("{}[]", type.long_name), -1,
               "A", type.oid, 0});
  }
  HG_TRY(types.store(db, fmt::format("{}.main.types", system_database)));
  RowList settings({{"name"}, {"setting"}});
  for (const Variable& variable : known_variables())
    settings.add({variable.name, variable.initial});
  return settings.store(db, fmt::format("{}.main.settings", system_database));
}

Result<std::set<std::string>> databases_of(Session& session) {
  std::set<std::string> databases;
  for (const TableName& name : HG_TRY(session.table_names())) databases.insert(name.database);
  for (const OutsideTable& table : session.outside_tables()) databases.insert(table.name.database);
  return databases;
}

Status store_tables(const Home& home, Session& session, DuckDb& db) {
  const SessionOptions& here = session.options();
  std::set<TableName> views;
  for (const View& view : HG_TRY(list_views(home.catalog()))) views.insert(view.name);
  Listing listing(here.schema, std::move(views));
  for (const TableName& name : HG_TRY(session.table_names())) {
    if (name.database != here.database) continue;
    if (const auto table = HG_TRY(find_table(home.catalog(), name))) {
      listing.add(first_table_oid + (table->id * oids_per_relation), name,
                  sql_columns(*table->contract), table->contract.get());
    }
  }
  std::int64_t oid = first_outside_oid;
  for (const OutsideTable& table : session.outside_tables()) {
    if (table.name.database != here.database) continue;
    listing.add(oid += oids_per_relation, table.name, table.columns, nullptr);
  }
  HG_TRY(listing.store(db));

  std::set<std::string> names = HG_TRY(databases_of(session));
  names.insert(here.database);
  RowList databases({{"oid", integer}, {"name"}});
  for (std::int64_t number = 0; const std::string& name : names) databases.add({++number, name});
  HG_TRY(databases.store(db, fmt::format("{}.main.databases", system_database)));
  return db.execute(fmt::format(lookups, system_database) +
                    "; SET VARIABLE pg_user = " + sql_string(here.caller.app));
}

}  // namespace

Result<std::set<std::string>> visible_databases(const Home& home, const Caller& caller) {
  const auto session =
      HG_TRY(Session::open(home, {.caller = caller, .dialect = std::string(dialect_name)}));
  HG_TRY(add_external_tables(home, *session));
  return databases_of(*session);
}

Status store_system_rows(const Home& home, Session& session) {
  HG_TRY(session.set_up("pg constants", "", store_constants));
  const std::string version = fmt::format("{} {} {}.{}", HG_TRY(tables_version(home.catalog())),
                                          HG_TRY(definitions_version(home.catalog())),
                                          session.options().database, session.options().schema);
  return session.set_up("pg tables", version,
                        [&](DuckDb& db) { return store_tables(home, session, db); });
}

}  // namespace headgate::pg
