#include "table/election.h"

#include <algorithm>
#include <functional>
#include <utility>

#include "catalog/standing.h"
#include "table/keys/contest.h"
#include "table/keys/mapped_index.h"
#include "table/withdrawn.h"

namespace headgate {
namespace {

/// The open indexes of a contest, and what it found.
struct Ballot {
  std::vector<MappedIndex> indexes;
  /// For each index, its file's place in the list that it came from.
  std::vector<std::size_t> places;
  std::vector<PositionSet> withdrawn;
  std::size_t lead_count = 0;
  std::vector<Beaten> beaten;

  Status open(const Home& home, std::span<const FileRecord> files, bool needs_live_rows,
              const ElectionRule& rule) {
    for (std::size_t place = 0; place < files.size(); ++place) {
      const FileRecord& file = files[place];
      if (file.kind == FileKind::rejects || (needs_live_rows && file.live_rows() == 0)) continue;
      indexes.push_back(HG_TRY(MappedIndex::open(home, file)));
      places.push_back(place);
      withdrawn.push_back(
          HG_TRY(withdrawn_positions(home, file, indexes.back().runs(), rule.as_of)));
      if (rule.withdrawn.contains(file.id)) withdrawn.back() |= rule.withdrawn.at(file.id);
    }
    return {};
  }

  static Result<Ballot> hold(const Home& home, std::span<const FileRecord> leading,
                             std::span<const FileRecord> others, bool others_need_live_rows,
                             const ElectionRule& rule, std::size_t workers) {
    Ballot ballot;
    HG_TRY(ballot.open(home, leading, false, rule));
    ballot.lead_count = ballot.indexes.size();
    if (ballot.lead_count > 0 && ballot.indexes.front().is_keyed()) {
      HG_TRY(ballot.open(home, others, others_need_live_rows, rule));
    }
    ballot.beaten =
        HG_TRY(hold_contest(ballot.indexes, ballot.lead_count, rule, ballot.withdrawn, workers));
    return ballot;
  }

  [[nodiscard]] std::vector<PositionSet> beaten_leaders(std::size_t file_count) const {
    std::vector<PositionSet> sets(file_count);
    for (std::size_t file = 0; file < lead_count; ++file) {
      for (const auto& [winner, positions] : beaten[file].by_winner)
        sets[places[file]] |= positions;
    }
    return sets;
  }
};

class Tallier {
 public:
  void add_run(const Run& run, const ElectionRule& rule) {
    tallies_[run.landed_by()].loaded += run.rows();
    if (rule.admits(run)) return;
    const std::optional<Floor>& floor = rule.eligibility.floor;
    const bool is_below = floor && Floor{.time = run.time, .load = run.load} < *floor;
    losses_[{.loser = run.landed_by(),
             .winner = is_below ? floor->load : 0,
             .reason = is_below ? LossReason::floor : LossReason::ineligible}] += run.rows();
  }
  void add_loss(const Verdict& verdict, std::uint64_t rows) { losses_[verdict] += rows; }
  void add_displaced(LoadId winner, std::uint64_t rows) { tallies_[winner].displaced += rows; }

  std::map<LoadId, Tally> finish() && {
    for (const auto& [verdict, rows] : losses_) {
      Tally& tally = tallies_[verdict.loser];
      tally.loaded -= rows;
      tally.superseded += rows;
      tally.losses.push_back({.to = verdict.winner, .reason = verdict.reason, .rows = rows});
    }
    for (auto& [load, tally] : tallies_) {
      std::ranges::stable_sort(tally.losses, std::greater(), &Loss::rows);
    }
    return std::move(tallies_);
  }

 private:
  std::map<LoadId, Tally> tallies_;
  std::map<Verdict, std::uint64_t> losses_;
};

}  // namespace

bool ElectionRule::admits(const Run& run) const {
  return eligibility.admits(run.time, run.load) && (admits_refreshed || run.time != refresh_time) &&
         !std::ranges::binary_search(excluded, run.load) &&
         !std::ranges::binary_search(excluded, run.replay);
}

Result<Election> elect_arrivals(const Home& home, std::span<const FileRecord> arriving,
                                std::span<const FileRecord> stored, const ElectionRule& rule,
                                std::size_t workers) {
  Ballot ballot = HG_TRY(Ballot::hold(home, arriving, stored, true, rule, workers));
  Election election;
  election.arriving.resize(arriving.size());
  election.stored.resize(stored.size());
  Tallier tallier;
  for (std::size_t file = 0; file < ballot.lead_count; ++file) {
    for (const Run& run : ballot.indexes[file].runs()) {
      tallier.add_run(run, rule);
      if (!rule.admits(run))
        election.arriving[ballot.places[file]][0].add_range(run.begin, run.end);
    }
  }
  for (std::size_t file = 0; file < ballot.indexes.size(); ++file) {
    const bool is_arriving = file < ballot.lead_count;
    const std::size_t place = ballot.places[file];
    const FileKind kind = (is_arriving ? arriving : stored)[place].kind;
    DeletesByCause& deletes = (is_arriving ? election.arriving : election.stored)[place];
    deletes.merge(ballot.beaten[file].by_winner);
    for (const auto& [verdict, count] : std::exchange(ballot.beaten[file].counts, {})) {
      if (!verdict.was_live) {
        tallier.add_loss(verdict, count);
      } else if (kind == FileKind::data) {
        tallier.add_displaced(verdict.winner, count);
      }
    }
  }
  election.tallies = std::move(tallier).finish();
  return election;
}

Result<std::vector<PositionSet>> elect_all(const Home& home, std::span<const FileRecord> files,
                                           const ElectionRule& rule, std::size_t workers) {
  Ballot ballot = HG_TRY(Ballot::hold(home, files, {}, false, rule, workers));
  std::vector<PositionSet> deleted = ballot.beaten_leaders(files.size());
  for (std::size_t file = 0; file < ballot.lead_count; ++file) {
    deleted[ballot.places[file]] |= ballot.withdrawn[file];
    for (const Run& run : ballot.indexes[file].runs()) {
      if (!rule.admits(run)) deleted[ballot.places[file]].add_range(run.begin, run.end);
    }
  }
  return deleted;
}

Result<std::vector<PositionSet>> find_beaten(const Home& home, std::span<const FileRecord> files,
                                             std::span<const FileRecord> others,
                                             const ElectionRule& rule, std::size_t workers) {
  Ballot ballot = HG_TRY(Ballot::hold(home, files, others, false, rule, workers));
  return ballot.beaten_leaders(files.size());
}

}  // namespace headgate
