#include <gtest/gtest.h>

#include <fstream>
#include <functional>
#include <utility>
#include <vector>

#include "catalog/snapshot.h"
#include "load/alter.h"
#include "load/erase.h"
#include "load/load.h"
#include "load/replay.h"
#include "load/undo.h"
#include "load/verify.h"
#include "support/sandbox.h"
#include "table/compaction.h"

// What the command line cannot show: sources, the clock, and things that happen during a read.

namespace headgate {
namespace {

using sandbox::must;

std::shared_ptr<const Contract> contract_with(const std::string& root, const std::string& id = "") {
  return must(Contract::parse(R"({"type": "object", )" + root + R"("properties": {"id": {)" + id +
                              R"("type": "integer"}}})"));
}

constexpr const char* keyed = R"("primaryKey": ["id"],)";

class Road : public testing::Test {
 public:
  void create(const std::string& root = "") {
    table = must(create_table(home, {.table = "t"}, contract_with(root))).id;
  }

  Arrival file(const std::string& name, std::string_view bytes,
               const std::string& source = "") const {
    const std::string path = folder / name;
    sandbox::write_file(path, bytes);
    Arrival arrival = must(local_arrivals(local_file_system(), {&path, 1})).front();
    arrival.source = source;
    return arrival;
  }

  LoadRecord send(const Arrival& arrival, const LoadOptions& options = {}) const {
    LoadRecord record;
    must(load(other_home, table, {&arrival, 1}, options,
              [&](const LoadOutcome& outcome) { record = outcome.record; }));
    return record;
  }

  /// Runs `action` once, after the load has taken its verdict and begun to read.
  LoadRecord send_during(const Arrival& arrival, std::function<void()> action) const {
    LoadRecord record;
    const auto once = [&](std::size_t) {
      if (action) std::exchange(action, nullptr)();
    };
    must(load(home, table, {&arrival, 1}, {.on_progress = once},
              [&](const LoadOutcome& outcome) { record = outcome.record; }));
    EXPECT_FALSE(action);
    return record;
  }

  [[nodiscard]] std::uint64_t rows() const {
    return must(read_snapshot(home.catalog(), table)).live_rows();
  }

  /// Compacts, and returns how many records of a kind are left, live or not.
  [[nodiscard]] std::uint64_t stored_after_compaction(FileKind kind) const {
    must(compact(home, table, {.thorough = true}));
    EXPECT_EQ(must(verify_table(home, table, 1)).problems, std::vector<std::string>());
    std::uint64_t count = 0;
    for (const FileRecord& stored : must(read_snapshot(home.catalog(), table)).files) {
      if (stored.kind == kind) count += stored.rows;
    }
    return count;
  }

  sandbox::TempFolder folder;
  sandbox::FakeClock clock;
  Home home = must(Home::open_or_create(folder / "home", local_file_system(), clock));
  /// The same home, as a second process sees it.
  Home other_home = must(Home::open(folder / "home", local_file_system(), clock));
  TableId table = 0;
};

TEST(Stamp, IsARealTimeInTheFilesOwnName) {
  EXPECT_EQ(stamp_in_name("in/a_19700101T000001Z.csv.gz"), micros_in_second);
  EXPECT_EQ(stamp_in_name("a_19700101T000001Z_19700101T000002Z_part1.csv"), 2 * micros_in_second);
  for (const char* name : {"a_20240230T000000Z.csv", "a_20240101T240000Z.csv", "a_20240101.csv",
                           "in_20240101T000000Z/a.csv", "20240101T000000Z.csv", "_", ""}) {
    EXPECT_EQ(stamp_in_name(name), std::nullopt) << name;
  }
}

TEST_F(Road, ASourceDoesNotTakeAnUndoneFileAgain) {
  create();
  const Arrival arrival = file("a.csv", "id\n1\n", "folder");
  must(undo(home, send(arrival).id, 1));
  EXPECT_EQ(send(arrival).status, LoadStatus::ignored);
  EXPECT_EQ(send(file("a.csv", "id\n2\n", "folder")).status, LoadStatus::loaded);
  EXPECT_EQ(send(file("a.csv", "id\n2\n", "another")).status, LoadStatus::loaded);
}

TEST_F(Road, ThePreviousBytesUnderANewNameAreALikelyResend) {
  create();
  const LoadOptions options{.holds_resends = true};
  EXPECT_EQ(send(file("a.csv", "id\n1\n", "folder"), options).status, LoadStatus::loaded);
  EXPECT_EQ(send(file("b.csv", "id\n1\n", "folder"), options).status, LoadStatus::held);
  EXPECT_EQ(send(file("c.csv", "id\n2\n", "folder"), options).status, LoadStatus::loaded);
  EXPECT_EQ(send(file("d.csv", "id\n1\n", "folder"), options).status, LoadStatus::loaded);
}

TEST_F(Road, ArrivalTimeNeverRunsBackwards) {
  create(keyed);
  send(file("a.csv", "id\n1\n"));
  clock.advance(-3 * micros_in_day);
  const LoadRecord second = send(file("b.csv", "id\n1\n"));
  EXPECT_EQ(second.status, LoadStatus::loaded);
  EXPECT_EQ(second.loaded, 1U);
}

TEST_F(Road, ATimeIsHeldOnlyPastADayAhead) {
  create();
  Arrival arrival = file("a.csv", "id\n1\n");
  arrival.time = clock.now() + micros_in_day + 1;
  EXPECT_EQ(send(arrival).status, LoadStatus::held);
  arrival.time = clock.now() + micros_in_day;
  EXPECT_EQ(send(arrival).status, LoadStatus::loaded);
}

TEST_F(Road, UndoReachesBackSevenDays) {
  create();
  const LoadId first = send(file("a.csv", "id\n1\n")).id;
  clock.advance(1);
  const LoadId second = send(file("b.csv", "id\n2\n")).id;
  clock.advance((7 * micros_in_day) - 1);
  must(compact(home, table, {.thorough = true}));
  const auto refused = undo(home, first, 1);
  ASSERT_FALSE(refused);
  EXPECT_TRUE(refused.error().message.contains("7 days"));
  must(undo(home, second, 1));
  EXPECT_EQ(rows(), 1U);
}

TEST_F(Road, TheContractSaysHowFarBackUndoReaches) {
  create(std::string(keyed) + R"("historyDays": 30,)");
  const LoadId first = send(file("a.csv", "id\n1\n")).id;
  clock.advance(1);
  const LoadId second = send(file("b.csv", "id\n1\n")).id;
  clock.advance((30 * micros_in_day) - 1);
  EXPECT_EQ(stored_after_compaction(FileKind::data), 2U);
  EXPECT_TRUE(undo(home, first, 1).error().message.contains("30 days"));
  must(undo(home, second, 1));
  EXPECT_EQ(rows(), 1U);
}

TEST_F(Road, AClosedRejectIsKeptForAsLongAsItsReplayCanBeUndone) {
  create();
  must(alter(home, table, contract_with("", R"("minimum": 2,)"), {}));
  send(file("a.csv", "id\n1\n2\nx\n"));
  clock.advance(6 * micros_in_day);
  must(alter(home, table, contract_with(""), {}));
  must(replay(home, table, {}));
  clock.advance(6 * micros_in_day);
  EXPECT_EQ(stored_after_compaction(FileKind::rejects), 2U);
  clock.advance(2 * micros_in_day);
  EXPECT_EQ(stored_after_compaction(FileKind::rejects), 1U);
  EXPECT_EQ(must(replay(home, table, {})).record.rejected, 1U);
  EXPECT_EQ(rows(), 2U);
}

TEST_F(Road, AReplacedFilesRowsAreKeptForAsLongAsItsSuccessorCanBeUndone) {
  create(R"("onChangedFile": "replace",)");
  send(file("a.csv", "id\n1\n2\n3\n4\n"));
  clock.advance(6 * micros_in_day);
  const LoadId mistake = send(file("a.csv", "id\n5\n")).id;
  clock.advance(6 * micros_in_day);
  EXPECT_EQ(stored_after_compaction(FileKind::data), 5U);
  must(undo(home, mistake, 1));
  EXPECT_EQ(rows(), 4U);
  send(file("a.csv", "id\n6\n7\n"));
  clock.advance(8 * micros_in_day);
  EXPECT_EQ(stored_after_compaction(FileKind::data), 2U);
  EXPECT_EQ(rows(), 2U);
}

TEST_F(Road, AFileThatChangesWhileItIsReadFails) {
  create();
  const Arrival arrival = file("a.csv", "id\n12");
  const auto append = [&] { std::ofstream(arrival.path, std::ios::app) << "50\n"; };
  EXPECT_EQ(send_during(arrival, append).status, LoadStatus::failed);
  EXPECT_EQ(rows(), 0U);
  EXPECT_EQ(send(arrival).status, LoadStatus::loaded);
}

TEST_F(Road, AFileThatLandsMeanwhileIsADuplicate) {
  create();
  const Arrival arrival = file("a.csv", "id\n1\n");
  EXPECT_EQ(send_during(arrival, [&] { send(arrival); }).status, LoadStatus::duplicate);
  EXPECT_EQ(rows(), 1U);
}

TEST_F(Road, AContractThatChangesMeanwhileIsTheOneThatCounts) {
  create();
  const auto tighten = [&] {
    must(alter(other_home, table, contract_with("", R"("minimum": 2,)"), {}));
  };
  EXPECT_EQ(send_during(file("a.csv", "id\n1\n2\n"), tighten).rejected, 1U);
  EXPECT_EQ(rows(), 1U);
}

TEST_F(Road, AKeyThatIsErasedMeanwhileDoesNotLand) {
  create(keyed);
  const auto erase_one = [&] { must(erase(other_home, table, std::vector<std::string>{"1"}, 1)); };
  EXPECT_EQ(send_during(file("a.csv", "id\n1\n2\n"), erase_one).superseded, 1U);
  EXPECT_EQ(rows(), 1U);
}

}  // namespace
}  // namespace headgate
