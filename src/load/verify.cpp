#include "load/verify.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <optional>
#include <utility>

#include "base/workers.h"
#include "catalog/deletes.h"
#include "catalog/ledger.h"
#include "catalog/ledger_rolls.h"
#include "catalog/pins.h"
#include "catalog/snapshot.h"
#include "catalog/tables.h"
#include "storage/files.h"
#include "table/election.h"
#include "table/index.h"

namespace headgate {
namespace {

/// What the present files hold of one load.
struct Stored {
  std::uint64_t rows = 0;
  std::uint64_t rejects = 0;
  std::uint64_t open_rejects = 0;
};

/// What the ledger says of one load.
struct Counted {
  LoadId id;
  LoadStatus status;
  bool has_commit;
  std::uint64_t read, loaded, rejected, superseded, rows_dropped, rejects_dropped;
};

Status check_file(const Home& home, const StoredFile& file) {
  return file.check(HG_TRY(checksum_file(home.files(), home.path_of(file.path))));
}

class Verifier {
 public:
  Verifier(const Home& home, TableId table, std::size_t workers)
      : home_(home), table_(table), workers_(workers) {}

  Result<Verification> run() && {
    const Pin pin = HG_TRY(Pin::take(home_, table_, CommitId{0}));
    result_.table = HG_TRY(get_table(home_.catalog(), table_)).name.full();
    Status checked = check_all();
    if (!checked && checked.error().code != Errc::corrupt) return std::unexpected(checked.error());
    if (!checked) result_.problems.push_back(std::move(checked.error().message));
    return std::move(result_);
  }

 private:
  Status check_all() {
    HG_TRY(read_catalog());
    // A damaged index would only add misleading complaints.
    if (!HG_TRY(check_checksums())) return {};
    HG_TRY(check_election());
    return check_counts();
  }

  template <class... Values>
  void complain(fmt::format_string<Values...> text, Values&&... values) {
    result_.problems.push_back(fmt::format(text, std::forward<Values>(values)...));
  }

  /// All in one state of the catalog, whatever loads do meanwhile.
  Status read_catalog() {
    Catalog& catalog = home_.catalog();
    const auto reading = HG_TRY(ReadTransaction::begin(catalog));
    named_ = stored_files(HG_TRY(all_files(catalog, table_)));
    snapshot_ = HG_TRY(read_snapshot(catalog, table_));

    rule_.as_of = snapshot_.commit;
    rule_.eligibility = HG_TRY(read_eligibility(catalog, table_));
    HG_TRY(for_each_load(catalog, {.table = table_}, [&](const LoadRecord& load) {
      loads_.push_back({load.id, load.status, load.commit.has_value(), load.read, load.loaded,
                        load.rejected, load.superseded, load.rows_dropped, load.rejects_dropped});
      if (load.status == LoadStatus::undone) rule_.excluded.push_back(load.id);
      return Status();
    }));
    for (const FileRecord& file : snapshot_.files) {
      deleted_.push_back(HG_TRY(deleted_positions(catalog, file.id)));
      check_deletes(file, deleted_.back(), HG_TRY(deletes_of(catalog, file.id)));
    }
    result_.rows = snapshot_.live_rows();
    result_.loads = loads_.size();
    return {};
  }

  /// The catalog has a file's deletes three ways: one by one, merged, and counted.
  void check_deletes(const FileRecord& file, const PositionSet& merged,
                     const std::vector<Delete>& deletes) {
    PositionSet all;
    std::uint64_t count = 0;
    for (const Delete& record : deletes) {
      all |= record.positions;
      count += record.positions.size();
    }
    if (all != merged || count != file.deleted_rows || all.count_in_range(0, file.rows) != count) {
      complain("{}: the catalog's records of its deleted rows disagree.", file.path);
    }
  }

  /// Returns whether every index of the snapshot is sound.
  Result<bool> check_checksums() {
    std::vector<Status> outcomes(named_.size());
    HG_TRY(for_each_parallel(named_.size(), workers_, [&](std::size_t item, std::size_t) {
      outcomes[item] = check_file(home_, named_[item]);
      return Status();
    }));
    bool indexes_are_sound = true;
    for (std::size_t item = 0; item < named_.size(); ++item) {
      const StoredFile& file = named_[item];
      ++result_.files;
      result_.bytes += file.checksum.bytes;
      if (outcomes[item]) continue;
      if (outcomes[item].error().code != Errc::not_found) {
        complain("{}", outcomes[item].error().message);
      } else if (HG_TRY(is_still_named(file.file))) {
        complain("{} is missing.", file.path);
      }
      indexes_are_sound &= std::ranges::none_of(snapshot_.files, [&](const FileRecord& present) {
        return present.id == file.file && present.path != file.path;
      });
    }
    return indexes_are_sound;
  }

  /// A pin does not keep the files of a held load that is discarded.
  Result<bool> is_still_named(FileId file) {
    const auto record = get_file(home_.catalog(), file);
    if (!record && record.error().code != Errc::not_found) return std::unexpected(record.error());
    return record.has_value();
  }

  Status check_election() {
    const auto losers = HG_TRY(elect_all(home_, snapshot_.files, rule_, workers_));
    for (std::size_t item = 0; item < losers.size(); ++item) {
      const FileRecord& file = snapshot_.files[item];
      if (file.kind == FileKind::rejects) continue;
      complain_of_rows(file, losers[item], deleted_[item], "live but superseded");
      complain_of_rows(file, deleted_[item], losers[item], "deleted but should be live");
    }
    return {};
  }

  void complain_of_rows(const FileRecord& file, PositionSet rows, const PositionSet& except,
                        std::string_view fault) {
    rows -= except;
    if (rows.empty()) return;
    complain("{}: {} of its rows, the first at position {}, are {}.", file.path, rows.size(),
             rows.to_vector().front(), fault);
  }

  Status check_counts() {
    std::map<LoadId, Stored> stored;
    for (std::size_t item = 0; item < snapshot_.files.size(); ++item) {
      HG_TRY(count_stored(snapshot_.files[item], deleted_[item], stored));
    }
    for (const Counted& load : loads_) {
      check_load(load, stored[load.id]);
      stored.erase(load.id);
    }
    for (const auto& [load, counts] : stored) {
      complain("load {} is not in the ledger, but {} of its records are stored.", load,
               counts.rows + counts.rejects);
    }
    return {};
  }

  Status count_stored(const FileRecord& file, const PositionSet& deleted,
                      std::map<LoadId, Stored>& stored) {
    std::uint64_t rows = 0;
    for (const Run& run : HG_TRY(read_runs(home_, file))) {
      rows += run.rows();
      Stored& counts = stored[run.landed_by()];
      if (file.kind == FileKind::rejects) {
        counts.rejects += run.rows();
        counts.open_rejects += run.rows() - deleted.count_in_range(run.begin, run.end);
      } else {
        counts.rows += run.rows();
      }
    }
    if (rows != file.rows) {
      complain("{} has {} rows, but the catalog says {}.", file.path, rows, file.rows);
    }
    return {};
  }

  void check_load(const Counted& load, const Stored& stored) {
    if (load.status == LoadStatus::undone) {
      // The election has shown that none of its rows is live.
      if (stored.open_rejects == 0) return;
      complain("load {} is undone, but {} of its rejects are open.", load.id, stored.open_rejects);
      return;
    }
    if (!load.has_commit) {
      if (stored.rows + stored.rejects == 0) return;
      complain("load {} is {}, but {} of its records are in the table.", load.id,
               name_of(load.status), stored.rows + stored.rejects);
      return;
    }
    if (load.read != load.loaded + load.rejected + load.superseded) {
      complain("load {} read {} rows, but loaded {}, rejected {} and superseded {}.", load.id,
               load.read, load.loaded, load.rejected, load.superseded);
    }
    if (stored.rows + load.rows_dropped != load.loaded + load.superseded) {
      complain("load {} wrote {} rows, but {} are stored and {} were compacted or erased.", load.id,
               load.loaded + load.superseded, stored.rows, load.rows_dropped);
    }
    if (stored.rejects + load.rejects_dropped != load.rejected) {
      complain("load {} rejected {} rows, but {} are stored and {} were compacted or erased.",
               load.id, load.rejected, stored.rejects, load.rejects_dropped);
    }
  }

  const Home& home_;
  TableId table_;
  std::size_t workers_;

  std::vector<StoredFile> named_;
  Snapshot snapshot_;
  /// One for each of the snapshot's files.
  std::vector<PositionSet> deleted_;
  std::vector<Counted> loads_;
  ElectionRule rule_;

  Verification result_;
};

}  // namespace

Result<Verification> verify_table(const Home& home, TableId table, std::size_t workers) {
  return Verifier(home, table, workers).run();
}

Result<std::vector<std::string>> repair_indexes(const Home& home, TableId table) {
  const Pin pin = HG_TRY(Pin::take(home, table, CommitId{0}));
  const auto lock = HG_TRY(home.lock_table(table));
  std::vector<std::string> repaired;
  for (const FileRecord& file : HG_TRY(all_files(home.catalog(), table))) {
    const std::vector<StoredFile> stored = stored_files({&file, 1});
    if (check_file(home, stored.back()) || !check_file(home, stored.front())) continue;
    const Table written_as = HG_TRY(table_at_version(home.catalog(), table, file.contract_version));
    HG_TRY(rebuild_index(home, written_as, file));
    repaired.push_back(stored.back().path);
  }
  return repaired;
}

Result<std::vector<std::string>> verify_catalog(const Home& home) {
  auto problems = home.catalog().check_integrity();
  if (problems || problems.error().code != Errc::corrupt) return problems;
  return std::vector{std::move(problems.error().message)};
}

}  // namespace headgate
