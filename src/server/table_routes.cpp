#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "base/workers.h"
#include "catalog/snapshot.h"
#include "contract/compatibility.h"
#include "contract/ddl.h"
#include "follow/view/view.h"
#include "server/replies.h"
#include "server/routes.h"
#include "service/onboarding.h"
#include "service/reports.h"
#include "service/table_changes.h"
#include "service/uploads.h"
#include "value/json_document.h"
#include "value/text.h"

namespace headgate {
namespace {

Result<Reply> list_visible_tables(Request& request) {
  const std::optional<std::string> word = request.query("right");
  const std::optional<Right> right = word ? right_named(*word) : std::nullopt;
  if (word && !right) return fail(Errc::usage, "right must be read, write or manage.");
  const auto home = HG_TRY(request.home());
  Catalog& catalog = home->catalog();
  const auto one_state = HG_TRY(ReadTransaction::begin(catalog));
  const std::vector<View> views = HG_TRY(list_views(catalog));
  std::vector<Json> lines;
  for (const auto& [id, name] : HG_TRY(list_table_names(catalog))) {
    if (!request.caller().sees(name)) continue;
    if (right && !request.caller().may(*right, name)) continue;
    const bool is_view = std::ranges::contains(views, name, &View::name);
    lines.push_back(to_json(
        table_fields(HG_TRY(get_table(catalog, id)), HG_TRY(read_snapshot(catalog, id)), is_view)));
  }
  return lines_reply(lines);
}

Result<std::vector<Json>> columns_of(const Contract& contract) {
  JsonDocument document;
  HG_TRY(document.parse(contract.text));
  const JsonNode* properties = document.root().find("properties");
  std::vector<Json> columns;
  for (const Column& column : contract.columns) {
    const JsonNode* schema = properties != nullptr ? properties->find(column.name) : nullptr;
    columns.push_back(to_json(
        Fields{{"name", text_cell(column.name)},
               {"type", text_cell(column_type_sql(column, Dialect::duckdb))},
               {"required", boolean_cell(column.required)},
               {"key", boolean_cell(std::ranges::contains(contract.primary_key, columns.size()))},
               {"description", text_cell(column.comment)},
               {"schema", schema != nullptr ? json_cell(schema->raw()) : Cell()}}));
  }
  return columns;
}

Result<std::vector<Json>> versions_of(Catalog& catalog, const Table& table) {
  std::vector<Json> versions;
  std::shared_ptr<const Contract> before;
  for (int version = 1; version <= table.contract_version; ++version) {
    const auto contract = HG_TRY(table_at_version(catalog, table.id, version)).contract;
    const ContractChange change = before ? compare_contracts(*before, *contract) : ContractChange();
    versions.push_back(to_json(Fields{{"version", number_cell(version)},
                                      {"changes", list_cell(change.lines)},
                                      {"breaking", boolean_cell(change.is_breaking)},
                                      {"text", text_cell(contract->text)}}));
    before = contract;
  }
  return versions;
}

Result<Reply> show_table(Request& request) {
  const auto home = HG_TRY(request.home());
  Catalog& catalog = home->catalog();
  const Caller& caller = request.caller();
  const auto one_state = HG_TRY(ReadTransaction::begin(catalog));
  const Table table = HG_TRY(table_in_path(request, *home, {}));
  const auto folder = HG_TRY(drop_folder_of(catalog, table.name));

  std::vector<Json> grants;
  for (const Grant& grant : caller.is_admin() ? HG_TRY(list_grants(catalog)) : caller.grants) {
    if (grant.tables.matches(table.name)) grants.push_back(to_json(grant_fields(grant)));
  }
  std::vector<std::string> rights;
  for (const Right right : {Right::read, Right::write, Right::manage}) {
    if (caller.may(right, table.name)) rights.emplace_back(name_of(right));
  }
  const bool is_view = HG_TRY(find_view(catalog, table.name)).has_value();
  Fields fields = table_fields(table, HG_TRY(read_snapshot(catalog, table.id)), is_view);
  fields.insert(fields.end(),
                {{"contract", json_cell(table.contract->text)},
                 {"fields", json_cell(Json(HG_TRY(columns_of(*table.contract))).text())},
                 {"versions", json_cell(Json(HG_TRY(versions_of(catalog, table))).text())},
                 {"folder", folder ? json_cell(to_json(*folder, *home).text()) : Cell()},
                 {"grants", json_cell(Json(grants).text())},
                 {"rights", list_cell(rights)}});
  return Reply::json(to_json(fields));
}

Result<Reply> show_ddl(Request& request) {
  const Table table = HG_TRY(table_in_path(request, *HG_TRY(request.home()), {}));
  const Dialect dialect = HG_TRY(parse_dialect(request.query("dialect").value_or("duckdb")));
  const std::vector name{table.name.schema, table.name.table};
  return Reply::json(
      Json::object({{"sql", HG_TRY(create_table_sql(*table.contract, dialect, name))}}));
}

Result<Reply> alter_table(Request& request) {
  const Table table = HG_TRY(table_in_path(request, *HG_TRY(request.home()), Right::manage));
  const AlterOptions options{.dry_run = HG_TRY(request.query_flag("dry_run")),
                             .fills = !HG_TRY(request.query_flag("no_fill")),
                             .workers = core_count()};
  request.set_subject(table.name.full() + (options.dry_run ? " (dry run)" : ""));
  const auto contract = HG_TRY(Contract::parse(HG_TRY(request.text_body())));
  const AlterReport report =
      HG_TRY(alter_tables(*HG_TRY(request.home()), {{table.id, contract}}, options))
          .reports.front();
  if (!report.refusals.empty() && !options.dry_run) {
    return fail(Errc::refused, fmt::to_string(fmt::join(report.refusals, " ")));
  }
  Fields fields = alter_fields(table, report);
  fields.emplace_back("reject_groups", json_cell(Json(to_json(report.breaking_groups)).text()));
  return Reply::json(to_json(fields));
}

}  // namespace

std::vector<Route> table_routes() {
  return {
      {.method = "GET",
       .path = "/v1/tables",
       .summary = "List the tables",
       .query = {{"right", "string", "Only those that the token may read, write or manage"}},
       .gives = {json_lines_type, "Table"},
       .answer = list_visible_tables},
      {.method = "GET",
       .path = "/v1/tables/{table}",
       .summary = "Show a table with its columns, contract versions, folder and grants",
       .gives = {json_type, "Table"},
       .answer = show_table},
      {.method = "GET",
       .path = "/v1/tables/{table}/ddl",
       .summary = "Show a table as CREATE TABLE",
       .query = {{"dialect", "string", "duckdb, snowflake, postgres or clickhouse"}},
       .answer = show_ddl},
      {.method = "PUT",
       .path = "/v1/tables/{table}/contract",
       .summary = "Move a table to a new version of its contract",
       .audit = "alter",
       .query = {dry_run_parameter,
                 {"no_fill", "boolean", "Leave a new column's values in _extra"}},
       .takes = {json_type},
       .gives = {json_type, "Alteration"},
       .answer = alter_table},
  };
}

}  // namespace headgate
