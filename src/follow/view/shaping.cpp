#include "follow/view/shaping.h"

#include <fmt/format.h>

#include "base/hash.h"
#include "catalog/commits.h"
#include "catalog/files.h"
#include "contract/compatibility.h"
#include "load/alter.h"
#include "load/drop.h"
#include "table/index.h"
#include "table/withdrawn.h"

namespace headgate {
namespace {

/// Beaten and held ones count, as they may yet be live.
Result<bool> has_loaded_rows(const Home& home, TableId table) {
  for (const FileRecord& file : HG_TRY(all_files(home.catalog(), table))) {
    if (file.removed) continue;
    const std::vector<Run> runs = HG_TRY(read_runs(home, file));
    if (refreshed_positions(runs).size() < file.rows) return true;
  }
  return false;
}

Result<Table> change_table(const Home& home, const Table& table,
                           const std::shared_ptr<const Contract>& contract) {
  const AlterReport report = HG_TRY(alter(home, table.id, contract, {}));
  if (report.refusals.empty()) return get_table(home.catalog(), table.id);
  if (HG_TRY(has_loaded_rows(home, table.id))) {
    return fail(Errc::refused,
                fmt::format("rows were loaded into it, and its new columns cannot hold them: {} Or "
                            "start afresh: headgate drop {}",
                            report.refusals.front(), table.name.brief()));
  }
  HG_TRY(drop(home, table.id));
  return create_table(home, table.name, contract);
}

}  // namespace

Result<Table> shape_table(const Home& home, const View& view, const ViewAnalysis& analysis,
                          ViewProgress& progress) {
  const auto contract =
      view.contract ? view.contract : HG_TRY(contract_for(analysis.columns, view.key));
  const std::string shape = hash_block(contract->text).hex();
  const std::optional<Table> found = HG_TRY(find_table(home.catalog(), view.name));
  Table table = found ? *found : HG_TRY(create_table(home, view.name, contract));
  const bool is_own = table.id == progress.table;
  if (is_own && progress.shape == shape) return table;
  if (!is_same_contract(*table.contract, *contract)) {
    if (!is_own) {
      return fail(Errc::refused, "there is a table of that name. Drop it, or choose another name.");
    }
    table = HG_TRY(change_table(home, table, contract));
  }
  if (table.id != progress.table) progress.erasures_seen = HG_TRY(last_commit(home.catalog()));
  progress.table = table.id;
  progress.shape = shape;
  progress.commit.reset();
  HG_TRY(progress.save(home.catalog(), view.name));
  return table;
}

Status prepare_table(const Home& home, const View& view) {
  const auto prepare = [&]() -> Status {
    ViewProgress progress = HG_TRY(ViewProgress::read(home.catalog(), view.name));
    const auto session = HG_TRY(open_session(home, view));
    const ViewAnalysis analysis = HG_TRY(ViewAnalysis::of(home, *session, view));
    HG_TRY(shape_table(home, view, analysis, progress));
    if (progress.definition == digest_of(view)) return {};
    progress.definition = digest_of(view);
    progress.commit.reset();
    progress.move_to_inputs(analysis.inputs);
    return progress.save(home.catalog(), view.name);
  };
  Status prepared = prepare();
  // Its job may be refreshing it just now.
  for (int tries = 0;
       !prepared && prepared.error().code == Errc::conflict && tries < refresh_tries_max; ++tries) {
    prepared = prepare();
  }
  if (prepared) return {};
  return std::unexpected(std::move(prepared).error().in("view " + view.name.brief()));
}

}  // namespace headgate
