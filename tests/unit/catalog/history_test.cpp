#include <map>
#include <random>
#include <set>
#include <vector>

#include "catalog/cursors.h"
#include "catalog/deletes.h"
#include "catalog/ledger.h"
#include "catalog/pins.h"
#include "catalog/removed_files.h"
#include "catalog/snapshot.h"
#include "catalog_fixture.h"
#include "support/set_deleted.h"

namespace headgate {
namespace {

using Positions = std::vector<Position>;

struct History : CatalogFixture {
  void store(const std::string& path) {
    const auto file = must(home.files().create(home.path_of(path)));
    must(file->append("rows"));
    must(file->sync());
  }
  bool exists(const std::string& path) {
    return must(home.files().kind_of(home.path_of(path))).has_value();
  }
  /// Makes a file under a pin's name.
  std::string write(const Pin& pin) {
    std::string path = pin.new_file_path(table.id);
    store(path);
    return path;
  }
  bool survives_collection(const std::string& path) {
    must(collect_garbage(home, table.id));
    return exists(path);
  }
};

struct SeededHistory : History, testing::WithParamInterface<unsigned> {};

INSTANTIATE_TEST_SUITE_P(Seeds, SeededHistory, testing::Values(1, 2));

TEST_P(SeededHistory, EverySnapshotAgreesWithAModel) {
  constexpr Position rows = 2000;
  const FileId file = add("f", rows);
  std::mt19937 random(GetParam());
  std::set<Position> model;
  std::map<CommitId, Positions> past;
  for (int step = 0; step < 400; ++step) {
    const bool takes_back = random() % 60 == 0;
    Positions picked(takes_back ? 300 : 8);
    for (Position& position : picked) {
      position = random() % rows;
      takes_back ? void(model.erase(position)) : void(model.insert(position));
    }
    const CommitId made = commit([&](Transaction& transaction, CommitId id) {
      return takes_back ? take_back_deletes(transaction, id, file, PositionSet(picked))
                        : add_delete(transaction, id, file, PositionSet(picked), step);
    });
    past[made].assign(model.begin(), model.end());
    ASSERT_EQ(must(deleted_positions(catalog, file)).to_vector(), past[made]);
    ASSERT_EQ(must(read_snapshot(catalog, table.id)).live_rows(), rows - model.size());
  }
  for (const auto& [made, deleted] : past) {
    ASSERT_EQ(must(deleted_positions(catalog, file, made)).to_vector(), deleted);
    ASSERT_EQ(must(read_snapshot(catalog, table.id, made)).live_rows(), rows - deleted.size());
  }
  EXPECT_TRUE(must(catalog.check_integrity()).empty());
}

TEST_F(History, RedactionRenumbersPastDeletes) {
  const FileId file = add("old", 6);
  const auto set = [&](const Positions& positions) {
    return commit([&](Transaction& transaction, CommitId id) {
      return set_deleted(transaction, id, file, PositionSet(positions), std::nullopt);
    });
  };
  const CommitId earlier = set({1, 2, 5});
  set({0, 4});
  const FileRecord replacement{.table = table.id, .path = "new", .rows = 4};
  commit([&](Transaction& transaction, CommitId) {
    return redact_file(transaction, file, &replacement, PositionSet(Positions{0, 2}));
  });
  const FileRecord then = must(read_snapshot(catalog, table.id, earlier)).files.at(0);
  EXPECT_EQ(then.path, "new");
  EXPECT_EQ(must(deleted_positions(catalog, then.id, earlier)).to_vector(), (Positions{0, 3}));
  EXPECT_EQ(must(deleted_positions(catalog, then.id)).to_vector(), Positions{2});
  EXPECT_EQ(must(read_snapshot(catalog, table.id)).live_rows(), 3U);
  EXPECT_EQ(deleted_positions(catalog, file, earlier).error().code, Errc::conflict);
}

TEST_F(History, AHeldFileIsInNoSnapshotUntilItIsReleased) {
  const CommitId held = commit([&](Transaction& transaction, CommitId) {
    must(put_load(transaction, {.id = 7, .table = table.id, .status = LoadStatus::held}));
    return add_held_file(transaction, 7, {.table = table.id, .rows = 3}).transform([](FileId) {});
  });
  EXPECT_TRUE(must(read_snapshot(catalog, table.id)).files.empty());
  EXPECT_EQ(must(held_files(catalog, 7)).size(), 1U);
  commit(
      [](Transaction& transaction, CommitId id) { return release_held_files(transaction, id, 7); });
  EXPECT_EQ(must(read_snapshot(catalog, table.id)).live_rows(), 3U);
  EXPECT_TRUE(must(read_snapshot(catalog, table.id, held)).files.empty());
}

TEST_F(History, ARemovedFileStaysWhileHistoryOrAReaderNeedsIt) {
  const std::string path = write(must(Pin::take(home, table.id)));
  const FileId file = add(path, 1);
  std::optional<Pin> reader(must(Pin::take(home, std::nullopt)));
  const CommitId removed = commit(
      [&](Transaction& transaction, CommitId id) { return remove_file(transaction, id, file); });
  EXPECT_TRUE(survives_collection(path));
  EXPECT_EQ(must(read_snapshot(catalog, table.id, removed - 1)).live_rows(), 1U);

  commit([&](Transaction& transaction, CommitId) {
    return advance_history_start(transaction, table.id, removed);
  });
  EXPECT_TRUE(survives_collection(path));
  reader.reset();
  EXPECT_FALSE(survives_collection(path));
  EXPECT_EQ(read_snapshot(catalog, table.id, removed - 1).error().code, Errc::refused);
}

TEST_F(History, ABusyTableGivesUpOldSnapshotsButNotUndo) {
  std::vector<std::string> paths;
  std::vector<CommitId> removals;
  for (int i = 0; i < 8; ++i) {
    paths.push_back(write(must(Pin::take(home, table.id))));
    const FileId file = add(paths.back(), 1);
    removals.push_back(commit(
        [&](Transaction& transaction, CommitId id) { return remove_file(transaction, id, file); }));
  }
  const ThinningLimits limits{.files_kept = 3, .step = 2};
  const auto thin = [&] { return must(thin_snapshots(home, table.id, limits)); };
  EXPECT_EQ(thin(), 0U);
  clock.advance(limits.age_min);
  {
    const Pin reader = must(Pin::take(home, table.id, removals[0] - 1));
    EXPECT_EQ(thin(), 0U);
  }
  commit([&](Transaction& transaction, CommitId) {
    return put_cursor(transaction, "slow", table.id, removals[2] - 1);
  });
  EXPECT_EQ(thin(), 2U);
  EXPECT_EQ(thin(), 0U);
  commit([&](Transaction& transaction, CommitId) { return end_cursors(transaction, table.id); });
  EXPECT_EQ(thin(), 2U);
  EXPECT_EQ(thin(), 0U);

  EXPECT_FALSE(exists(paths[3]));
  EXPECT_TRUE(exists(paths[4]));
  EXPECT_EQ(read_snapshot(catalog, table.id, removals[3] - 1).error().code, Errc::refused);
  EXPECT_EQ(must(read_snapshot(catalog, table.id, removals[4] - 1)).live_rows(), 1U);
  EXPECT_EQ(must(history_start(catalog, table.id)), 0);
}

TEST_F(History, AWriterWhosePinExpiredCannotCommit) {
  const Pin pin = must(Pin::take(home, table.id));
  const std::string path = write(pin);
  const std::string foreign = table_folder(table.id) + "/notes.txt";
  store(foreign);
  clock.advance(pin_lifetime - 1);
  EXPECT_TRUE(survives_collection(path));
  clock.advance(1);
  EXPECT_FALSE(survives_collection(path));
  EXPECT_TRUE(survives_collection(foreign));
  Transaction transaction = must(Transaction::begin(catalog));
  EXPECT_EQ(pin.confirm(transaction).error().code, Errc::conflict);
}

TEST_F(History, ADroppedTableIsCollectedOnceItsReaderHasGone) {
  const std::string path = write(must(Pin::take(home, table.id)));
  add(path, 1);
  std::optional<Pin> reader(must(Pin::take(home, std::nullopt)));
  commit(
      [&](Transaction& transaction, CommitId id) { return drop_table(transaction, id, table.id); });
  EXPECT_TRUE(survives_collection(path));
  reader.reset();
  must(collect_dropped_tables(home));
  EXPECT_FALSE(exists(path));
}

TEST(PositionSets, RefuseBytesThatAreCutShort) {
  PositionSet positions;
  positions.add_range(10, 200'000);
  const std::string bytes = positions.serialize();
  EXPECT_EQ(must(PositionSet::deserialize(bytes)), positions);
  EXPECT_FALSE(PositionSet::deserialize(bytes.substr(0, bytes.size() - 1)));
}

}  // namespace
}  // namespace headgate
