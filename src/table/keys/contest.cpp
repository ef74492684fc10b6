#include "table/keys/contest.h"

#include <algorithm>
#include <map>
#include <optional>
#include <utility>

#include "base/workers.h"
#include "catalog/standing.h"
#include "table/keys/radix_sort.h"
#include "table/keys/rivals.h"
#include "table/short_hash.h"

namespace headgate {
namespace {

/// Below this, a thread takes longer to start than it saves.
constexpr std::uint64_t worker_rows_min = 256;
constexpr std::size_t prefetch_distance = 24;
/// Losers are found in no order, and join their set this many at a time.
constexpr std::size_t unsorted_losers_max = 1 << 18;

struct Version {
  RowRef row;
  const Run* run = nullptr;
  std::string_view key;
  std::string_view order;
};

enum class Eligible : std::uint8_t { no, yes, unless_withdrawn };
/// For each index, an entry for each of its runs.
using EligibleRuns = std::vector<std::vector<Eligible>>;

/// Gathers one file's beaten rows.
class Losers {
 public:
  void add(const Verdict& verdict, Position position) {
    if (count_ == nullptr || count_->first != verdict) [[unlikely]]
      turn_to(verdict);
    ++count_->second;
    list_->push_back(position);
    if (list_->size() == unsorted_losers_max) sort_in(verdict.winner, *list_);
  }

  Beaten finish() && {
    for (auto& [winner, positions] : unsorted_) sort_in(winner, positions);
    return std::move(beaten_);
  }

 private:
  [[gnu::noinline]] void turn_to(const Verdict& verdict) {
    count_ = &*beaten_.counts.try_emplace(verdict).first;
    list_ = &unsorted_[verdict.winner];
  }

  [[gnu::noinline]] void sort_in(LoadId winner, Buffer<Position>& positions) {
    Buffer<Position> spare;
    if (!std::ranges::is_sorted(positions)) radix_sort<0, position_bits>(positions, spare);
    beaten_.by_winner[winner] |= PositionSet(positions);
    positions.clear();
  }

  Beaten beaten_;
  std::map<LoadId, Buffer<Position>> unsorted_;
  /// Those of the last verdict.
  std::pair<const Verdict, std::uint64_t>* count_ = nullptr;
  Buffer<Position>* list_ = nullptr;
};

/// One worker's share of a contest.
class Judge {
 public:
  Judge(std::span<const MappedIndex> indexes, std::size_t lead_count, unsigned range_bits,
        const EligibleRuns& eligible, std::span<const PositionSet> withdrawn)
      : indexes_(indexes),
        lead_count_(lead_count),
        eligible_(&eligible),
        withdrawn_(withdrawn),
        finder_(indexes, lead_count, range_bits),
        losers_(indexes.size()) {}

  /// Takes a range or a part of one.
  Status judge_between(IndexEntry least, IndexEntry most) {
    if (const auto crowd = HG_TRY(finder_.search(least, most))) {
      const IndexEntry last = *crowd | (file_rows_max - 1);
      // Only a damaged index has entries out of order.
      if (*crowd < least || last > most) return indexes_.front().damaged();
      if (least < *crowd) HG_TRY(judge_between(least, *crowd - 1));
      if (last < most) HG_TRY(judge_between(last + 1, most));
      HG_TRY(judge_crowd(*crowd, last));
    } else {
      judge_found();
    }
    if (damaged_ != nullptr) return damaged_->damaged();
    return {};
  }

  std::vector<Beaten> finish() && {
    std::vector<Beaten> beaten;
    beaten.reserve(losers_.size());
    for (Losers& losers : losers_) beaten.push_back(std::move(losers).finish());
    return beaten;
  }

 private:
  template <class T>
  T checked(std::optional<T> value, RowRef row) {
    if (!value) [[unlikely]]
      damaged_ = &indexes_[row.file];
    return value.value_or(T{});
  }

  std::string_view record_of(RowRef row) {
    return checked(indexes_[row.file].record_of(row.position), row);
  }

  /// Rows in the order of their hashes lie all over their files, so nearly every one misses the
  /// cache. Fetching them in a loop of their own lets the misses overlap.
  void fetch_records() {
    const std::span<const RowRef> rows = finder_.rows();
    records_.resize(rows.size());
    for (std::size_t index = 0; index < rows.size(); ++index) {
      if (index + prefetch_distance < rows.size()) {
        const RowRef ahead = rows[index + prefetch_distance];
        indexes_[ahead.file].prefetch(ahead.position);
      }
      const std::string_view record = record_of(rows[index]);
      __builtin_prefetch(record.data());
      __builtin_prefetch(record.data() + record.size());
      records_[index] = record;
    }
  }

  /// False if the row is not eligible.
  bool read_version(RowRef row, std::string_view record, Version& version) {
    const MappedIndex& index = indexes_[row.file];
    const Run& run = index.run_of(row.position);
    const Eligible eligible = (*eligible_)[row.file][&run - index.runs().data()];
    if (eligible != Eligible::yes &&
        (eligible == Eligible::no || withdrawn_[row.file].contains(row.position))) {
      return false;
    }
    const auto [key, order] = checked(index.split(record), row);
    version = {.row = row, .run = &run, .key = key, .order = order};
    return true;
  }

  [[gnu::flatten]] void judge_found() {
    fetch_records();
    const std::span<const RowRef> rows = finder_.rows();
    versions_.resize(rows.size());
    std::size_t at = 0;
    for (const std::uint32_t end : finder_.group_ends()) {
      std::size_t count = 0;
      for (; at < end; ++at) count += read_version(rows[at], records_[at], versions_[count]);
      if (count > 1) judge_group(std::span(versions_).first(count));
    }
  }

  /// Gives judge_group()'s verdicts on the rows of one hash, without listing them.
  [[gnu::flatten]] Status judge_crowd(IndexEntry least, IndexEntry most) {
    struct Turn {
      Version best;
      const Version* live = nullptr;
    };
    std::map<std::pair<std::string_view, LoadId>, Turn> turns;
    auto last = turns.end();
    const auto turn_with = [&](const Version& version) -> Turn& {
      if (last == turns.end() || last->first.second != turn_of(version) ||
          !is_same_text(last->first.first, version.key)) {
        last = turns.try_emplace({version.key, turn_of(version)}, version).first;
      }
      return last->second;
    };
    HG_TRY(for_each_version(indexes_.size(), least, most, [&](const Version& version) {
      if (Version& best = turn_with(version).best; beats(version, best)) best = version;
    }));
    const Version* live = nullptr;
    for (auto& [name, turn] : turns) {
      if (live != nullptr && live->key != turn.best.key) live = nullptr;
      turn.live = live = challenge(live, turn.best);
    }
    return for_each_version(lead_count_, least, most, [&](const Version& version) {
      const Turn& turn = turn_with(version);
      if (version.row != turn.best.row) record_loss(version, *turn.live);
    });
  }

  Status for_each_version(std::size_t file_count, IndexEntry least, IndexEntry most, auto use) {
    Version version;
    for (std::uint32_t file = 0; file < file_count; ++file) {
      const auto entries = indexes_[file].entries_between(least, most);
      if (!entries) return indexes_[file].damaged();
      for (const IndexEntry entry : *entries) {
        const RowRef row{.file = file, .position = position_in(entry)};
        if (row.position >= indexes_[file].rows()) return indexes_[file].damaged();
        if (read_version(row, record_of(row), version)) use(version);
      }
    }
    return {};
  }

  /// The versions have one hash, and nearly always one key.
  void judge_group(std::span<Version> versions) {
    for (const Version& version : versions.subspan(1)) {
      if (!is_same_text(version.key, versions.front().key)) {
        judge_several_keys(versions);
        return;
      }
    }
    judge_key(versions);
  }

  [[gnu::noinline]] void judge_several_keys(std::span<Version> rest) {
    const auto has_other_key = [&](const Version& version) {
      return version.key != rest.front().key;
    };
    std::ranges::sort(rest, {}, &Version::key);
    while (!rest.empty()) {
      const std::size_t count = std::ranges::find_if(rest, has_other_key) - rest.begin();
      judge_key(rest.first(count));
      rest = rest.subspan(count);
    }
  }

  /// The first thing in which two versions differ.
  static LossReason difference(const Version& one, const Version& other) {
    if (standing_of(one.run->time) != standing_of(other.run->time)) return LossReason::standing;
    if (!is_same_text(one.order, other.order)) return LossReason::order_by;
    if (one.run->time != other.run->time) return LossReason::time;
    return one.run->load != other.run->load ? LossReason::load : LossReason::ordinal;
  }

  bool beats(const Version& one, const Version& other) {
    const auto ordinal_of = [this](RowRef row) {
      return checked(indexes_[row.file].ordinal_of(row.position), row);
    };
    switch (difference(one, other)) {
      case LossReason::standing:
        return standing_of(one.run->time) > standing_of(other.run->time);
      case LossReason::order_by:
        return one.order > other.order;
      case LossReason::time:
        return one.run->time > other.run->time;
      case LossReason::load:
        return one.run->load > other.run->load;
      default:
        return ordinal_of(one.row) > ordinal_of(other.row);
    }
  }

  /// The stored versions share the first turn.
  LoadId turn_of(const Version& version) const {
    return version.row.file < lead_count_ ? version.run->landed_by() : 0;
  }

  void judge_key(std::span<Version> versions) {
    const auto turn = [this](const Version& version) { return turn_of(version); };
    if (!std::ranges::is_sorted(versions, {}, turn)) std::ranges::sort(versions, {}, turn);
    const Version* live = nullptr;
    while (!versions.empty()) {
      const LoadId load = turn(versions.front());
      const Version* best = &versions.front();
      std::size_t count = 1;
      for (; count < versions.size() && turn(versions[count]) == load; ++count) {
        best = beats(versions[count], *best) ? &versions[count] : best;
      }
      live = challenge(live, *best);
      if (load != 0) {
        // The best changes places with the first, since a test for it would be mispredicted.
        for (const Version& version : versions.subspan(1, count - 1)) {
          record_loss(&version == best ? versions.front() : version, *live);
        }
      }
      versions = versions.subspan(count);
    }
  }

  /// The best of a turn meets the version that is live so far, if any. Returns the winner.
  const Version* challenge(const Version* live, const Version& best) {
    if (live == nullptr) return &best;
    if (beats(best, *live)) {
      losers_[live->row.file].add({.winner = turn_of(best), .was_live = true}, live->row.position);
      return &best;
    }
    record_loss(best, *live);
    return live;
  }

  void record_loss(const Version& loser, const Version& winner) {
    losers_[loser.row.file].add({.loser = loser.run->landed_by(),
                                 .winner = winner.run->landed_by(),
                                 .reason = difference(loser, winner)},
                                loser.row.position);
  }

  std::span<const MappedIndex> indexes_;
  std::size_t lead_count_;
  const EligibleRuns* eligible_;
  std::span<const PositionSet> withdrawn_;
  RivalFinder finder_;
  Buffer<std::string_view> records_;
  Buffer<Version> versions_;
  std::vector<Losers> losers_;
  const MappedIndex* damaged_ = nullptr;
};

void add_up(auto& from, auto& into, const auto& add) {
  into.merge(from);
  for (const auto& [key, value] : from) add(into[key], value);
}

}  // namespace

Result<std::vector<Beaten>> hold_contest(std::span<const MappedIndex> indexes,
                                         std::size_t lead_count, const ElectionRule& rule,
                                         std::span<const PositionSet> withdrawn,
                                         std::size_t workers) {
  std::vector<Beaten> beaten(indexes.size());
  if (lead_count == 0 || !indexes.front().is_keyed()) return beaten;

  EligibleRuns eligible;
  std::uint64_t lead_rows = 0;
  for (const MappedIndex& index : indexes) {
    if (!index.is_keyed()) return index.damaged();
    if (eligible.size() < lead_count) lead_rows += index.rows();
    const Eligible admitted =
        withdrawn[eligible.size()].empty() ? Eligible::yes : Eligible::unless_withdrawn;
    auto& flags = eligible.emplace_back();
    for (const Run& run : index.runs()) flags.push_back(rule.admits(run) ? admitted : Eligible::no);
  }

  const unsigned range_bits = RivalFinder::range_bits_for(lead_rows);
  workers = std::min<std::uint64_t>(workers, 1 + (lead_rows / worker_rows_min));
  std::vector<std::vector<Beaten>> shares(workers);
  HG_TRY(run_workers(workers, [&](std::size_t worker) -> Status {
    // Hashes are even, so equal stretches of them are equal work, and workers share no pages.
    Judge judge(indexes, lead_count, range_bits, eligible, withdrawn);
    const std::size_t end = ((worker + 1) << range_bits) / workers;
    for (std::size_t range = (worker << range_bits) / workers; range < end; ++range) {
      const IndexEntry least = IndexEntry{range} << (64 - range_bits);
      HG_TRY(judge.judge_between(least, least | (~IndexEntry{0} >> range_bits)));
    }
    shares[worker] = std::move(judge).finish();
    return {};
  }));

  for (std::vector<Beaten>& share : shares) {
    for (std::size_t file = 0; file < indexes.size(); ++file) {
      add_up(share[file].by_winner, beaten[file].by_winner,
             [](auto& to, auto& from) { to |= from; });
      add_up(share[file].counts, beaten[file].counts, [](auto& to, auto from) { to += from; });
    }
    share.clear();
  }
  return beaten;
}

}  // namespace headgate
