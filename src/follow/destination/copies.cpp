#include "follow/destination/copies.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "base/hash.h"
#include "catalog/states.h"
#include "follow/destination/destination.h"

namespace headgate {
namespace {

// A table's states are keyed by a destination's name, a separator and a name in the warehouse.
constexpr char separator = '\0';
/// The value for a place that the destination has left. For its latest, it is address_of().
constexpr std::string_view left = "left";

/// It changes as soon as the project file may send the tables elsewhere.
std::string address_of(const Destination& destination) {
  const auto written = [&](std::string_view key) {
    return destination.settings.text(key).value_or(std::nullopt).value_or("");
  };
  return hash_block(written("url") + separator + written("schema")).hex();
}

std::string owner_of(const TableName& table) {
  return "copies/" + table.full();
}

}  // namespace

Status note_copy(Catalog& catalog, const Destination& destination, const TableName& table,
                 const Target& target) {
  const std::string owner = owner_of(table);
  const std::string prefix = destination.name + separator;
  const std::string key = prefix + fmt::to_string(fmt::join(target, "."));
  if (HG_TRY(find_state(catalog, owner, key)) == address_of(destination)) return {};
  Transaction transaction = HG_TRY(Transaction::begin(catalog));
  for (const auto& [other, standing] : HG_TRY(list_states(catalog, owner, prefix))) {
    HG_TRY(put_state(transaction, owner, other, left));
  }
  HG_TRY(put_state(transaction, owner, key, address_of(destination)));
  return transaction.commit();
}

Result<std::vector<std::string>> describe_copies(Catalog& catalog,
                                                 const std::vector<TableName>& tables) {
  const std::vector<Destination> destinations = HG_TRY(list_destinations(catalog));
  std::vector<std::string> sentences;
  for (const Destination& destination : destinations) {
    if (std::ranges::any_of(tables,
                            [&](const auto& table) { return destination.follows(table); })) {
      sentences.push_back(
          fmt::format("The destination {}, until its next delivery.", destination.name));
    }
  }
  for (const TableName& table : tables) {
    for (const auto& [key, standing] : HG_TRY(list_states(catalog, owner_of(table)))) {
      const std::string name = key.substr(0, key.find(separator));
      const std::string place = key.substr(name.size() + 1);
      const auto destination = std::ranges::find(destinations, name, &Destination::name);
      if (destination != destinations.end() && destination->follows(table) &&
          standing == address_of(*destination)) {
        continue;
      }
      sentences.push_back(fmt::format(
          "The warehouse's table {}, to which the destination {} no longer delivers {}. "
          "Delete the rows there, or deliver to it once more.",
          place, name, table.brief()));
    }
  }
  return sentences;
}

}  // namespace headgate
