#include "load/attempts.h"

#include <fmt/format.h>

#include <algorithm>

#include "catalog/deletes.h"
#include "catalog/ledger.h"
#include "catalog/standing.h"
#include "load/verdict.h"
#include "load/wording.h"
#include "table/index.h"

namespace headgate {
namespace {

/// Another of `loads` that is of the same file as `attempt`, or null.
LoadRecord* successor_of(const LoadRecord& attempt, std::span<LoadRecord* const> loads) {
  if (attempt.path.empty()) return nullptr;
  const auto found = std::ranges::find_if(loads, [&](const LoadRecord* load) {
    return load->id != attempt.id && load->path == attempt.path && load->source == attempt.source;
  });
  return found == loads.end() ? nullptr : *found;
}

/// Entries with this status, among them all that are of the same file as one of `loads`. Single
/// records can leave a table with millions of others.
Result<std::vector<LoadRecord>> attempts_beside(Catalog& catalog, TableId table, LoadStatus status,
                                                std::span<LoadRecord* const> loads) {
  constexpr std::size_t few = 16;
  auto attempts = HG_TRY(list_loads(catalog, {.table = table, .status = status, .last = few}));
  if (attempts.size() < few) return attempts;
  attempts.clear();
  for (const LoadRecord* load : loads) {
    for (LoadRecord& attempt : HG_TRY(list_attempts(catalog, identity_of(*load), status))) {
      if (successor_of(attempt, loads) == load) attempts.push_back(std::move(attempt));
    }
  }
  return attempts;
}

Result<PositionSet> open_rejects_of(const Home& home, const FileRecord& file, LoadId load) {
  PositionSet positions;
  if (file.kind != FileKind::rejects || file.live_rows() == 0) return positions;
  if (load < file.load_min || load > file.load_max) return positions;
  for (const Run& run : HG_TRY(read_runs(home, file))) {
    if (run.load == load) positions.add_range(run.begin, run.end);
  }
  positions -= HG_TRY(deleted_positions(home.catalog(), file.id));
  return positions;
}

}  // namespace

Status close_failed_attempts(const Home& home, Transaction& transaction, CommitId commit,
                             const Snapshot& snapshot, std::span<LoadRecord* const> loads) {
  if (snapshot.live_rows(FileKind::rejects) == 0) return {};
  auto attempts =
      HG_TRY(attempts_beside(home.catalog(), snapshot.table, LoadStatus::failed, loads));
  for (const LoadRecord* load : loads) {
    if (load->time != seed_time || !has_landed(load->status)) continue;
    if (auto seeded = HG_TRY(last_landed(home.catalog(), identity_of(*load)))) {
      attempts.push_back(*std::move(seeded));
    }
  }
  for (const LoadRecord& attempt : attempts) {
    LoadRecord* successor = attempt.commit ? successor_of(attempt, loads) : nullptr;
    if (successor == nullptr) continue;
    std::uint64_t closed = 0;
    for (const FileRecord& file : snapshot.files) {
      const PositionSet open = HG_TRY(open_rejects_of(home, file, attempt.id));
      if (open.empty()) continue;
      closed += open.size();
      HG_TRY(add_delete(transaction, commit, file.id, open, successor->id));
    }
    if (closed == 0) continue;
    add_sentence(
        successor->message,
        fmt::format("Closed {} of load {}, {} attempt at this file.", counted(closed, "reject"),
                    attempt.id, has_landed(attempt.status) ? "an earlier" : "a failed"));
  }
  return {};
}

Status settle_held_copies(Transaction& transaction, TableId table,
                          std::span<LoadRecord* const> loads) {
  for (LoadRecord& held :
       HG_TRY(attempts_beside(transaction.catalog(), table, LoadStatus::held, loads))) {
    const LoadRecord* copy = held.floor ? nullptr : successor_of(held, loads);
    if (copy == nullptr || copy->hash != held.hash || !has_landed(copy->status)) continue;
    HG_TRY(give_up_held(
        transaction, held, LoadStatus::duplicate,
        fmt::format("It was held, and the same bytes then landed as load {}.", copy->id)));
  }
  return {};
}

Status give_up_held(Transaction& transaction, LoadRecord& held, LoadStatus status,
                    std::string_view reason) {
  for (const FileRecord& file : HG_TRY(held_files(transaction.catalog(), held.id))) {
    HG_TRY(forget_file(transaction, file.id));
  }
  mark_not_landed(held, status, reason);
  return put_load(transaction, held);
}

}  // namespace headgate
