#include "follow/view/project_views.h"

#include <fmt/format.h>

#include <algorithm>

#include "follow/view/definition.h"
#include "follow/view/dependencies.h"
#include "follow/view/shaping.h"
#include "follow/view/view_job.h"

namespace headgate {
namespace {

/// A project's views, each after those that it reads.
Result<std::vector<View>> views_in_order(const Home& home,
                                         std::span<const Definition> definitions) {
  std::vector<View> views;
  for (const Definition& definition : definitions) {
    if (definition.kind != view_kind_name) continue;
    View view = HG_TRY(View::of(definition));
    if (std::ranges::contains(views, view.name, &View::name)) {
      return fail(Errc::usage, fmt::format("view {} is named twice.", view.name.brief()));
    }
    views.push_back(std::move(view));
  }
  ViewGraph graph = HG_TRY(ViewGraph::read(home.catalog()));
  for (const View& stored : HG_TRY(list_views(home.catalog()))) {
    if (stored.origin == "project") {
      graph.remove(stored.name);
    } else if (std::ranges::contains(views, stored.name, &View::name)) {
      return fail(Errc::refused,
                  fmt::format("view {0} exists, and the project did not make it. Rename one, or "
                              "drop it: headgate drop {0}",
                              stored.name.brief()));
    }
  }
  std::vector<View> ordered;
  for (const TableName& name : HG_TRY(graph.add(home, views))) {
    ordered.push_back(*std::ranges::find(views, name, &View::name));
  }
  return ordered;
}

Result<std::shared_ptr<const Contract>> check_view(const Home& home, const View& view,
                                                   const Contracts& tables) {
  if (tables.contains(view.name)) return fail(Errc::usage, "the project has a table of that name.");
  const auto session = HG_TRY(open_session(home, view));
  for (const auto& [name, contract] : tables) pretend_table(*session, name, sql_columns(*contract));
  const std::vector<ResultColumn> columns = HG_TRY(result_columns(*session, view));
  if (view.contract) return view.contract;
  return contract_for(columns, view.key);
}

Result<std::vector<std::string>> install_views(const Home& home,
                                               const std::vector<Definition>& definitions,
                                               bool dry_run) {
  if (dry_run) return {};
  for (const View& view : HG_TRY(views_in_order(home, definitions)))
    HG_TRY(prepare_table(home, view));
  return {};
}

/// Its table stays, like any that leaves the project file.
Status uninstall_view(const Home& home, const Definition& definition) {
  const TableName name = HG_TRY(TableName::parse(definition.name));
  ViewProgress progress = HG_TRY(ViewProgress::read(home.catalog(), name));
  progress.commit.reset();
  return progress.save(home.catalog(), name);
}

}  // namespace

DefinitionKind view_kind() {
  return {.name = view_kind_name,
          .section = "views",
          .plan = plan_view,
          .install = install_views,
          .uninstall = uninstall_view};
}

Result<Contracts> check_project_views(const Home& home, std::span<const Definition> definitions,
                                      Contracts tables) {
  const auto as_usage = [](Error error) {
    if (error.code == Errc::bad_input) error.code = Errc::usage;
    return error;
  };
  for (const View& view : HG_TRY(views_in_order(home, definitions).transform_error(as_usage))) {
    auto contract = check_view(home, view, tables).transform_error(as_usage);
    if (!contract)
      return std::unexpected(std::move(contract).error().in("view " + view.name.brief()));
    tables[view.name] = *std::move(contract);
  }
  return tables;
}

}  // namespace headgate
