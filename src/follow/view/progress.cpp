#include "follow/view/progress.h"

#include <algorithm>

#include "base/hash.h"
#include "catalog/cursors.h"
#include "catalog/states.h"
#include "follow/view/definition.h"
#include "follow/view/tallies.h"
#include "table/changes.h"
#include "value/json_builder.h"
#include "work/settings.h"

namespace headgate {
namespace {

constexpr std::string_view state_key = "progress";

}  // namespace

Result<ViewProgress> ViewProgress::read(Catalog& catalog, const TableName& view) {
  const std::string owner = job_name_of(view);
  ViewProgress progress{.stored = HG_TRY(find_state(catalog, owner, state_key))};
  if (!progress.stored) return progress;
  const Settings fields = HG_TRY(Settings::parse(*progress.stored, owner));
  const auto number = [](const Settings& object, std::string_view key) {
    return object.integer(key).value_or(std::nullopt).value_or(0);
  };
  progress.definition = HG_TRY(fields.text("definition")).value_or("");
  for (const Settings& input : HG_TRY(fields.parts("inputs"))) {
    progress.inputs.push_back(
        {.id = number(input, "id"),
         .name = HG_TRY(TableName::parse(HG_TRY(input.required_text("name"))))});
  }
  progress.is_volatile = HG_TRY(fields.flag("volatile")).value_or(false);
  progress.table = number(fields, "table");
  progress.shape = HG_TRY(fields.text("shape")).value_or("");
  progress.commit = HG_TRY(fields.integer("commit"));
  progress.contract_version = static_cast<int>(number(fields, "contract_version"));
  progress.erasures_seen = number(fields, "erasures_seen");
  progress.must_purge = HG_TRY(fields.flag("must_purge")).value_or(false);
  return progress;
}

Status ViewProgress::write(Transaction& transaction, const TableName& view) {
  const std::string owner = job_name_of(view);
  if (HG_TRY(find_state(transaction.catalog(), owner, state_key)) != stored) {
    return fail(Errc::conflict, "the view was refreshed or changed meanwhile. Try again.");
  }
  HG_TRY(remove_cursors(transaction, owner));
  if (!commit) HG_TRY(Tallies{.drops_others = true}.store(transaction, view));
  std::vector<Json> tables;
  for (const NamedTable& input : inputs) {
    tables.push_back(Json::object({{"id", input.id}, {"name", input.name.full()}}));
    if (commit) HG_TRY(put_cursor(transaction, owner, input.id, *commit));
  }
  stored = Json::object({{"definition", definition},
                         {"inputs", tables},
                         {"volatile", is_volatile},
                         {"table", table},
                         {"shape", shape},
                         {"commit", commit},
                         {"contract_version", contract_version},
                         {"erasures_seen", erasures_seen},
                         {"must_purge", must_purge}})
               .text();
  return put_state(transaction, owner, state_key, *stored);
}

Status ViewProgress::save(Catalog& catalog, const TableName& view) {
  Transaction transaction = HG_TRY(Transaction::begin(catalog, Durability::unsynced));
  HG_TRY(write(transaction, view));
  return transaction.commit();
}

Result<bool> ViewProgress::may_hold_erased(Catalog& catalog) const {
  if (must_purge) return true;
  for (const NamedTable& input : inputs) {
    if (HG_TRY(last_erasure_after(catalog, input.id, erasures_seen))) return true;
    const auto successor = HG_TRY(find_table(catalog, input.name));
    if (!successor || successor->id == input.id) continue;
    if (HG_TRY(last_erasure_after(catalog, successor->id, erasures_seen))) return true;
  }
  return false;
}

void ViewProgress::move_to_inputs(const std::vector<Table>& tables) {
  for (const NamedTable& input : inputs) {
    must_purge |= contract_version > 0 && !std::ranges::contains(tables, input.id, &Table::id);
  }
  inputs.clear();
  for (const Table& input : tables) inputs.push_back({input.id, input.name});
}

std::string digest_of(const View& view) {
  const std::vector<Json> parts{view.sql,
                                view.database,
                                view.schema,
                                view.macros,
                                view.key,
                                view.creator,
                                view.contract ? view.contract->text : ""};
  return hash_block(Json(parts).text()).hex();
}

}  // namespace headgate
