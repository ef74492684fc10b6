#include "service/table_changes.h"

#include <fmt/format.h>

#include <algorithm>

#include "catalog/commits.h"
#include "catalog/snapshot.h"
#include "follow/destination/copies.h"
#include "follow/iceberg/publisher.h"
#include "follow/view/erasure.h"
#include "follow/view/view.h"
#include "load/drop.h"
#include "service/kept_copies.h"
#include "table/changes.h"

namespace headgate {
namespace {

/// Adds the places to which the tables erased from since `start` had been copied.
Status list_copies(Catalog& catalog, CommitId start, std::vector<std::string>& unreached) {
  std::vector<TableName> erased;
  for (const TableName& name : HG_TRY(tables_changed_after(catalog, start))) {
    const auto table = HG_TRY(find_table(catalog, name));
    if (table && HG_TRY(last_erasure_after(catalog, table->id, start))) erased.push_back(name);
  }
  for (const TableName& former : HG_TRY(former_views_of(catalog, erased))) {
    unreached.push_back(fmt::format(
        "The table {}, which was a view. Erase the key there, or drop it.", former.brief()));
  }
  std::ranges::move(HG_TRY(describe_copies(catalog, erased)), std::back_inserter(unreached));
  return {};
}

}  // namespace

Result<Altered> alter_tables(const Home& home, const std::vector<NewContract>& contracts,
                             const AlterOptions& options) {
  Altered altered{.reports = HG_TRY(alter_together(home, contracts, options))};
  std::vector<TableName> changed;
  for (std::size_t index = 0; index < contracts.size(); ++index) {
    if (!altered.reports[index].is_applied) continue;
    changed.push_back(HG_TRY(get_table(home.catalog(), contracts[index].table)).name);
  }
  altered.deployments = HG_TRY(deploy(home, changed));
  return altered;
}

Result<Erased> erase_everywhere(const Home& home, const Table& table,
                                std::span<const std::string> key, std::size_t workers) {
  const CommitId start = HG_TRY(last_commit(home.catalog()));
  Erased erased{.report = HG_TRY(erase(home, table.id, key, workers))};
  erased.remarks = HG_TRY(purge_views(home, workers));
  HG_TRY(iceberg::publish_erased(home));
  ErasedCopies copies = HG_TRY(erase_kept_copies(home, table, key, workers));
  erased.removed_files = std::move(copies.removed);
  std::ranges::move(copies.unreached, std::back_inserter(erased.report.unreached));
  HG_TRY(list_copies(home.catalog(), start, erased.report.unreached));
  return erased;
}

Result<std::uint64_t> drop_table_or_view(const Home& home, const Table& table,
                                         const Caller& caller) {
  const std::uint64_t rows = HG_TRY(read_snapshot(home.catalog(), table.id)).live_rows();
  if (HG_TRY(drop_view(home, table.name, caller, true))) return rows;
  return drop(home, table.id);
}

}  // namespace headgate
