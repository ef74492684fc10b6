#include "load/reject_tally.h"

#include <algorithm>

#include "contract/row_layout.h"

namespace headgate {
namespace {

constexpr std::size_t examples_max = 5;
/// A producer can invent field names without end. Past this, they share a group with no column.
constexpr std::size_t groups_max = 10'000;

using Place = std::pair<LoadId, std::int64_t>;

Place place_of(const Reject& reject) {
  return {reject.load, reject.ordinal};
}

bool is_example(const RejectGroup& group, Place place) {
  return group.examples.size() < examples_max || place < place_of(group.examples.back());
}

void offer_example(RejectGroup& group, const Reject& reject) {
  if (!is_example(group, place_of(reject))) return;
  const auto at = std::ranges::upper_bound(group.examples, place_of(reject), {}, place_of);
  group.examples.insert(at, reject)->record = {};
  if (group.examples.size() > examples_max) group.examples.pop_back();
}

}  // namespace

Reject reject_at(const Batch& rejects, std::size_t row) {
  return {.load = column_of(rejects, Lineage::load).integers[row],
          .line = column_of(rejects, Lineage::line).integers[row],
          .ordinal = column_of(rejects, Lineage::ordinal).integers[row],
          .column = std::string(column_of(rejects, RejectColumn::column).texts[row]),
          .rule = std::string(column_of(rejects, RejectColumn::rule).texts[row]),
          .message = std::string(column_of(rejects, RejectColumn::message).texts[row])};
}

RejectGroup& RejectTally::group_for(std::string_view column, std::string_view rule) {
  std::pair<std::string, std::string> key(column, rule);
  if (groups_.size() >= groups_max && !groups_.contains(key)) key.first.clear();
  const auto [entry, is_new] = groups_.try_emplace(key);
  if (is_new) entry->second = {.column = key.first, .rule = key.second};
  return entry->second;
}

void RejectTally::add(const Batch& rejects) {
  const auto& columns = column_of(rejects, RejectColumn::column).texts;
  const auto& rules = column_of(rejects, RejectColumn::rule).texts;
  const auto& loads = column_of(rejects, Lineage::load).integers;
  const auto& ordinals = column_of(rejects, Lineage::ordinal).integers;
  RejectGroup* group = nullptr;
  for (std::size_t row = 0; row < rejects.size(); ++row) {
    if (group == nullptr || group->column != columns[row] || group->rule != rules[row]) {
      group = &group_for(columns[row], rules[row]);
    }
    ++group->count;
    if (is_example(*group, {loads[row], ordinals[row]})) {
      offer_example(*group, reject_at(rejects, row));
    }
  }
}

void RejectTally::add(const Reject& reject) {
  RejectGroup& group = group_for(reject.column, reject.rule);
  ++group.count;
  offer_example(group, reject);
}

void RejectTally::add(const RejectTally& other) {
  for (const auto& [key, theirs] : other.groups_) {
    RejectGroup& group = group_for(theirs.column, theirs.rule);
    group.count += theirs.count;
    for (const Reject& example : theirs.examples) offer_example(group, example);
  }
}

std::uint64_t RejectTally::count() const {
  std::uint64_t count = 0;
  for (const auto& [key, group] : groups_) count += group.count;
  return count;
}

std::vector<RejectGroup> RejectTally::groups() const {
  std::vector<RejectGroup> groups;
  groups.reserve(groups_.size());
  for (const auto& [key, group] : groups_) groups.push_back(group);
  std::ranges::stable_sort(groups, std::greater{}, &RejectGroup::count);
  return groups;
}

std::vector<Reject> LoadOutcome::first_rejects(std::size_t count) const {
  std::vector<Reject> rejects;
  for (const RejectGroup& group : reject_groups) {
    rejects.insert(rejects.end(), group.examples.begin(), group.examples.end());
  }
  std::ranges::sort(rejects, {}, place_of);
  rejects.resize(std::min(count, rejects.size()));
  return rejects;
}

}  // namespace headgate
