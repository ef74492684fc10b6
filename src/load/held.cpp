#include "load/held.h"

#include <fmt/format.h>

#include <algorithm>

#include "catalog/pins.h"
#include "load/attempts.h"
#include "load/compacting.h"
#include "load/landing.h"
#include "load/verdict.h"
#include "load/wording.h"
#include "table/index.h"

namespace headgate {
namespace {

/// The load, and the other files of its replace.
Result<std::vector<LoadRecord>> held_with(Catalog& catalog, LoadId id) {
  LoadRecord load = HG_TRY(get_load(catalog, id));
  if (load.status != LoadStatus::held) {
    return fail(Errc::refused, fmt::format("{} is not held; its status is {}.", describe(load),
                                           name_of(load.status)));
  }
  if (!load.floor) return std::vector{std::move(load)};
  auto loads = HG_TRY(list_loads(catalog, {.table = load.table, .status = LoadStatus::held}));
  std::erase_if(loads, [&](const LoadRecord& other) { return other.floor != load.floor; });
  return loads;
}

/// The ledger shows no counts for a held load, so they come from its files.
Status recount(const Home& home, std::span<const FileRecord> files, std::span<LoadRecord> loads) {
  for (LoadRecord& load : loads) {
    load.rejected = load.rejects_dropped;
    load.read = load.rejects_dropped + load.rows_dropped;
  }
  for (const FileRecord& file : files) {
    for (const Run& run : HG_TRY(read_runs(home, file))) {
      const auto load = std::ranges::lower_bound(loads, run.load, {}, &LoadRecord::id);
      if (load == loads.end() || load->id != run.load) {
        return fail(Errc::corrupt, fmt::format("{} has rows of a load that is not held with it.",
                                               index_path_of(file.path)));
      }
      load->read += run.rows();
      if (file.kind == FileKind::rejects) load->rejected += run.rows();
    }
  }
  return {};
}

/// Whether the load is to stand in for its file's earlier versions, by the ledger as it is now.
Result<bool> replaces_file(Catalog& catalog, const LoadRecord& load, const Contract& contract,
                           std::optional<OnChangedFile> choice) {
  if (load.floor || load.replaces_file) return load.replaces_file;
  const auto landed = HG_TRY(last_landed(catalog, identity_of(load)));
  if (!landed) return false;
  if (!choice && is_unexplained_change(load, landed, contract)) {
    return fail(Errc::refused,
                fmt::format("{} is another version of the file of load {}, and the table has no "
                            "key. Add --append to keep that load's rows too, or --replace to stand "
                            "in for them; or set onChangedFile in the contract.",
                            describe(load), landed->id));
  }
  if ((choice ? choice : contract.on_changed_file) != OnChangedFile::replace) return false;
  if (landed->id > load.id) {
    return fail(Errc::refused,
                fmt::format("{} cannot stand in for load {}, a later version of its file. Discard "
                            "it, or release it with --append.",
                            describe(load), landed->id));
  }
  return true;
}

Result<std::vector<LoadRecord>> land_held(const Home& home, TableId table_id, LoadId id,
                                          const ReleaseOptions& options) {
  Catalog& catalog = home.catalog();
  const auto lock = HG_TRY(home.lock_table(table_id));
  std::vector<LoadRecord> loads = HG_TRY(held_with(catalog, id));
  const Table table = HG_TRY(get_table(catalog, table_id));

  Landing::Cargo cargo{.kind = loads.front().floor ? CommitKind::replace : CommitKind::load,
                       .files = HG_TRY(held_files(catalog, loads.front().id))};
  HG_TRY(recount(home, cargo.files, loads));
  for (LoadRecord& load : loads) {
    load.replaces_file =
        HG_TRY(replaces_file(catalog, load, *table.contract, options.on_changed_file));
    load.status = status_on_landing(load);
    load.message = notes_of_held(load);
    add_sentence(load.message, "It was held, and released.");
    cargo.loads.push_back(&load);
  }
  Landing landing = HG_TRY(Landing::elect(home, table, std::move(cargo), options.workers));
  Transaction transaction = HG_TRY(Transaction::begin(catalog));
  HG_TRY(landing.apply(transaction));
  HG_TRY(transaction.commit());
  return loads;
}

}  // namespace

Result<std::vector<LoadRecord>> release(const Home& home, LoadId load,
                                        const ReleaseOptions& options) {
  const TableId table = HG_TRY(get_load(home.catalog(), load)).table;
  auto loads = HG_TRY(land_held(home, table, load, options));
  compact_if_due(home, table, {.workers = options.workers});
  return loads;
}

Result<std::vector<LoadRecord>> discard(const Home& home, LoadId load) {
  const TableId table = HG_TRY(get_load(home.catalog(), load)).table;
  const auto lock = HG_TRY(home.lock_table(table));
  std::vector<LoadRecord> loads = HG_TRY(held_with(home.catalog(), load));
  Transaction transaction = HG_TRY(Transaction::begin(home.catalog()));
  for (LoadRecord& held : loads) {
    HG_TRY(give_up_held(transaction, held, LoadStatus::ignored, "It was held, and discarded."));
  }
  HG_TRY(transaction.commit());
  HG_TRY(collect_garbage(home, table));
  return loads;
}

}  // namespace headgate
