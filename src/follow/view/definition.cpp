#include <fmt/format.h>

#include <algorithm>

#include "follow/view/definition.h"
#include "query/sql_text.h"
#include "value/json_builder.h"
#include "value/text.h"
#include "work/settings.h"

namespace headgate {
namespace {

Result<std::string> read_query(const Settings& settings) {
  const std::string script = HG_TRY(settings.required_text("sql"));
  std::vector<SqlStatement> statements = split_statements(script);
  if (statements.size() != 1 || script.contains('\0')) {
    return settings.invalid("sql", "it must be one SELECT.");
  }
  return std::move(statements.front().text);
}

Result<std::shared_ptr<const Contract>> read_contract(const Settings& settings) {
  const JsonNode* node = settings.node("contract");
  if (node == nullptr) return nullptr;
  auto contract = Contract::parse(node->raw());
  if (!contract) return settings.invalid("contract", contract.error().message);
  if ((*contract)->delete_flag) {
    return settings.invalid("contract",
                            "a view takes no deleteFlag. Filter the rows in its query.");
  }
  if (std::ranges::any_of((*contract)->columns,
                          [](const Column& it) { return it.child != nullptr; })) {
    return settings.invalid("contract", "a view takes no childTable. Unnest in another view.");
  }
  return contract;
}

Status read_timing(const Settings& settings, View& view) {
  view.every = HG_TRY(settings.text("every")).value_or("");
  view.cron = HG_TRY(settings.text("cron")).value_or("");
  view.timezone = HG_TRY(settings.text("timezone")).value_or("");
  view.on_demand = HG_TRY(settings.flag("on_demand")).value_or(false);
  if (HG_TRY(Schedule::read(settings)) && view.on_demand) {
    return settings.invalid("on_demand", "give it or a schedule, not both.");
  }
  const auto schedule = HG_TRY(settings.text("schedule"));
  if (schedule) (parse_duration(*schedule) ? view.every : view.cron) = *schedule;
  return {};
}

}  // namespace

Result<View> View::of(const Definition& definition) {
  const Settings settings = HG_TRY(Settings::of(definition));
  View view{.name = HG_TRY(TableName::parse(definition.name)),
            .sql = HG_TRY(read_query(settings)),
            .key = HG_TRY(settings.texts(settings.has("primaryKey") ? "primaryKey" : "key")),
            .contract = HG_TRY(read_contract(settings)),
            .origin = definition.origin,
            .creator = definition.creator};
  if (view.origin != "project") view.macros = HG_TRY(settings.text("macros")).value_or("");
  view.database = fold_case(HG_TRY(settings.text("database")).value_or(view.database));
  view.schema = fold_case(HG_TRY(settings.text("schema")).value_or(view.schema));
  if (view.contract && !view.key.empty()) {
    return settings.invalid("key", "with a contract, give the key as its primaryKey.");
  }
  HG_TRY(read_timing(settings, view));
  HG_TRY(settings.finish());
  return view;
}

Result<Definition> View::to_definition() const {
  Json::Members members{{"sql", sql}, {"database", database}, {"schema", schema}};
  for (const auto& [setting, text] : {std::pair("macros", macros), std::pair("every", every),
                                      std::pair("cron", cron), std::pair("timezone", timezone)}) {
    if (!text.empty()) members.emplace_back(setting, text);
  }
  if (on_demand) members.emplace_back("on_demand", true);
  if (contract) {
    members.emplace_back("contract", Json::raw(contract->text));
  } else if (!key.empty()) {
    members.emplace_back("key", key);
  }
  Definition definition{.kind = std::string(view_kind_name),
                        .name = name.brief(),
                        .body = Json::object(members).text(),
                        .origin = origin,
                        .creator = creator};
  HG_TRY(of(definition));
  return definition;
}

std::string job_name_of(const TableName& view) {
  return fmt::format("{}/{}", view_kind_name, view.brief());
}

Result<std::optional<Schedule>> schedule_of(const View& view) {
  if (!view.every.empty()) return Schedule::every(HG_TRY(parse_duration(view.every)));
  if (view.cron.empty()) return std::nullopt;
  return HG_TRY(Schedule::cron(view.cron, view.timezone.empty() ? "UTC" : view.timezone));
}

bool follows_commits(const View& view) {
  return view.every.empty() && view.cron.empty() && !view.on_demand;
}

Result<std::optional<Definition>> find_view_definition(Catalog& catalog, const TableName& name) {
  if (auto usual = HG_TRY(find_definition(catalog, view_kind_name, name.brief()))) return usual;
  for (Definition& definition : HG_TRY(list_definitions(catalog, view_kind_name))) {
    if (TableName::parse(definition.name) == name) return std::move(definition);
  }
  return std::nullopt;
}

Result<std::vector<View>> list_views(Catalog& catalog) {
  std::vector<View> views;
  for (const Definition& definition : HG_TRY(list_definitions(catalog, view_kind_name))) {
    views.push_back(HG_TRY(View::of(definition)));
  }
  std::ranges::sort(views, {}, &View::name);
  return views;
}

Result<std::optional<View>> find_view(Catalog& catalog, const TableName& name) {
  const auto definition = HG_TRY(find_view_definition(catalog, name));
  if (!definition) return std::nullopt;
  return HG_TRY(View::of(*definition));
}

Result<View> get_view(Catalog& catalog, const TableName& name, const Caller& caller,
                      std::span<const Right> rights) {
  std::optional<View> view = HG_TRY(find_view(catalog, name));
  const bool is_creator = view && view->creator == caller.app;
  if (!view || (!is_creator && !caller.sees(name))) {
    return fail(Errc::not_found, fmt::format("there is no view {}.", name.brief()));
  }
  const auto is_granted = [&](Right right) { return caller.may(right, name); };
  if (!is_creator && std::ranges::none_of(rights, is_granted)) {
    HG_TRY(caller.require(rights.front(), name));
  }
  return *std::move(view);
}

}  // namespace headgate
