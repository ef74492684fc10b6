#include "snowflake_sql/copy/history.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "catalog/granted.h"
#include "catalog/states.h"
#include "load/rejects.h"
#include "query/row_list.h"
#include "snowflake_sql/syntax/tokens.h"
#include "value/json_builder.h"
#include "work/settings.h"

namespace headgate::snowflake {
namespace {

std::string owner_of(TableId table) {
  return fmt::format("copy/{}", table);
}

std::string file_key(std::string_view url) {
  return fmt::format("file/{}", url);
}

std::string load_key(LoadId load) {
  return fmt::format("load/{}", load);
}

std::string_view history_status(LoadStatus status) {
  constexpr std::array names{"Load in progress", "Loaded",       "Partially loaded", "Load failed",
                             "Load held",        "Load skipped", "Load skipped",     "Load undone"};
  return names[std::to_underlying(status)];
}

RowList history_columns() {
  using enum ColumnType;
  return RowList({{"FILE_NAME"},
                  {"STAGE_LOCATION"},
                  {"LAST_LOAD_TIME", instant},
                  {"ROW_COUNT", integer},
                  {"ROW_PARSED", integer},
                  {"FILE_SIZE", integer},
                  {"FIRST_ERROR_MESSAGE"},
                  {"FIRST_ERROR_LINE_NUMBER", integer},
                  {"FIRST_ERROR_CHARACTER_POS", integer},
                  {"FIRST_ERROR_COLUMN_NAME"},
                  {"ERROR_COUNT", integer},
                  {"ERROR_LIMIT", integer},
                  {"STATUS"},
                  {"TABLE_CATALOG_NAME"},
                  {"TABLE_SCHEMA_NAME"},
                  {"TABLE_NAME"},
                  {"PIPE_CATALOG_NAME"},
                  {"PIPE_SCHEMA_NAME"},
                  {"PIPE_NAME"},
                  {"PIPE_RECEIVED_TIME", instant},
                  {"BYTES_BILLED", integer},
                  {"LOAD", integer}});
}

}  // namespace

Result<bool> is_copied(Catalog& catalog, TableId table, std::string_view url,
                       std::string_view version) {
  return HG_TRY(find_state(catalog, owner_of(table), file_key(url))) == version;
}

Status note_copied(Transaction& transaction, const LoadRecord& load, std::string_view version,
                   const CopyCounts& counts, const std::optional<TableName>& pipe) {
  if (load.status != LoadStatus::failed) {
    HG_TRY(put_state(transaction, owner_of(load.table), file_key(load.path), version));
  }
  if (!pipe && counts.errors == 0) return {};
  // No message is kept here: it could quote a value, which `erase` would not find.
  Json::Members details{{"pipe", pipe.transform(&TableName::full)},
                        {"parsed", counts.parsed},
                        {"errors", counts.errors},
                        {"limit", counts.error_limit}};
  if (const auto& first = counts.first_error) {
    details.emplace_back("line", first->line);
    if (!first->column.empty()) details.emplace_back("column", first->column);
  }
  return put_state(transaction, owner_of(load.table), load_key(load.id),
                   Json::object(details).text());
}

Status forget_copies(Transaction& transaction, TableId table) {
  return remove_states(transaction, owner_of(table));
}

Result<SuppliedRows> copy_history(const Home& home, const Caller& caller, const TableName& name) {
  Catalog& catalog = home.catalog();
  const Table table = HG_TRY(get_table(catalog, name, caller, std::nullopt));
  const auto loads =
      HG_TRY(list_loads(catalog, {.table = table.id, .source = std::string(stage_source)}));
  std::map<LoadId, std::string> messages;
  if (caller.may(Right::read, name) && std::ranges::any_of(loads, &LoadRecord::rejected)) {
    HG_TRY(list_rejects(home, table.id, std::nullopt, [&](const Reject& reject) {
      messages.try_emplace(reject.load, reject.message);
      return Status();
    }));
  }
  const auto states = HG_TRY(list_states(catalog, owner_of(table.id), "load/"));
  RowList rows = history_columns();
  for (const LoadRecord& load : loads) {
    const auto state = states.find(load_key(load.id));
    const Settings details =
        HG_TRY(Settings::parse(state == states.end() ? "{}" : state->second, "a COPY's history"));
    std::array<std::optional<std::string>, 3> pipe;
    if (const auto text = HG_TRY(details.text("pipe"))) {
      const TableName parts = HG_TRY(TableName::parse(*text));
      pipe = {upper_case(parts.database), upper_case(parts.schema), upper_case(parts.table)};
    }
    std::optional<std::string> message;
    if (load.status == LoadStatus::failed || load.status == LoadStatus::held)
      message = load.message;
    if (const auto found = messages.find(load.id); found != messages.end()) message = found->second;
    const std::size_t location_size =
        load.path.ends_with(load.file) ? load.path.size() - load.file.size() : 0;
    rows.add({load.file,
              load.path.substr(0, location_size),
              load.arrived,
              load.loaded + load.superseded,
              HG_TRY(details.integer("parsed")).value_or(load.read),
              load.bytes,
              message,
              HG_TRY(details.integer("line")),
              {},
              HG_TRY(details.text("column")),
              HG_TRY(details.integer("errors")).value_or(0),
              HG_TRY(details.integer("limit")),
              history_status(load.status),
              upper_case(name.database),
              upper_case(name.schema),
              upper_case(name.table),
              pipe[0],
              pipe[1],
              pipe[2],
              pipe[2] ? std::optional(load.arrived) : std::nullopt,
              0,
              load.id});
  }
  const auto kept = std::make_shared<RowList>(std::move(rows));
  return SuppliedRows{.columns = kept->columns(),
                      .produce = [kept](auto, const RowFeed& feed) { return feed(kept->batch()); }};
}

}  // namespace headgate::snowflake
