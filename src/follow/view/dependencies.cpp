#include "follow/view/dependencies.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <set>

#include "follow/view/analysis.h"
#include "follow/view/definition.h"
#include "follow/view/progress.h"

namespace headgate {

/// Depth first, from views to what they read.
class ViewGraph::Walk {
 public:
  explicit Walk(const ViewGraph& graph) : graph_(graph) {}

  void visit(const TableName& name) {
    const auto inputs = graph_.inputs_.find(name);
    if (inputs == graph_.inputs_.end()) return;
    if (const auto again = std::ranges::find(path_, name); again != path_.end() && cycle.empty()) {
      for (const TableName& step : std::span(again, path_.end())) cycle.push_back(step.brief());
      cycle.push_back(name.brief());
    }
    if (!seen_.insert(name).second) return;
    path_.push_back(name);
    for (const TableName& input : inputs->second) visit(input);
    path_.pop_back();
    order.push_back(name);
  }

  std::vector<TableName> order;
  /// The first that it met.
  std::vector<std::string> cycle;

 private:
  const ViewGraph& graph_;
  std::set<TableName> seen_;
  std::vector<TableName> path_;
};

Result<ViewGraph> ViewGraph::read(Catalog& catalog) {
  const auto reading = HG_TRY(ReadTransaction::begin(catalog));
  ViewGraph graph;
  for (const Definition& definition : HG_TRY(list_definitions(catalog, view_kind_name))) {
    const TableName name = HG_TRY(TableName::parse(definition.name));
    std::vector<TableName>& inputs = graph.inputs_[name];
    const ViewProgress progress = HG_TRY(ViewProgress::read(catalog, name));
    for (const NamedTable& input : progress.inputs) inputs.push_back(input.name);
  }
  return graph;
}

Result<std::vector<TableName>> ViewGraph::add(const Home& home, std::span<const View> views) {
  for (const View& view : views) {
    const auto session = HG_TRY(open_session(home, view));
    for (const View& other : views) pretend_table(*session, other.name, {{.name = "unknown"}});
    auto inputs = find_inputs(*session, view.sql);
    if (!inputs) return std::unexpected(std::move(inputs).error().in("view " + view.name.brief()));
    inputs_[view.name] = *std::move(inputs);
  }
  Walk walk(*this);
  for (const View& view : views) walk.visit(view.name);
  if (!walk.cycle.empty()) {
    return fail(Errc::refused,
                fmt::format("views cannot form a cycle, but {} reads {}.", walk.cycle.front(),
                            fmt::join(std::span(walk.cycle).subspan(1), ", which reads ")));
  }
  std::erase_if(walk.order, [&](const TableName& name) {
    return !std::ranges::contains(views, name, &View::name);
  });
  return std::move(walk.order);
}

std::vector<TableName> ViewGraph::in_order() const {
  Walk walk(*this);
  for (const auto& [view, inputs] : inputs_) walk.visit(view);
  return std::move(walk.order);
}

std::vector<TableName> ViewGraph::readers_of(const TableName& table) const {
  std::set<TableName> reached{table};
  std::vector<TableName> readers;
  for (const TableName& view : in_order()) {
    const auto is_reached = [&](const TableName& input) { return reached.contains(input); };
    if (std::ranges::any_of(inputs_.at(view), is_reached) && reached.insert(view).second) {
      readers.push_back(view);
    }
  }
  return readers;
}

}  // namespace headgate
