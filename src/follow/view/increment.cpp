#include "follow/view/increment.h"

#include <absl/strings/str_split.h>

#include <algorithm>
#include <unordered_map>

#include "contract/compatibility.h"
#include "decode/reread.h"
#include "follow/row_bytes.h"
#include "follow/view/group_change.h"

namespace headgate {
namespace {

/// Of the changed groups as JSON. They are all held in memory.
constexpr std::size_t result_bytes_max = 16 << 20;

/// It fails with Errc::bad_input where the groups must be read again.
class Increment {
 public:
  Increment(const Home& home, const ViewAnalysis& analysis, Revision& revision)
      : home_(home),
        analysis_(analysis),
        query_(*analysis.tallied),
        revision_(revision),
        table_(revision.table()),
        gained_(*table_.contract),
        lost_(*table_.contract),
        stored_(*table_.contract) {}

  Result<Tallies> apply(Session& session, const Table& input, const Changes& changes) {
    HG_TRY(summarize(session, input, changes.added, gained_, &GroupChange::gained));
    HG_TRY(summarize(session, input, changes.removed, lost_, &GroupChange::lost));
    if (groups_.empty()) return Tallies();
    HG_TRY(read_stored());

    Decoded next(*table_.contract);
    Tallies tallies;
    for (auto& [change, name] : groups_) {
      if (!name.empty() && !change.stored.values.empty()) {
        change.stored.tallies = HG_TRY(Tallies::find(home_.catalog(), table_.name, name));
      }
      auto row = change.result(analysis_.traits.grouping->folding->columns, query_.scales);
      if (!row) return not_enough();
      if (!row->values.empty()) row->append_to(next.rows);
      if (!name.empty()) tallies.groups.push_back({name, std::move(row->tallies)});
    }
    HG_TRY(revision_.take(next));
    return tallies;
  }

 private:
  struct Group {
    GroupChange change;
    /// That of its tallies; empty if the view has no average.
    std::string name;
  };

  static std::unexpected<Error> not_enough() {
    return fail(Errc::bad_input, "the changed rows do not settle their groups.");
  }

  [[nodiscard]] std::string key_of(const Batch& rows, std::size_t row) const {
    std::string key;
    for (const std::size_t column : query_.group_columns) {
      append_value_bytes(key, rows.columns[column], row);
    }
    return key;
  }

  /// Runs the query over only `rows`, and makes each row of it one `side` of its group.
  Status summarize(Session& session, const Table& input, const std::vector<FileRows>& rows,
                   Decoded& result, GroupRow GroupChange::* side) {
    if (rows.empty()) return {};
    show_only(home_, session, input, rows);
    std::string lines;
    const auto writer = json_lines_writer([&](std::string_view more) -> Status {
      lines += more;
      return lines.size() > result_bytes_max ? not_enough() : Status();
    });
    Tallies tallies;
    HG_TRY(tallies.run(session, query_, query_.sql, *writer));
    const std::vector<std::string_view> records = absl::StrSplit(lines, '\n', absl::SkipEmpty());
    HG_TRY(reread(*table_.contract, {}, records, result));
    if (result.rejects.size() > 0 || tallies.drops_others) return not_enough();

    for (std::size_t row = 0; row < result.rows.size(); ++row) {
      const auto [place, is_new] = places_.try_emplace(key_of(result.rows, row), groups_.size());
      Group& group = is_new ? groups_.emplace_back() : groups_[place->second];
      GroupRow& own = group.change.*side;
      // Two groups may look alike once they are stored.
      if (!own.values.empty()) return not_enough();
      own = GroupRow::of(result.rows, row, analysis_.columns.size());
      if (tallies.groups.empty()) continue;
      group.name = std::move(tallies.groups[row].name);
      own.tallies = std::move(tallies.groups[row].tallies);
    }
    return {};
  }

  /// The scope may have more groups than have changed. Those stay as they are.
  Status read_stored() {
    GroupScope scope;
    for (const std::size_t column : query_.group_columns) {
      HG_TRY(scope.add(*table_.contract, analysis_.columns[column],
                       {&gained_.rows.columns[column], &lost_.rows.columns[column]}));
    }
    HG_TRY(revision_.read_stored(&scope));
    const auto files = revision_.stored_rows();
    if (!files) return not_enough();

    Decoded unchanged(*table_.contract);
    const auto sort_out = [&](Batch& rows, std::span<const Position>) {
      std::vector<std::uint32_t> touched;
      std::vector<std::uint32_t> others;
      for (std::uint32_t row = 0; row < rows.size(); ++row) {
        (places_.contains(key_of(rows, row)) ? touched : others).push_back(row);
      }
      stored_.rows.append_copy(rows, touched);
      unchanged.clear();
      unchanged.rows.append_copy(rows, others);
      return revision_.take(unchanged);
    };
    HG_TRY(read_changed_rows(home_, table_, *files, std::nullopt, sort_out));
    for (std::size_t row = 0; row < stored_.rows.size(); ++row) {
      GroupRow& own = groups_[places_.at(key_of(stored_.rows, row))].change.stored;
      if (!own.values.empty()) return not_enough();
      own = GroupRow::of(stored_.rows, row, analysis_.columns.size());
    }
    return {};
  }

  const Home& home_;
  const ViewAnalysis& analysis_;
  const TalliedQuery& query_;
  Revision& revision_;
  const Table& table_;
  /// These hold the groups' texts.
  Decoded gained_;
  Decoded lost_;
  Decoded stored_;
  std::vector<Group> groups_;
  std::unordered_map<std::string, std::size_t> places_;
};

}  // namespace

std::optional<std::size_t> find_increment(const View& view, const ViewAnalysis& analysis,
                                          const Contract& stored, const InputChanges& changes) {
  if (!analysis.tallied) return {};
  // Another contract might store other values than the query gave.
  const auto own = contract_for(analysis.columns, view.key);
  if (!own || !is_same_contract(**own, stored)) return {};
  std::optional<std::size_t> changed;
  for (std::size_t index = 0; index < analysis.inputs.size(); ++index) {
    if (changes.tables[index].empty()) continue;
    const std::string& name = analysis.inputs[index].name.table;
    if (changed || analysis.traits.grouping->optional_tables.contains(name)) return {};
    changed = index;
  }
  return changed;
}

Result<std::optional<Tallies>> apply_increment(const Home& home, Session& session,
                                               const ViewAnalysis& analysis, const Table& input,
                                               const Changes& changes, Revision& revision) {
  Result<Tallies> tallies = Increment(home, analysis, revision).apply(session, input, changes);
  if (!tallies && tallies.error().code == Errc::bad_input) return std::nullopt;
  return HG_TRY(std::move(tallies));
}

}  // namespace headgate
