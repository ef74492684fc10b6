#include "load/model.h"

#include <algorithm>
#include <map>

namespace headgate::model {
namespace {

bool is_stored(const Record& record) {
  return !record.was_rejected || record.replay != 0;
}

}  // namespace

bool Load::has_landed() const {
  return !is_undone && (records.empty() || std::ranges::any_of(records, is_stored));
}

bool Table::is_eligible(const Load& load) const {
  return !load.is_undone && std::ranges::none_of(loads, [&](const Load& other) {
    if (!other.has_landed()) return false;
    if (other.floor > Floor{.time = load.time, .load = load.id}) return true;
    return other.replaces_file && other.path == load.path && other.id > load.id;
  });
}

std::set<Row> Table::winners() const {
  using Order = std::tuple<int, Micros, LoadId, int>;
  std::map<Place, std::pair<Order, Row>> best;
  for (const Load& load : loads) {
    if (!is_eligible(load)) continue;
    int ordinal = 0;
    for (const Record& record : load.records) {
      ++ordinal;
      if (!is_stored(record)) continue;
      const std::pair candidate(
          Order(has_order_by ? record.version : 0, load.time, load.id, ordinal),
          Row{.load = load.id,
              .ordinal = ordinal,
              .replay = record.replay,
              .serial = record.serial,
              .amount = record.amount,
              .is_delete = record.is_delete});
      const Place key = has_key ? Place(0, record.key) : Place(load.id, ordinal);
      auto& winner = best.try_emplace(key, candidate).first->second;
      winner = std::max(winner, candidate);
    }
  }
  std::set<Row> winners;
  for (const auto& [key, winner] : best) winners.insert(winner.second);
  return winners;
}

std::set<Row> Table::rows() const {
  std::set<Row> rows = winners();
  std::erase_if(rows, [](const Row& row) { return row.is_delete; });
  return rows;
}

std::set<Place> Table::open_rejects() const {
  std::set<Place> open;
  for (const Load& load : loads) {
    const bool was_sent_again = std::ranges::any_of(loads, [&](const Load& other) {
      return !other.is_undone && other.path == load.path && other.id > load.id;
    });
    if (load.is_undone || (!load.has_landed() && was_sent_again)) continue;
    int ordinal = 0;
    for (const Record& record : load.records) {
      ++ordinal;
      if (!is_stored(record)) open.emplace(load.id, ordinal);
    }
  }
  return open;
}

const Load* Table::last_landed(const std::string& path) const {
  const Load* last = nullptr;
  for (const Load& load : loads) {
    if (load.path == path && load.has_landed()) last = &load;
  }
  return last;
}

std::uint64_t Table::winners_landed_by(LoadId load) const {
  return static_cast<std::uint64_t>(std::ranges::count(
      winners(), load, [](const Row& row) { return row.replay != 0 ? row.replay : row.load; }));
}

void Table::undo(LoadId id) {
  for (Load& load : loads) {
    if (load.id == id) load.is_undone = true;
    for (Record& record : load.records) {
      if (record.replay == id) record.replay = 0;
    }
  }
}

}  // namespace headgate::model
