#include "table/election.h"

#include <fmt/ranges.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <map>
#include <numeric>
#include <random>
#include <set>
#include <tuple>

#include "catalog/commits.h"
#include "catalog/deletes.h"
#include "catalog/ledger_rolls.h"
#include "catalog/snapshot.h"
#include "support/set_deleted.h"
#include "table/compaction.h"
#include "table/keys/mapped_index.h"
#include "table/rewrite.h"
#include "table/scratch_table.h"

namespace headgate::sandbox {
namespace {

constexpr Micros seven_days = 7 * micros_in_day;

constexpr std::string_view versioned = R"("primaryKey":["k"],"orderBy":"v",
    "properties":{"k":{"type":"integer"},"v":{"type":"integer"}})";

std::vector<Position> losers_of(std::string_view contract, const std::vector<Row>& own_columns) {
  const ScratchTable scratch(contract);
  std::vector<Row> rows;
  rows.reserve(own_columns.size());
  for (const Row& row : own_columns) rows.push_back(stamped(row, std::ssize(rows) + 1));
  return must(elect_all(scratch.home, scratch.write(rows), {}, 1)).at(0).to_vector();
}

std::uint64_t hash_of(const Cell& key, std::string_view contract) {
  const ScratchTable scratch(contract);
  const auto index = must(
      MappedIndex::open(scratch.home, scratch.write(std::vector<Row>{stamped({key, 0}, 1)}).at(0)));
  return hash_in(index.entries_between(0, ~IndexEntry{0})->front());
}

/// Two keys whose entries have the same hash.
constexpr std::int64_t twin = 5;
constexpr std::int64_t other_twin = 679535556986;

TEST(Election, KeepsKeysWithEqualHashesApart) {
  // This fails if a hash changes, which would make every stored index wrong.
  ASSERT_EQ(hash_of(twin, versioned), 0xd512312f7d);
  ASSERT_EQ(hash_of(other_twin, versioned), 0xd512312f7d);
  EXPECT_EQ(losers_of(versioned, {{twin, 1}, {other_twin, 5}, {twin, 2}, {other_twin, 4}}),
            (std::vector<Position>{0, 3}));

  constexpr std::string_view by_text = R"("primaryKey":["k"],"orderBy":"v",
      "properties":{"k":{"type":"string"},"v":{"type":"integer"}})";
  ASSERT_EQ(hash_of("176010", by_text), hash_of("612320", by_text));
  EXPECT_EQ(losers_of(by_text, {{"176010", 1}, {"612320", 5}, {"176010", 2}, {"612320", 4}}),
            (std::vector<Position>{0, 3}));
}

TEST(Election, KeepsCrowdsWithEqualHashesApart) {
  std::vector<Row> rows;
  rows.reserve(6000);
  for (std::int64_t row = 0; row < 6000; ++row)
    rows.push_back({row < 2500 ? twin : other_twin, row});
  std::vector<Position> losers(5999);
  std::ranges::iota(losers, 0);
  std::erase(losers, 2499);
  EXPECT_EQ(losers_of(versioned, rows), losers);
}

TEST(Election, TellsNumbersApartByEveryBit) {
  std::vector<Row> rows = {{0, 0}};
  for (int bit = 0; bit < 64; ++bit) rows.push_back({std::int64_t{1} << bit, 0});
  rows.push_back({0, 0});
  EXPECT_EQ(losers_of(versioned, rows), std::vector<Position>{0});
}

TEST(Election, ComparesWholeKeys) {
  EXPECT_EQ(losers_of(R"("primaryKey":["a","b"],
                         "properties":{"a":{"type":"string"},"b":{"type":"string"}})",
                      {{"p4", "56"}, {"p45", "6"}, {"", "p456"}, {"p456", ""}, {"p45", "6"}}),
            std::vector<Position>{1});
  EXPECT_EQ(losers_of(R"("primaryKey":["a"],"properties":{"a":{"type":"string"}})",
                      {{""}, {std::string(1, '\0')}, {""}}),
            std::vector<Position>{0});
}

TEST(Election, KeepsNearlyEqualUuidsApart) {
  const std::string uuid = "01234567-89ab-cdef-0123-456789abcdef";
  std::vector<Row> rows = {{uuid}};
  for (std::size_t at = 0; at < uuid.size(); ++at) {
    for (int byte = 0; byte < 128; ++byte) {
      if (byte != uuid[at])
        rows.push_back({std::string(uuid).replace(at, 1, 1, static_cast<char>(byte))});
    }
  }
  rows.push_back({uuid});
  EXPECT_EQ(losers_of(R"("primaryKey":["a"],"properties":{"a":{"type":"string"}})", rows),
            std::vector<Position>{0});
}

TEST(Election, OrdersEveryType) {
  const auto check = [](const std::string& schema, const std::vector<Cell>& ascending) {
    std::vector<Row> rows;
    std::vector<Position> losers;
    for (std::int64_t pair = 1; pair < std::ssize(ascending); ++pair) {
      rows.push_back({pair, ascending[pair]});
      losers.push_back(rows.size());
      rows.push_back({pair, ascending[pair - 1]});
    }
    const std::string root =
        R"("primaryKey":["k"],"orderBy":"v","properties":{"k":{"type":"integer"},"v":)";
    EXPECT_EQ(losers_of(root + schema + "}", rows), losers) << schema;
  };
  check(R"({"type":"integer"})", {INT64_MIN, -1, 0, 255, 256, INT64_MAX});
  check(R"({"type":"number"})",
        {double_cell(-2), double_cell(-1), double_cell(0), double_cell(0.5)});
  check(R"({"type":"string"})", {"", "a", std::string("a\0", 2), "ab", "b", "\xc3\xa9"});
  check(R"({"type":"number","format":"decimal","precision":38,"scale":0})",
        {Decimal{-(Int128{1} << 70)}, Decimal{-1}, Decimal{Int128{1} << 63},
         Decimal{Int128{1} << 64}});
}

struct Version {
  std::int64_t order = 0;
  Micros time = 0;
  LoadId load = 0;
  std::int64_t ordinal = 0;
  std::int64_t key = 0;
  bool is_tombstone = false;

  auto operator<=>(const Version&) const = default;
  [[nodiscard]] Row row() const { return stamped({key, order}, ordinal, load, time); }
};

/// Commits loads as the loader does, beside a list of every version that was ever sent.
class Trial {
 public:
  explicit Trial(unsigned seed) : random_(seed) {}

  /// The loads share their files. Checks each one's tally.
  void load(int loads, int rows, int keys) {
    std::array<std::vector<Row>, 2> sent;
    std::map<LoadId, std::uint64_t> loaded;
    std::map<std::int64_t, Version> best;
    for (const Version& version : versions) offer(version, best);
    for (int count = 0; count < loads; ++count) {
      const LoadId load = ++last_load;
      const Micros time = below(4);
      for (std::int64_t row = 0, ordinal = 0; row < rows; ++row) {
        ordinal += below(500) == 0 ? 1LL << below(40) : 1;
        versions.push_back({below(3), time, load, ordinal, below(keys), below(5) == 0});
        sent[versions.back().is_tombstone].push_back(versions.back().row());
        offer(versions.back(), best);
      }
      const auto is_its = [&](const auto& entry) { return entry.second.load == load; };
      loaded[load] = std::ranges::count_if(best, is_its);
    }
    std::ranges::shuffle(sent[0], random_);
    std::vector<FileRecord> files = scratch.write(sent[0]);
    for (FileRecord& file : scratch.write(sent[1], 2000, FileKind::tombstones))
      files.push_back(file);

    const Snapshot before = snapshot();
    const Election election =
        must(elect_arrivals(scratch.home, files, before.files, rule, 1 + below(3)));
    Transaction transaction = must(Transaction::begin(catalog()));
    const CommitId commit = must(add_commit(transaction, CommitKind::load, scratch.clock.now()));
    const auto add_deletes = [&](FileId file, const DeletesByCause& deletes) {
      for (const auto& [cause, positions] : deletes) {
        EXPECT_FALSE(must(deleted_positions(catalog(), file)).intersects(positions));
        must(add_delete(transaction, commit, file, positions,
                        cause == 0 ? std::nullopt : std::optional(cause)));
      }
    };
    for (const auto& [load, count] : loaded) {
      EXPECT_EQ(election.tallies.at(load).loaded, count);
      EXPECT_EQ(election.tallies.at(load).superseded, rows - count);
      must(put_load(
          transaction,
          {.id = load, .table = scratch.table.id, .status = LoadStatus::loaded, .commit = commit}));
    }
    for (std::size_t index = 0; index < files.size(); ++index) {
      add_deletes(must(add_file(transaction, commit, files[index])), election.arriving[index]);
    }
    for (std::size_t index = 0; index < before.files.size(); ++index) {
      add_deletes(before.files[index].id, election.stored[index]);
    }
    must(transaction.commit());
  }

  void elect_again() {
    const Snapshot now = snapshot();
    const auto deleted = must(elect_all(scratch.home, now.files, rule, 2));
    Transaction transaction = must(Transaction::begin(catalog()));
    const CommitId commit = must(add_commit(transaction, CommitKind::undo, scratch.clock.now()));
    for (std::size_t index = 0; index < deleted.size(); ++index) {
      must(set_deleted(transaction, commit, now.files[index].id, deleted[index], {}));
    }
    must(transaction.commit());
  }

  void check() const {
    std::multiset<std::pair<Row, bool>> expected;
    for (const Version& version : winners()) expected.emplace(version.row(), version.is_tombstone);
    std::multiset<std::pair<Row, bool>> live;
    for (const FileRecord& file : snapshot().files) {
      const PositionSet deleted = must(deleted_positions(catalog(), file.id));
      for (const Row& row : scratch.read(file, {.except = &deleted})) {
        live.emplace(row, file.kind == FileKind::tombstones);
      }
    }
    EXPECT_TRUE(live == expected);
  }

  /// Also renews the pin, which would otherwise hold back the garbage.
  CompactReport compact(bool thorough) {
    scratch.pin.reset();
    const auto report =
        must(headgate::compact(scratch.home, scratch.table.id, {.thorough = thorough}));
    scratch.pin.emplace(must(Pin::take(scratch.home, scratch.table.id)));
    return report;
  }

  void offer(const Version& version, std::map<std::int64_t, Version>& best) const {
    const bool is_below = rule.eligibility.floor > Floor{version.time, version.load};
    if (is_below || std::ranges::contains(rule.excluded, version.load)) return;
    best[version.key] = std::max(best[version.key], version);
  }

  [[nodiscard]] std::vector<Version> winners() const {
    std::map<std::int64_t, Version> best;
    for (const Version& version : versions) offer(version, best);
    std::vector<Version> all;
    all.reserve(best.size());
    for (const auto& [key, version] : best) all.push_back(version);
    return all;
  }

  [[nodiscard]] Catalog& catalog() const { return scratch.home.catalog(); }
  [[nodiscard]] Snapshot snapshot() const {
    return must(read_snapshot(catalog(), scratch.table.id));
  }
  std::int64_t below(std::int64_t limit) { return static_cast<std::int64_t>(random_() % limit); }

  ScratchTable scratch{versioned};
  ElectionRule rule;
  std::vector<Version> versions;
  LoadId last_load = 0;

 private:
  std::mt19937_64 random_;
};

TEST(Election, AgreesWithAPlainModel) {
  for (unsigned seed = 0; seed < 6; ++seed) {
    SCOPED_TRACE(seed);
    Trial trial(seed);
    for (int step = 0; step < 12; ++step) {
      trial.load(1 + trial.below(3), 1 + trial.below(150), 1 << (2 * seed));
      trial.check();
      if (step == 4) trial.rule.eligibility.floor = Floor{1, trial.last_load};
      if (step == 8) trial.rule.excluded = {trial.last_load - 2};
      if (step % 4 == 0) trial.elect_again();
      if (step % 5 == 2) trial.compact(true);
      trial.check();
    }
  }
}

TEST(Election, FindsFewKeysAmongMany) {
  Trial trial(7);
  trial.load(1, 60'000, 50'000);
  trial.load(2, 100, 50'000);
  trial.check();
}

TEST(Election, JudgesKeysThatRepeatByTheThousand) {
  Trial trial(12);
  trial.load(1, 40'000, 50'000);
  trial.load(3, 5000, 3);
  trial.check();
  trial.load(2, 20, 5);
  trial.check();
  trial.rule.excluded = {3};
  trial.elect_again();
  trial.check();
}

TEST(Election, SaysToWhomAndWhyRowsLost) {
  const ScratchTable scratch(versioned);
  const auto stored =
      scratch.write(std::vector{stamped({1, 9}, 1, 1, 5), stamped({2, 0}, 2, 1, 5),
                                stamped({3, 0}, 3, 1, 5), stamped({4, 0}, 1, 9, 4)});
  const auto arriving = scratch.write(
      std::vector{stamped({1, 0}, 1, 2, 4), stamped({2, 0}, 2, 2, 4), stamped({3, 1}, 3, 2, 4),
                  stamped({3, 1}, 4, 2, 4), stamped({4, 0}, 5, 2, 4), stamped({5, 0}, 1, 3, 1)});
  const Election election = must(
      elect_arrivals(scratch.home, arriving, stored, {.eligibility = {.floor = Floor{2, 1}}}, 1));
  using enum LossReason;
  EXPECT_EQ(election.tallies.at(2).losses,
            (std::vector<Loss>{{1, order_by, 1}, {1, time, 1}, {2, ordinal, 1}, {9, load, 1}}));
  EXPECT_EQ(election.tallies.at(2).displaced, 1);
  EXPECT_EQ(election.tallies.at(3).losses, (std::vector<Loss>{{1, floor, 1}}));
}

TEST(Compaction, KeepsFilesFew) {
  Trial trial(8);
  for (int load = 0; load < 60; ++load) {
    trial.load(1, 10, 300);
    if (is_compaction_due(trial.snapshot())) trial.compact(false);
    EXPECT_LT(trial.snapshot().files.size(), 32);
  }
  trial.check();
}

TEST(Compaction, DropsOnlyWhatNoUndoCanBringBack) {
  Trial trial(9);
  trial.load(3, 100, 50);
  const std::size_t settled_losers = 300 - trial.winners().size();
  trial.scratch.clock.advance(seven_days - 1);
  EXPECT_EQ(trial.compact(true).rows_dropped, 0);
  trial.scratch.clock.advance(1);
  trial.load(1, 100, 50);
  EXPECT_EQ(trial.compact(true).rows_dropped, settled_losers);
  trial.check();

  trial.rule.excluded = {trial.last_load};
  trial.elect_again();
  trial.check();

  trial.scratch.clock.advance(seven_days);
  trial.compact(true);
  trial.scratch.clock.advance(seven_days);
  EXPECT_GT(trial.compact(true).files_collected, 0);
  EXPECT_EQ(trial.scratch.files_on_disk(), 2 * trial.snapshot().files.size());
}

TEST(Compaction, StopsOnRequest) {
  Trial trial(13);
  for (int load = 0; load < 2; ++load) trial.load(1, 20'000, 1 << 20);
  const auto files_before = trial.scratch.files_on_disk();
  const std::stop_source source;
  source.request_stop();
  const CompactOptions options{.thorough = true, .workers = 2, .stop = source.get_token()};
  EXPECT_EQ(compact(trial.scratch.home, trial.scratch.table.id, options).error().code,
            Errc::cancelled);
  EXPECT_EQ(trial.scratch.files_on_disk(), files_before);
  must(compact(trial.scratch.home, trial.scratch.table.id, {.thorough = true, .workers = 2}));
  trial.check();
}

TEST(Compaction, LeavesLargeFilesToUpkeep) {
  const auto is_due = [](int commits, std::uint64_t megabytes, bool unhurried) {
    Snapshot snapshot;
    for (int id = 1; id <= commits; ++id) {
      snapshot.files.push_back({.id = id, .rows = 1000, .bytes = megabytes << 20, .added = id});
    }
    return is_compaction_due(snapshot, {.unhurried = unhurried});
  };
  EXPECT_TRUE(is_due(8, 60, false));
  EXPECT_FALSE(is_due(100, 70, false));
  EXPECT_FALSE(is_due(3, 70, true));
  EXPECT_TRUE(is_due(4, 70, true));
  EXPECT_FALSE(is_due(100, 300, true));
}

TEST(Ledger, KeepsRolledEntriesAsTheyWere) {
  Trial trial(14);
  trial.load(2500, 1, 2000);
  Catalog& catalog = trial.catalog();
  const TableId table = trial.scratch.table.id;
  {
    Transaction transaction = must(Transaction::begin(catalog));
    for (LoadRecord& load : must(list_loads(catalog))) {
      load.file = load.message = load.sender = load.layout = fmt::format("File {}", load.id);
      load.source = load.id % 3 == 0 ? "" : request_source;
      if (load.id % 10 == 0) load.path = "kept";
      if (load.id % 2 == 0) load.hash = hash_block(load.file);
      load.bytes = load.read = load.loaded = load.id * 7;
      load.time = -load.id;
      must(put_load(transaction, load));
    }
    must(transaction.commit());
  }
  const auto shown = [&](const LoadFilter& filter) {
    std::vector<std::string> lines;
    for (const LoadRecord& it : must(list_loads(catalog, filter))) {
      lines.push_back(
          fmt::format("{}", std::tuple(it.id, it.table_name, it.source, it.path, it.file,
                                       it.hash.value_or(Digest()).hex(), it.bytes, it.time, it.read,
                                       it.loaded, it.message, it.layout, *it.commit, it.sender)));
    }
    return lines;
  };
  const std::vector<LoadFilter> filters = {{},
                                           {.table = table, .last = 1500},
                                           {.last = 5, .before = 1060},
                                           {.status = LoadStatus::held},
                                           {.source = ""},
                                           {.last = 30, .file = "fILE 11"}};
  std::vector<std::vector<std::string>> before;
  std::ranges::transform(filters, std::back_inserter(before), shown);
  const auto unrolled = [&] {
    std::size_t count = 0;
    must(for_each_unrolled_load(catalog, table, [&](const LoadRecord&) {
      ++count;
      return Status();
    }));
    return count;
  };

  trial.compact(false);
  EXPECT_EQ(unrolled(), 2500);
  trial.scratch.clock.advance(2 * seven_days);
  trial.compact(false);
  EXPECT_EQ(unrolled(), 2500 - 2048);
  for (std::size_t index = 0; index < filters.size(); ++index)
    EXPECT_EQ(shown(filters[index]), before[index]);
  EXPECT_EQ(must(get_load(catalog, 7)).message, "File 7");
  EXPECT_TRUE(must(last_landed(catalog, {.table = table, .path = "kept"})));

  trial.compact(true);
  std::uint64_t dropped = 0;
  for (const LoadRecord& load : must(list_loads(catalog))) dropped += load.rows_dropped;
  EXPECT_EQ(dropped, 2500 - trial.winners().size());
}

TEST(Rewrite, CarriesOverDeletesMadeMeanwhile) {
  Trial trial(10);
  const ScratchTable& scratch = trial.scratch;
  for (int load = 0; load < 3; ++load) trial.load(1, 200, 150);
  const auto prepare = [&, files = trial.snapshot().files] {
    std::vector<RewriteInput> inputs;
    inputs.reserve(files.size());
    for (const FileRecord& file : files) inputs.push_back({.file = file});
    return must(Rewrite::prepare(scratch.home, scratch.table, *scratch.pin, inputs, {}, 2));
  };
  const auto apply = [&](Rewrite& rewrite) -> Status {
    Transaction transaction = must(Transaction::begin(trial.catalog()));
    HG_TRY(rewrite.apply(transaction, must(add_commit(transaction, CommitKind::compact, 0))));
    return transaction.commit();
  };
  Rewrite first = prepare();
  Rewrite second = prepare();
  trial.load(1, 200, 150);
  trial.rule.excluded = {2};
  trial.elect_again();
  must(apply(first));
  EXPECT_EQ(apply(second).error().code, Errc::conflict);
  trial.check();
}

TEST(Rewrite, RefusesADamagedFile) {
  Trial trial(11);
  trial.load(1, 20, 5);
  const std::string path = trial.scratch.home.path_of(trial.snapshot().files.at(0).path);
  write_file(path, "X" + read_file(path).substr(1));
  EXPECT_EQ(compact(trial.scratch.home, trial.scratch.table.id, {.thorough = true}).error().code,
            Errc::corrupt);
}

}  // namespace
}  // namespace headgate::sandbox
