#include "table/changes.h"

#include <algorithm>
#include <map>
#include <utility>

#include "catalog/commits.h"
#include "catalog/deletes.h"
#include "catalog/files.h"
#include "catalog/snapshot.h"
#include "table/index.h"

namespace headgate {
namespace {

/// A row's `_load` and `_replay`. A reject that is replayed, taken back and replayed again keeps
/// its load and ordinal, but may have been corrected in between.
using Origin = std::pair<LoadId, LoadId>;

Result<FileRows> live_rows(Catalog& catalog, const FileRecord& file, CommitId commit) {
  FileRows rows{.file = file};
  if (file.live_rows() == 0) return rows;
  rows.positions.add_range(0, file.rows);
  if (file.deleted_rows > 0) rows.positions -= HG_TRY(deleted_positions(catalog, file.id, commit));
  return rows;
}

Result<std::map<FileId, FileRecord>> data_files(Catalog& catalog, TableId table, CommitId commit) {
  Snapshot snapshot = HG_TRY(read_snapshot(catalog, table, commit));
  std::map<FileId, FileRecord> files;
  for (FileRecord& file : snapshot.files) {
    if (file.kind == FileKind::data) files.emplace(file.id, std::move(file));
  }
  return files;
}

/// The live rows of the files that only one of the two snapshots has.
class Side {
 public:
  struct Count {
    std::uint64_t live = 0;
    std::uint64_t deleted = 0;
  };
  struct Place {
    std::int64_t ordinal;
    std::uint32_t file;
    Position position;
  };
  using Places = std::map<Origin, std::vector<Place>>;

  std::vector<FileRows> files;

  Result<std::map<Origin, Count>> count(const Home& home) {
    std::map<Origin, Count> counts;
    for (const auto& [file, live] : files) {
      runs_.push_back(HG_TRY(read_runs(home, file)));
      for (const Run& run : runs_.back()) {
        const std::uint64_t rows = live.count_in_range(run.begin, run.end);
        Count& count = counts[{run.load, run.replay}];
        count.live += rows;
        count.deleted += run.rows() - rows;
      }
    }
    return counts;
  }

  /// Takes out the rows of every origin in `is_same`. Those for which it says false are returned,
  /// by ordinal, to be compared one by one.
  Result<Places> take(const Home& home, const Table& table, const std::map<Origin, bool>& is_same) {
    const std::size_t ordinal_column =
        table.contract->columns.size() + std::to_underlying(Lineage::ordinal);
    Places places;
    for (std::uint32_t index = 0; index < files.size(); ++index) {
      PositionSet taken;
      PositionSet doubtful;
      for (const Run& run : runs_[index]) {
        const auto found = is_same.find({run.load, run.replay});
        if (found != is_same.end())
          (found->second ? taken : doubtful).add_range(run.begin, run.end);
      }
      doubtful &= files[index].positions;
      taken |= doubtful;
      files[index].positions -= taken;
      if (doubtful.empty()) continue;

      auto run = runs_[index].begin();
      const auto sink = [&](Batch& rows, std::span<const Position> positions) {
        for (std::size_t row = 0; row < positions.size(); ++row) {
          while (positions[row] >= run->end) ++run;
          places[{run->load, run->replay}].push_back(
              {rows.columns[ordinal_column].integers[row], index, positions[row]});
        }
        return Status();
      };
      HG_TRY(read_rows(home, table, files[index].file,
                       {.columns = std::vector{ordinal_column}, .only = &doubtful}, sink));
    }
    for (auto& [origin, rows] : places) std::ranges::sort(rows, {}, &Place::ordinal);
    return places;
  }

  void put_back_unmatched(const Places& own, const Places& others) {
    for (const auto& [origin, rows] : own) {
      for (const Place& row : rows) {
        if (std::ranges::binary_search(others.at(origin), row.ordinal, {}, &Place::ordinal))
          continue;
        files[row.file].positions.add(row.position);
      }
    }
  }

 private:
  std::vector<std::vector<Run>> runs_;
};

/// Takes out of both sides the rows that a rewrite has only moved from one to the other.
Status cancel_moves(const Home& home, const Table& table, Side& gone, Side& fresh) {
  if (gone.files.empty() || fresh.files.empty()) return {};
  const auto before = HG_TRY(gone.count(home));
  const auto after = HG_TRY(fresh.count(home));
  std::map<Origin, bool> is_same;
  for (const auto& [origin, count] : before) {
    const auto later = after.find(origin);
    if (count.live == 0 || later == after.end() || later->second.live == 0) continue;
    // A load lands all at once, so only a row that was deleted can have joined the live ones.
    is_same[origin] = count.deleted == 0 && count.live == later->second.live;
  }
  const Side::Places old_places = HG_TRY(gone.take(home, table, is_same));
  const Side::Places new_places = HG_TRY(fresh.take(home, table, is_same));
  gone.put_back_unmatched(old_places, new_places);
  fresh.put_back_unmatched(new_places, old_places);
  return {};
}

/// Fills in `changes` for the files that both snapshots have, and the sides for the others.
Status compare_files(Catalog& catalog, TableId table, std::optional<CommitId> from, CommitId to,
                     Changes& changes, Side& gone, Side& fresh) {
  const auto reading = HG_TRY(ReadTransaction::begin(catalog));
  std::map<FileId, FileRecord> before;
  std::vector<FileId> touched;
  if (from) {
    const auto commits = HG_TRY(commits_of(catalog, table, *from));
    if (commits.empty() || commits.front().id > to) return {};
    changes.altered = std::ranges::any_of(commits, [&](const Commit& commit) {
      return commit.id <= to && commit.kind == CommitKind::alter;
    });
    before = HG_TRY(data_files(catalog, table, *from));
    touched = HG_TRY(files_with_deletes_after(catalog, table, *from));
  }
  const auto after = HG_TRY(data_files(catalog, table, to));
  for (const auto& [id, file] : after) {
    const auto earlier = before.find(id);
    if (earlier == before.end()) {
      if (file.live_rows() > 0) fresh.files.push_back(HG_TRY(live_rows(catalog, file, to)));
    } else if (std::ranges::binary_search(touched, id)) {
      FileRows added = HG_TRY(live_rows(catalog, file, to));
      const PositionSet was_live = HG_TRY(live_rows(catalog, earlier->second, *from)).positions;
      FileRows removed{.file = file, .positions = was_live};
      removed.positions -= added.positions;
      added.positions -= was_live;
      changes.added.push_back(std::move(added));
      changes.removed.push_back(std::move(removed));
    }
  }
  for (const auto& [id, file] : before) {
    if (!after.contains(id)) gone.files.push_back(HG_TRY(live_rows(catalog, file, *from)));
  }
  return {};
}

void finish(std::vector<FileRows>& list, Side& side) {
  std::ranges::move(side.files, std::back_inserter(list));
  std::erase_if(list, [](const FileRows& rows) { return rows.positions.empty(); });
  std::ranges::sort(list, {}, [](const FileRows& rows) { return rows.file.id; });
}

}  // namespace

std::uint64_t count_rows(std::span<const FileRows> rows) {
  std::uint64_t count = 0;
  for (const FileRows& each : rows) count += each.positions.size();
  return count;
}

Result<Changes> changes_between(const Home& home, const Table& table, std::optional<CommitId> from,
                                CommitId to) {
  Changes changes;
  Side gone;
  Side fresh;
  HG_TRY(compare_files(home.catalog(), table.id, from, to, changes, gone, fresh));
  HG_TRY(cancel_moves(home, table, gone, fresh));
  finish(changes.added, fresh);
  finish(changes.removed, gone);
  return changes;
}

Result<std::optional<CommitId>> last_erasure_after(Catalog& catalog, TableId table,
                                                   CommitId after) {
  std::optional<CommitId> last;
  for (const Commit& commit : HG_TRY(commits_of(catalog, table, after))) {
    if (commit.kind == CommitKind::erase) last = commit.id;
  }
  return last;
}

Status read_changed_rows(const Home& home, const Table& table, std::span<const FileRows> rows,
                         const std::optional<std::vector<std::size_t>>& columns,
                         const RowSink& sink) {
  for (const auto& [file, positions] : rows) {
    const bool is_whole = positions.size() == file.rows;
    HG_TRY(read_rows(home, table, file,
                     {.columns = columns, .only = is_whole ? nullptr : &positions}, sink));
  }
  return {};
}

}  // namespace headgate
