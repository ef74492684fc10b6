#include "fault_story.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <set>

#include "catalog/deletes.h"
#include "catalog/snapshot.h"
#include "load/alter.h"
#include "load/drop.h"
#include "load/erase.h"
#include "load/held.h"
#include "load/load.h"
#include "load/rejects.h"
#include "load/replay.h"
#include "load/undo.h"
#include "load/verify.h"
#include "table/compaction.h"
#include "table/file_reader.h"

namespace headgate::faults {
namespace {

/// A home's first table.
constexpr TableId table_id = 1;

template <class T>
Status status_of(const Result<T>& result) {
  return result.transform([](const T&) {});
}

Result<std::string> read_visible_rows(const Home& home, const Table& table) {
  std::multiset<std::string> rows;
  for (const FileRecord& file : HG_TRY(read_snapshot(home.catalog(), table.id)).files) {
    if (file.kind != FileKind::data) continue;
    const PositionSet deleted = HG_TRY(deleted_positions(home.catalog(), file.id));
    HG_TRY(read_rows(home, table, file, {.except = &deleted}, [&](Batch& batch, auto) {
      for (std::size_t row = 0; row < batch.size(); ++row) {
        rows.insert(
            fmt::format("{}={}", batch.columns[0].integers[row], batch.columns[1].integers[row]));
      }
      return Status();
    }));
  }
  HG_TRY(list_rejects(home, table.id, std::nullopt, [&](const Reject& reject) {
    rows.insert(fmt::format("{}:{}", reject.file.substr(reject.file.rfind('/') + 1), reject.line));
    return Status();
  }));
  return fmt::to_string(fmt::join(rows, " "));
}

Result<std::string> read_ledger(Catalog& catalog) {
  std::multiset<std::string> entries;
  for (const LoadRecord& load : HG_TRY(list_loads(catalog))) {
    if (load.status == LoadStatus::failed || load.status == LoadStatus::duplicate) continue;
    entries.insert(fmt::format("{} {} {}/{}/{}/{}", load.file, name_of(load.status), load.read,
                               load.loaded, load.rejected, load.superseded));
  }
  return fmt::to_string(fmt::join(entries, "\n"));
}

Status load_expecting(const Home& home, const std::vector<std::string>& paths,
                      const LoadOptions& options, bool may_be_held) {
  Status landed;
  HG_TRY(load(home, table_id, HG_TRY(local_arrivals(home.files(), paths)), options,
              [&](const LoadOutcome& outcome) {
                const LoadStatus status = outcome.record.status;
                if (has_landed(status) || status == LoadStatus::duplicate) return;
                if (may_be_held && status == LoadStatus::held) return;
                landed = fail(Errc::io, outcome.record.message);
              }));
  return landed;
}

/// The last load of a file that was not a failure or a duplicate.
Result<LoadId> load_of(const Home& home, std::string_view name) {
  LoadId found = 0;
  for (const LoadRecord& load : HG_TRY(list_loads(home.catalog()))) {
    const bool counts = has_landed(load.status) || load.status == LoadStatus::held;
    if (counts && load.file.ends_with(name)) found = load.id;
  }
  return found;
}

}  // namespace

std::string State::text() const {
  return fmt::format("contract {}, rows [{}], ledger:\n{}", contract_version, rows, ledger);
}

Result<State> read_state(const std::string& folder, FileSystem& files, Clock& clock) {
  auto opened = Home::open(folder, files, clock);
  if (!opened && opened.error().code == Errc::not_found) return State();
  const Home home = HG_TRY(std::move(opened));
  std::vector<std::string> problems = HG_TRY(verify_catalog(home));
  const std::vector<Table> tables = HG_TRY(list_tables(home.catalog()));
  if (problems.empty() && !tables.empty()) {
    problems = HG_TRY(verify_table(home, table_id, 1)).problems;
  }
  if (!problems.empty()) return fail(Errc::corrupt, problems.front());
  if (tables.empty()) return State();
  return State{.contract_version = tables.front().contract_version,
               .rows = HG_TRY(read_visible_rows(home, tables.front())),
               .ledger = HG_TRY(read_ledger(home.catalog()))};
}

std::shared_ptr<const Contract> story_contract(int v_max) {
  return sandbox::must(Contract::parse(fmt::format(
      R"({{"type": "object", "primaryKey": ["id"], "orderBy": "v", "deleteFlag": "gone",
           "maxRejected": 1, "properties": {{"id": {{"type": "integer"}},
           "v": {{"type": "integer", "maximum": {}}}, "gone": {{"type": "boolean"}}}}}})",
      v_max)));
}

Status load_files(const Home& home, const std::vector<std::string>& paths) {
  return load_expecting(home, paths, {}, false);
}

Story::Story() {
  const auto input = [&](std::string_view name, std::string_view rows) {
    sandbox::write_file(inputs_ / name, fmt::format("id,v,gone\n{}", rows));
    return std::vector{inputs_ / name};
  };
  const auto a = input("a.csv", "1,1,\n2,1,\n3,1,\n4,50,\n3,2,\n");
  const auto b = input("b.csv", "1,2,\n2,2,true\n3,0,\n5,1,\n");
  const auto held = input("held.csv", "6,1,\n7,60,\nx,1,\n");
  const auto whole = input("whole.csv", "1,1,\n8,1,\n");
  const auto strict = story_contract(10);
  const auto relaxed = story_contract(100);
  using At = const Home&;

  steps_ = {
      {"create", [=](At home) { return status_of(table_for_load(home, {.table = "t"}, strict)); }},
      {"load", [=](At home) { return load_files(home, a); }, "1=1 2=1 3=2 a.csv:5"},
      {"upsert", [=](At home) { return load_files(home, b); }, "1=2 3=2 5=1 a.csv:5"},
      {"hold", [=](At home) { return load_expecting(home, held, {}, true); }, "1=2 3=2 5=1 a.csv:5",
       false},
      {"release",
       [](At home) -> Status {
         return status_of(release(home, HG_TRY(load_of(home, "held.csv")), {}));
       },
       "1=2 3=2 5=1 6=1 a.csv:5 held.csv:3 held.csv:4", false},
      {"alter", [=](At home) { return status_of(alter(home, table_id, relaxed, {})); },
       "1=2 3=2 5=1 6=1 a.csv:5 held.csv:3 held.csv:4"},
      {"replay", [](At home) { return status_of(replay(home, table_id, {})); },
       "1=2 3=2 4=50 5=1 6=1 7=60 held.csv:4", false},
      {"undo",
       [](At home) -> Status { return status_of(undo(home, HG_TRY(load_of(home, "b.csv")), 1)); },
       "1=1 2=1 3=2 4=50 6=1 7=60 held.csv:4", false},
      {"compact", [](At home) { return status_of(compact(home, table_id, {.thorough = true})); },
       "1=1 2=1 3=2 4=50 6=1 7=60 held.csv:4"},
      {"erase",
       [](At home) { return status_of(erase(home, table_id, std::vector<std::string>{"3"}, 1)); },
       "1=1 2=1 4=50 6=1 7=60 held.csv:4"},
      {"replace", [=](At home) { return load_expecting(home, whole, {.replace = true}, false); },
       "1=1 8=1 held.csv:4", false},
      {"collect", [](At home) { return status_of(compact(home, table_id, {.thorough = true})); },
       "1=1 8=1 held.csv:4", true, 10},
      {"drop", [](At home) { return status_of(drop(home, table_id)); }, "", false, 10},
  };
}

Status Story::run(const Step& step, const std::string& folder, FileSystem& files) {
  sandbox::FakeClock clock;
  clock.advance(step.day * micros_in_day);
  return step.run(HG_TRY(Home::open_or_create(folder, files, clock)));
}

}  // namespace headgate::faults
