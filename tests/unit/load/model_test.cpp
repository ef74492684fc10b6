#include "load/model.h"

#include <fmt/format.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <array>
#include <map>
#include <random>

#include "base/secrets.h"
#include "catalog/deletes.h"
#include "catalog/snapshot.h"
#include "load/alter.h"
#include "load/held.h"
#include "load/load.h"
#include "load/rejects.h"
#include "load/replay.h"
#include "load/undo.h"
#include "load/verify.h"
#include "support/sandbox.h"
#include "support/test_home.h"
#include "table/compaction.h"
#include "table/file_reader.h"

namespace headgate {
namespace {

constexpr Micros seven_days = 7 * micros_in_day;

using sandbox::must;

constexpr int steps_per_story = 60;
constexpr std::size_t amount_column = 2;
constexpr std::size_t serial_column = 4;
constexpr std::size_t note_column = 5;

/// Does random things to a real table and to the model, and compares them after each.
class Story {
 public:
  explicit Story(unsigned seed)
      : random_(seed),
        home_(must(
            Home::open_or_create(sandbox::home_at(folder_ / "home"), local_file_system(), clock_))),
        model_{.has_key = seed % 3 != 0, .has_order_by = seed % 3 == 2},
        on_changed_file_(std::array{"", "append", "replace"}.at(seed / 3 % 3)),
        // Once history has gone, so have the beaten rows that replacing their winner would restore.
        lets_history_expire_(seed % 2 == 0 && !(model_.has_key && on_changed_file_ == "replace")),
        table_(must(create_table(home_, {.table = "t"}, contract(limit_, false))).id) {}

  void step() {
    clock_.advance(pick(3) * micros_in_second);
    const int choice = pick(20);
    if (choice < 9) {
      send(false);
    } else if (choice < 10) {
      send(true);
    } else if (choice < 13) {
      undo_any();
    } else if (choice < 15) {
      replay_all();
    } else if (choice < 18) {
      alter_rules();
    } else {
      if (lets_history_expire_) clock_.advance(pick(9) * micros_in_day);
      must(compact(home_, table_, {.thorough = true, .workers = workers()}));
    }
    EXPECT_TRUE(stored_rows() == model_.rows()) << "choice " << choice;
    EXPECT_EQ(open_rejects(), model_.open_rejects()) << "choice " << choice;
    EXPECT_EQ(must(verify_table(home_, table_, 1)).problems, std::vector<std::string>());
  }

 private:
  int pick(int count) { return static_cast<int>(random_() % static_cast<unsigned>(count)); }
  std::size_t workers() { return 1 + (random_() % 4); }

  [[nodiscard]] std::shared_ptr<const Contract> contract(int limit, bool has_note) const {
    std::string root;
    if (model_.has_key) root += R"("primaryKey": ["id"], "deleteFlag": "gone",)";
    if (model_.has_order_by) root += R"("orderBy": "version",)";
    if (!on_changed_file_.empty())
      root += fmt::format(R"("onChangedFile": "{}",)", on_changed_file_);
    return must(Contract::parse(fmt::format(
        R"({{"type": "object", {} "properties": {{"id": {{"type": "integer"}},
            "version": {{"type": "integer"}}, "amount": {{"type": "integer", "maximum": {}}},
            "gone": {{"type": "boolean"}}, "serial": {{"type": "integer"}} {}}}}})",
        root, limit, has_note ? R"(, "note": {"type": "integer"})" : "")));
  }

  /// A new version of a file, or the last one again.
  model::Load make_file(const std::string& name, bool only_good_rows) {
    model::Load& file = sent_[name];
    if (!file.bytes.empty() && pick(3) == 0) return file;
    const bool is_csv = name.ends_with(".csv");
    file = {.path = folder_ / name,
            .bytes = is_csv ? "id,version,amount,gone,serial,note\n" : "\n"};
    for (int left = pick(7); left > 0; --left) {
      model::Record record{.key = pick(8), .version = pick(4), .serial = ++serials_};
      record.is_delete = model_.has_key && pick(5) == 0;
      if (!record.is_delete) record.amount = pick(only_good_rows ? limit_ : 100);
      file.records.push_back(record);
      file.bytes += fmt::format(
          fmt::runtime(is_csv ? "{0},{1},{2},{3},{4},{4}\n"
                              : R"({{"id":{0},"version":{1},"amount":{2},"gone":{3},"serial":{4},)"
                                "\"note\":{4}}}\n"),
          record.key, record.version, record.amount, record.is_delete, record.serial);
    }
    return file;
  }

  void send(bool is_replace) {
    std::array<std::string, 5> names{"a.csv", "b.csv", "c.csv", "d.json", "e.json"};
    std::ranges::shuffle(names, random_);
    std::vector<model::Load> files;
    std::vector<std::string> paths;
    for (const std::string& name : std::span(names).first(1 + (random_() % 3))) {
      files.push_back(make_file(name, is_replace));
      for (model::Record& record : files.back().records)
        record.was_rejected = record.amount > limit_;
      paths.push_back(files.back().path);
      sandbox::write_file(paths.back(), files.back().bytes);
    }
    auto arrivals = must(local_arrivals(local_file_system(), paths));
    for (Arrival& arrival : arrivals) {
      const bool may_be_late = !is_replace || !lets_history_expire_;
      if (may_be_late && pick(3) == 0) arrival.time = clock_.now() - (pick(20) * micros_in_second);
    }
    const LoadOptions options{.replace = is_replace, .force = pick(8) == 0, .workers = workers()};
    std::vector<LoadRecord> results;
    must(load(home_, table_, arrivals, options,
              [&](const LoadOutcome& outcome) { results.push_back(outcome.record); }));
    ASSERT_EQ(results.size(), files.size());

    for (std::size_t i = 0; i < files.size(); ++i) {
      files[i].id = results[i].id;
      files[i].time = arrivals[i].time.value_or(results[i].arrived);
      files[i].landed_at = clock_.now();
    }
    if (is_replace) expect_replace(files, results);
    for (std::size_t i = 0; i < files.size(); ++i) {
      if (!is_replace) expect_load(files[i], options.force, results[i]);
      if (must(get_load(home_.catalog(), results[i].id)).status == LoadStatus::held) {
        must(discard(home_, results[i].id));
      }
    }
  }

  [[nodiscard]] bool breaks_contract(const model::Table& table) const {
    return std::ranges::any_of(table.rows(), [&](const auto& row) { return row.amount > limit_; });
  }

  void expect_load(model::Load file, bool is_forced, const LoadRecord& result) {
    const model::Load* previous = model_.last_landed(file.path);
    const bool is_same = previous != nullptr && previous->bytes == file.bytes;
    if (is_same && !is_forced) {
      EXPECT_EQ(result.status, LoadStatus::duplicate);
      return;
    }
    if (previous != nullptr && !is_same && !model_.has_key && on_changed_file_.empty()) {
      EXPECT_EQ(result.status, LoadStatus::held);
      return;
    }
    file.replaces_file = previous != nullptr && on_changed_file_ == "replace";
    model_.loads.push_back(file);
    if (breaks_contract(model_)) {
      model_.loads.pop_back();
      EXPECT_EQ(result.status, LoadStatus::failed);
      return;
    }
    const auto rejected = std::ranges::count(file.records, true, &model::Record::was_rejected);
    const LoadStatus landed = rejected == 0 ? LoadStatus::loaded : LoadStatus::partial;
    EXPECT_EQ(result.status, file.has_landed() ? landed : LoadStatus::failed) << result.message;
    EXPECT_EQ(result.read, file.records.size());
    EXPECT_EQ(result.rejected, static_cast<std::uint64_t>(rejected));
    EXPECT_EQ(result.loaded, model_.winners_landed_by(file.id)) << result.message;
  }

  void expect_replace(std::vector<model::Load> files, const std::vector<LoadRecord>& results) {
    Floor floor{.time = files[0].time, .load = files[0].id};
    bool has_rows = false;
    bool has_rejects = false;
    for (const model::Load& file : files) {
      floor = std::min(floor, {.time = file.time, .load = file.id});
      has_rows |= !file.records.empty();
      has_rejects |= std::ranges::any_of(file.records, &model::Record::was_rejected);
    }
    model::Table after = model_;
    for (model::Load& file : files) {
      file.floor = floor;
      after.loads.push_back(file);
    }
    LoadStatus status = breaks_contract(after) ? LoadStatus::failed : LoadStatus::loaded;
    if (!has_rows || has_rejects) status = LoadStatus::held;
    for (const LoadRecord& result : results) EXPECT_EQ(result.status, status);
    if (status == LoadStatus::loaded) model_ = after;
  }

  void undo_any() {
    if (model_.loads.empty()) return;
    const std::size_t back = random_() % std::min<std::size_t>(model_.loads.size(), 10);
    const model::Load target = model_.loads[model_.loads.size() - 1 - back];
    model::Table after = model_;
    after.undo(target.id);
    const std::set<model::Row> before = model_.rows();
    std::vector<model::Row> restored;
    std::ranges::set_difference(after.rows(), before, std::back_inserter(restored));
    const bool is_possible = !target.is_undone && target.landed_at > clock_.now() - seven_days &&
                             !breaks_contract(after);

    const Result<UndoReport> report = undo(home_, target.id, workers());
    ASSERT_EQ(report.has_value(), is_possible) << (report ? "" : report.error().message);
    if (!report) {
      EXPECT_EQ(report.error().code, Errc::refused);
      return;
    }
    EXPECT_EQ(report->rows_restored, restored.size());
    EXPECT_EQ(before.size() + restored.size() - report->rows_removed, after.rows().size());
    model_ = after;
  }

  void replay_all() {
    const std::set<model::Place> open = model_.open_rejects();
    const LoadRecord result = must(replay(home_, table_, {.workers = workers()})).record;
    for (const auto& [id, ordinal] : open) {
      auto& records = std::ranges::find(model_.loads, id, &model::Load::id)->records;
      model::Record& record = records[static_cast<std::size_t>(ordinal - 1)];
      if (record.amount <= limit_) record.replay = result.id;
    }
    model_.loads.push_back({.id = result.id, .landed_at = clock_.now()});
    EXPECT_EQ(result.read, open.size());
    EXPECT_EQ(result.rejected, model_.open_rejects().size());
    EXPECT_EQ(result.loaded, model_.winners_landed_by(result.id));
  }

  void alter_rules() {
    const int limit = 30 + (20 * pick(4));
    const bool has_note = has_note_ || pick(4) == 0;
    const auto breaking = std::ranges::count_if(
        model_.rows(), [&](const model::Row& row) { return row.amount > limit; });
    const AlterReport report =
        must(alter(home_, table_, contract(limit, has_note), {.workers = workers()}));
    EXPECT_EQ(report.rows_breaking, static_cast<std::uint64_t>(breaking));
    EXPECT_EQ(report.refusals.empty(), breaking == 0);
    if (breaking > 0) return;
    limit_ = limit;
    has_note_ = has_note;
  }

  [[nodiscard]] std::set<model::Row> stored_rows() const {
    const Table table = must(get_table(home_.catalog(), table_));
    std::set<model::Row> stored;
    const auto add = [&](Batch& rows, auto) {
      for (std::size_t row = 0; row < rows.size(); ++row) {
        const std::int64_t serial = rows.columns[serial_column].integers[row];
        const model::Row found{
            .load = column_of(rows, Lineage::load).integers[row],
            .ordinal = static_cast<int>(column_of(rows, Lineage::ordinal).integers[row]),
            .replay = column_of(rows, Lineage::replay).integers[row],
            .serial = static_cast<int>(serial),
            .amount = static_cast<int>(rows.columns[amount_column].integers[row])};
        EXPECT_TRUE(stored.insert(found).second);
        EXPECT_EQ(column_of(rows, Lineage::extra).texts[row].empty(), has_note_);
        EXPECT_EQ(has_note_ ? rows.columns[note_column].integers[row] : serial, serial);
      }
      return Status();
    };
    for (const FileRecord& file : must(read_snapshot(home_.catalog(), table_)).files) {
      if (file.kind != FileKind::data) continue;
      const PositionSet deleted = must(deleted_positions(home_.catalog(), file.id));
      must(read_rows(home_, table, file, {.except = &deleted}, add));
    }
    return stored;
  }

  [[nodiscard]] std::set<model::Place> open_rejects() const {
    std::set<model::Place> open;
    must(list_rejects(home_, table_, std::nullopt, [&](const Reject& reject) {
      EXPECT_TRUE(open.emplace(reject.load, static_cast<int>(reject.ordinal)).second);
      return Status();
    }));
    return open;
  }

  std::mt19937 random_;
  sandbox::TempFolder folder_;
  sandbox::FakeClock clock_;
  Home home_;
  model::Table model_;
  std::string on_changed_file_;
  bool lets_history_expire_;
  int limit_ = 50;
  bool has_note_ = false;
  TableId table_;
  int serials_ = 0;
  std::map<std::string, model::Load> sent_;
};

/// Eighteen seeds give every kind of table. A shared home is slow, and gets only two.
TEST(Model, AgreesOnRandomStories) {
  const std::string effort = environment_value("HEADGATE_LONG_TESTS");
  const bool is_shared = !environment_value("HEADGATE_TEST_SHARED_HOME").empty();
  const auto seeds = (is_shared ? 2 : 36) * (effort.empty() ? 1 : std::stoul(effort));
  for (unsigned seed = 0; seed < seeds && !HasFailure(); ++seed) {
    Story story(seed);
    for (int step = 0; step < steps_per_story && !HasFailure(); ++step) {
      SCOPED_TRACE(fmt::format("seed {}, step {}", seed, step));
      story.step();
    }
  }
}

}  // namespace
}  // namespace headgate
