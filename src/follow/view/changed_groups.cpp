#include "follow/view/changed_groups.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <charconv>
#include <map>

#include "catalog/snapshot.h"
#include "catalog/standing.h"
#include "follow/view/cell_rows.h"
#include "follow/view/grouped_text.h"
#include "query/sql_text.h"
#include "query/supplied_rows.h"
#include "value/times.h"

namespace headgate {
namespace {

/// Past this, planning a list of values costs more than it saves.
constexpr std::size_t values_max = 20'000;
/// Each is a test on every row that is read.
constexpr std::size_t spans_max = 8;
/// A change to a quarter of a table is not worth following, unless it is this small.
constexpr std::uint64_t small_change_rows = 100'000;

struct Span {
  Micros first = 0;
  Micros last = 0;
};

/// What the changed groups have in one column.
struct Found {
  const ResultColumn* column = nullptr;
  /// Each value's JSON, and its text.
  std::map<std::string, std::string> values;

  [[nodiscard]] bool is_usable() const { return values.size() <= values_max; }

  [[nodiscard]] std::string condition() const {
    std::vector<std::string> literals;
    for (const auto& [json, text] : values) {
      if (json != "null") literals.push_back(sql_string(text));
    }
    const std::string name = sql_name(column->name);
    if (literals.empty()) return name + " IS NULL";
    return fmt::format("({} IN ({}){})", name, fmt::join(literals, ", "),
                       values.contains("null") ? fmt::format(" OR {} IS NULL", name) : "");
  }
};

std::optional<Micros> micros_in(const Cell& cell) {
  Micros micros = 0;
  const char* begin = cell.text.data();
  const bool is_read = std::from_chars(begin, begin + cell.text.size(), micros).ec == std::errc();
  if (cell.kind != Cell::Kind::number || !is_read) return {};
  return micros;
}

/// Joins those that overlap, and then the nearest, until there are few.
std::vector<Span> joined(std::vector<Span> spans) {
  std::ranges::sort(spans, {}, &Span::first);
  for (Micros gap = 0;; gap = (gap * 2) + micros_in_hour) {
    std::vector<Span> fewer;
    for (const Span& span : spans) {
      if (fewer.empty() || span.first - fewer.back().last > gap) fewer.push_back(span);
      fewer.back().last = std::max(fewer.back().last, span.last);
    }
    if (fewer.size() <= spans_max) return fewer;
    spans = std::move(fewer);
  }
}

class GroupFinder {
 public:
  GroupFinder(const Home& home, const View& view, GroupedText text, const std::stop_token& stop)
      : home_(home), view_(view), text_(std::move(text)), stop_(stop) {}

  void select_by(const ResultColumn& column, const GroupColumn& group, bool uses_periods) {
    if (uses_periods && !group.moment.empty() && (!period_ || group.width < period_->width)) {
      period_ = group;
      period_column_ = found_.size();
    }
    found_.push_back({.column = &column});
  }

  /// Adds the groups that the query has when `table` holds only `rows`, and the others are as of
  /// `commit`.
  Status look(const Table& table, const std::vector<FileRows>& rows, CommitId commit) {
    const auto session = HG_TRY(open_session(home_, view_, commit, stop_));
    show_only(home_, *session, table, rows);
    return for_each_row(*session, groups_sql(), [this](std::span<const Cell> row) {
      take(row);
      return Status();
    });
  }

  [[nodiscard]] Result<std::optional<ChangedGroups>> finish(const Contract& stored) const {
    ChangedGroups groups;
    if (found_.front().values.empty()) return groups;
    std::vector<std::string> conditions;
    for (const Found& found : found_) {
      if (!found.is_usable()) continue;
      std::vector<std::string> values;
      values.reserve(found.values.size());
      for (const auto& [json, text] : found.values) values.push_back(json);
      HG_TRY(groups.scope.add(stored, *found.column, values));
      conditions.push_back(found.condition());
    }
    if (conditions.empty()) return std::nullopt;
    groups.sql = fmt::format("SELECT * FROM ({}) WHERE {}", text_.over_rows(rows_condition()),
                             fmt::join(conditions, " AND "));
    if (groups.sql.contains('\0')) return std::nullopt;
    return groups;
  }

 private:
  [[nodiscard]] std::string groups_sql() const {
    std::vector<std::string> names;
    names.reserve(found_.size() + 1);
    for (const Found& found : found_) names.push_back(sql_name(found.column->name));
    std::string ends;
    if (period_) {
      ends = fmt::format(R"(, epoch_us(min({0})) AS " least", epoch_us(max({0})) AS " greatest")",
                         period_->moment);
      names.emplace_back(R"(" least", " greatest")");
    }
    return fmt::format("SELECT {} FROM ({})", fmt::join(names, ", "), text_.all_groups(ends));
  }

  void take(std::span<const Cell> row) {
    for (std::size_t index = 0; index < found_.size(); ++index) {
      if (!found_[index].is_usable()) continue;
      std::string json;
      append_json(json, row[index]);
      found_[index].values.try_emplace(std::move(json), row[index].text);
    }
    if (!period_) return;
    const auto least = micros_in(row[found_.size()]);
    const auto greatest = micros_in(row[found_.size() + 1]);
    if (!least || !greatest || *least - period_->width < seed_time ||
        *greatest + period_->width > refresh_time) {
      has_unbounded_period_ = true;
    } else {
      // Each row of a period lies within its width of every other.
      spans_.push_back({.first = *greatest - period_->width, .last = *least + period_->width});
    }
  }

  /// Holds for every row of the changed groups.
  [[nodiscard]] std::string rows_condition() const {
    if (!period_ || has_unbounded_period_ || !found_[period_column_].is_usable()) return "true";
    const auto between = [&](Micros first, Micros last) {
      return fmt::format("{} BETWEEN '{}' AND '{}'", period_->moment, format_instant(first),
                         format_instant(last));
    };
    const std::vector<Span> spans = joined(spans_);
    std::string envelope = between(spans.front().first, spans.back().last);
    if (spans.size() == 1) return envelope;
    std::vector<std::string> each;
    each.reserve(spans.size());
    for (const Span& span : spans) each.push_back(between(span.first, span.last));
    return fmt::format("{} AND ({})", envelope, fmt::join(each, " OR "));
  }

  const Home& home_;
  const View& view_;
  GroupedText text_;
  const std::stop_token& stop_;
  std::vector<Found> found_;
  /// The narrowest, and its place in `found_`.
  std::optional<GroupColumn> period_;
  std::size_t period_column_ = 0;
  std::vector<Span> spans_;
  bool has_unbounded_period_ = false;
};

Status look_at_changes(GroupFinder& finder, const ViewAnalysis& analysis, const Grouping& grouping,
                       const InputChanges& changes) {
  for (std::size_t index = 0; index < analysis.inputs.size(); ++index) {
    const Table& table = analysis.inputs[index];
    const auto& [added, removed, altered] = changes.tables[index];
    if (!added.empty()) HG_TRY(finder.look(table, added, changes.to));
    if (!removed.empty()) HG_TRY(finder.look(table, removed, changes.from));
    if (!grouping.optional_tables.contains(table.name.table)) continue;
    // A row that gains its first match leaves a group of nulls, and one that loses its last joins
    // one.
    if (!added.empty()) HG_TRY(finder.look(table, {}, changes.from));
    if (!removed.empty()) HG_TRY(finder.look(table, {}, changes.to));
  }
  return {};
}

}  // namespace

void show_only(const Home& home, Session& session, const Table& table,
               const std::vector<FileRows>& rows) {
  session.add_table({.name = table.name,
                     .columns = sql_columns(*table.contract),
                     .select = [&home, table, rows](Session& own) -> Result<std::string> {
                       return "SELECT * FROM " + own.from(rows_of_files(home, table, rows));
                     }});
}

Result<bool> is_large(const Home& home, const ViewAnalysis& analysis, const InputChanges& changes) {
  for (std::size_t index = 0; index < analysis.inputs.size(); ++index) {
    const Changes& change = changes.tables[index];
    const std::uint64_t rows = count_rows(change.added) + count_rows(change.removed);
    if (rows > small_change_rows &&
        rows > HG_TRY(read_snapshot(home.catalog(), analysis.inputs[index].id)).live_rows() / 4) {
      return true;
    }
  }
  return false;
}

Result<std::optional<ChangedGroups>> find_changed_groups(const Home& home, const View& view,
                                                         const ViewAnalysis& analysis,
                                                         const Contract& stored,
                                                         const InputChanges& changes,
                                                         const std::stop_token& stop) {
  const std::optional<Grouping>& grouping = analysis.traits.grouping;
  const std::optional<GroupedText> text =
      GroupedText::cut(analysis.tallied ? analysis.tallied->sql : view.sql);
  if (!grouping || !text || grouping->table_count != analysis.inputs.size()) return std::nullopt;
  std::vector<GroupColumn> columns = grouping->columns;
  std::erase_if(columns, [&](const GroupColumn& group) {
    return !GroupScope::can_select_by(stored, analysis.columns[group.index]);
  });
  if (columns.empty()) return std::nullopt;

  const auto find = [&](bool uses_periods) -> Result<std::optional<ChangedGroups>> {
    GroupFinder finder(home, view, *text, stop);
    for (const GroupColumn& group : columns) {
      finder.select_by(analysis.columns[group.index], group, uses_periods);
    }
    HG_TRY(look_at_changes(finder, analysis, *grouping, changes));
    return finder.finish(stored);
  };
  // What looked like a period may be text that is cast to a date, which the engine refuses at once.
  auto groups = find(true);
  return groups || groups.error().code != Errc::bad_input ? groups : find(false);
}

}  // namespace headgate
