#include "follow/view/view.h"

#include <fmt/format.h>

#include <algorithm>

#include "catalog/cursors.h"
#include "catalog/states.h"
#include "follow/view/definition.h"
#include "follow/view/dependencies.h"
#include "follow/view/refresh.h"
#include "follow/view/shaping.h"
#include "load/drop.h"

namespace headgate {
namespace {

Status remove_view(const Home& home, const TableName& name) {
  Catalog& catalog = home.catalog();
  Transaction transaction = HG_TRY(Transaction::begin(catalog));
  if (const auto definition = HG_TRY(find_view_definition(catalog, name))) {
    HG_TRY(remove_definition(transaction, view_kind_name, definition->name));
  }
  HG_TRY(remove_states(transaction, job_name_of(name)));
  HG_TRY(remove_cursors(transaction, job_name_of(name)));
  HG_TRY(transaction.commit());
  if (const auto table = HG_TRY(find_table(catalog, name))) HG_TRY(drop(home, table->id));
  return {};
}

}  // namespace

Result<bool> create_view(const Home& home, const View& view, const CreateViewOptions& options) {
  Catalog& catalog = home.catalog();
  const Definition definition = HG_TRY(view.to_definition());
  const View stored = HG_TRY(View::of(definition));
  const Caller creator = HG_TRY(Caller::read(catalog, view.creator));
  HG_TRY(creator.require(Right::write, view.name));
  const bool had_table = HG_TRY(find_table(catalog, view.name)).has_value();
  const bool exists = HG_TRY(find_view_definition(catalog, view.name)).has_value();
  if (exists && options.if_exists == IfExists::skip) return false;
  if (exists && options.if_exists == IfExists::fail) {
    return fail(Errc::refused, fmt::format("view {} exists already. Replace it, or drop it first.",
                                           view.name.brief()));
  }
  if (exists && HG_TRY(get_view(catalog, view.name, creator, std::array{Right::manage})).origin !=
                    view.origin) {
    return fail(Errc::refused,
                fmt::format("view {} was made another way, as by a project file. Change it there, "
                            "or drop it first.",
                            view.name.brief()));
  }
  if (!exists && had_table) HG_TRY(creator.require(Right::manage, view.name));

  HG_TRY(HG_TRY(ViewGraph::read(catalog)).add(home, {&stored, 1}));
  HG_TRY(prepare_table(home, stored));
  Transaction transaction = HG_TRY(Transaction::begin(catalog));
  HG_TRY(put_definition(transaction, definition));
  HG_TRY(transaction.commit());
  if (!options.fills) return true;

  const auto filled = refresh_view(home, view.name, creator, {.workers = options.workers});
  if (filled) return true;
  if (!had_table) HG_TRY(remove_view(home, view.name));
  return std::unexpected(filled.error());
}

Result<bool> drop_view(const Home& home, const TableName& name, const Caller& caller,
                       bool if_exists) {
  const auto view = get_view(home.catalog(), name, caller, std::array{Right::manage});
  if (!view && if_exists && view.error().code == Errc::not_found) return false;
  if (!view) return std::unexpected(view.error());
  const std::vector<TableName> readers = HG_TRY(ViewGraph::read(home.catalog())).readers_of(name);
  if (!readers.empty()) {
    return fail(Errc::refused,
                fmt::format("{} reads {}. Drop that first.",
                            caller.sees(readers.front()) ? "view " + readers.front().brief()
                                                         : "another view",
                            name.brief()));
  }
  HG_TRY(remove_view(home, name));
  return true;
}

Result<Refresh> refresh_view(const Home& home, const TableName& name, const Caller& caller,
                             const RefreshOptions& options) {
  HG_TRY(get_view(home.catalog(), name, caller, std::array{Right::write, Right::manage}));
  HG_TRY(refresh_upstream(home, name, options, false, caller));
  return refresh_one(home, name, options, true);
}

}  // namespace headgate
