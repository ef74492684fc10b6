#include "follow/view/analysis.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "base/hash.h"
#include "follow/view/grouped_text.h"
#include "follow/view/progress.h"
#include "follow/view/scope.h"
#include "query/duckdb.h"
#include "query/scan.h"
#include "value/json_builder.h"
#include "value/text.h"

namespace headgate {
namespace {

Json schema_for(const ResultColumn& result) {
  const SqlColumn column = result.nearest();
  switch (column.type) {
    case ColumnType::integer:
      return Json::object({{"type", "integer"}});
    case ColumnType::number:
      return Json::object({{"type", "number"}});
    case ColumnType::decimal:
      return Json::object({{"type", "number"},
                           {"format", "decimal"},
                           {"precision", column.precision},
                           {"scale", column.scale}});
    case ColumnType::boolean:
      return Json::object({{"type", "boolean"}});
    case ColumnType::date:
      return Json::object({{"type", "string"}, {"format", "date"}});
    case ColumnType::instant: {
      Json::Members members{{"type", "string"}, {"format", "date-time"}};
      if (result.type == SqlType::timestamp) members.emplace_back("timezone", "UTC");
      return Json::object(members);
    }
    case ColumnType::json:
      return Json::object({});
    default:
      return Json::object({{"type", "string"}});
  }
}

Status check_names(const std::vector<ResultColumn>& columns) {
  std::set<std::string> names;
  for (const ResultColumn& column : columns) {
    if (names.insert(fold_case(column.name)).second) continue;
    return fail(Errc::bad_input,
                fmt::format("the query has two columns called {}. Rename one with AS.",
                            enquote(column.name)));
  }
  return {};
}

/// A sum of doubles depends on the order of its terms.
bool is_exact_sum(const ResultColumn& column) {
  using enum SqlType;
  return !column.is_list &&
         std::ranges::contains(std::array{int64, big_integer, decimal}, column.type);
}

bool folds_exactly(const Contract& own, const ResultColumn& column, Fold fold, bool has_averages) {
  if (!GroupScope::can_select_by(own, column)) return false;
  // Tallies go by a group's text, and 0 and -0 are one group.
  if (fold == Fold::group) return !has_averages || column.type != SqlType::float64;
  return fold == Fold::sum ? is_exact_sum(column) : column.type != SqlType::uuid;
}

std::optional<TalliedQuery> tally_query(Session& session, const View& view,
                                        const ViewAnalysis& analysis) {
  const std::optional<Grouping>& grouping = analysis.traits.grouping;
  const auto text = GroupedText::cut(view.sql);
  const auto own = contract_for(analysis.columns, view.key);
  if (!grouping || !grouping->folding || !text || !own || !view.macros.empty() ||
      grouping->table_count != analysis.inputs.size()) {
    return {};
  }
  const auto& [folds, averaged, aliases] = *grouping->folding;
  for (const Table& input : analysis.inputs) {
    for (const std::string& alias : aliases) {
      if (input.contract->find_field(alias)) return {};
    }
  }
  TalliedQuery query{.sql = view.sql};
  for (std::size_t index = 0; index < folds.size(); ++index) {
    if (!folds_exactly(**own, analysis.columns[index], folds[index], !averaged.empty())) return {};
    if (folds[index] == Fold::group) query.group_columns.push_back(index);
  }
  if (averaged.empty()) return query;

  std::string more;
  for (std::size_t index = 0; index < averaged.size(); ++index) {
    more +=
        fmt::format(R"(, sum{0} AS " sum {1}", count{0} AS " count {1}")", averaged[index], index);
  }
  query.sql = text->with_columns(more);
  const Result<Description> described = session.describe(query.sql);
  if (!described) return {};
  for (std::size_t index = folds.size(); index < described->columns.size(); index += 2) {
    if (!is_exact_sum(described->columns[index])) return {};
    query.scales.push_back(described->columns[index].nearest().scale);
  }
  return query;
}

Result<Table> input_named(const Home& home, const Session& session, const TableName& name) {
  const TableId id = HG_TRY(get_table(home.catalog(), name)).id;
  auto table = HG_TRY(table_as_of(home.catalog(), id, session.commit()));
  if (!table) return fail(Errc::conflict, name.brief() + " was made anew meanwhile. Try again.");
  return *std::move(table);
}

}  // namespace

Result<std::unique_ptr<Session>> open_session(const Home& home, const View& view,
                                              std::optional<CommitId> commit,
                                              const std::stop_token& stop) {
  const std::string dialect = view.macros.empty() ? "" : "view " + hash_block(view.macros).hex();
  auto session =
      HG_TRY(Session::open(home, {.caller = HG_TRY(Caller::read(home.catalog(), view.creator)),
                                  .confinement = Confinement::background,
                                  .commit = commit,
                                  .database = view.database,
                                  .schema = view.schema,
                                  .is_cancelled = [stop] { return stop.stop_requested(); },
                                  .dialect = dialect}));
  if (!view.macros.empty()) {
    HG_TRY(session->set_up("view macros", dialect,
                           [&](DuckDb& db) { return db.execute(view.macros); }));
  }
  return session;
}

Result<std::vector<ResultColumn>> result_columns(Session& session, const View& view) {
  Description description = HG_TRY(session.describe(view.sql));
  if (!description.parameters.empty()) {
    return fail(Errc::bad_input, "a view's query takes no parameters. Write the values out.");
  }
  HG_TRY(check_names(description.columns));
  return std::move(description.columns);
}

void pretend_table(Session& session, const TableName& name, std::vector<SqlColumn> columns) {
  std::vector<ScanColumn> nulls;
  nulls.reserve(columns.size());
  for (const SqlColumn& column : columns) nulls.push_back({column.name, 0, column.type_name()});
  session.add_table({.name = name,
                     .columns = std::move(columns),
                     .select = [select = select_nothing(nulls)](Session&) -> Result<std::string> {
                       return select;
                     }});
}

Result<ViewAnalysis> ViewAnalysis::of(const Home& home, Session& session, const View& view) {
  ViewAnalysis analysis{.traits = HG_TRY(read_traits(session, view.sql)),
                        .columns = HG_TRY(result_columns(session, view))};
  for (const TableName& name : HG_TRY(find_inputs(session, view.sql))) {
    analysis.inputs.push_back(HG_TRY(input_named(home, session, name)));
  }
  analysis.tallied = tally_query(session, view, analysis);
  return analysis;
}

Result<const ViewAnalysis*> LastAnalysis::renew(const Home& home, Session& session,
                                                const View& view) {
  std::string definition = digest_of(view);
  std::vector<TableName> tables = HG_TRY(session.table_names());
  const auto is_unchanged = [&](const Table& input) {
    const Result<Table> now = input_named(home, session, input.name);
    return now && now->id == input.id && now->contract_version == input.contract_version;
  };
  if (definition != definition_ || tables != tables_ ||
      !std::ranges::all_of(analysis_.inputs, is_unchanged)) {
    analysis_ = HG_TRY(ViewAnalysis::of(home, session, view));
    definition_ = std::move(definition);
    tables_ = std::move(tables);
  }
  return &analysis_;
}

Result<std::shared_ptr<const Contract>> contract_for(const std::vector<ResultColumn>& columns,
                                                     const std::vector<std::string>& key) {
  Json::Members properties;
  for (const ResultColumn& column : columns)
    properties.emplace_back(column.name, schema_for(column));
  Json::Members root{{"$comment", "It follows from a view's query."}, {"type", "object"}};
  if (!key.empty()) root.emplace_back("primaryKey", key);
  root.emplace_back("properties", Json::object(properties));
  return Contract::parse(Json::object(root).text()).transform_error([](Error error) {
    return std::move(error).in("the contract that follows from its query and key");
  });
}

}  // namespace headgate
