#include "source/kafka/positions.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <ranges>
#include <vector>

#include "base/whole_number.h"
#include "catalog/states.h"
#include "load/arrival.h"
#include "value/text.h"

namespace headgate {
namespace {

std::string key_prefix(const PositionStore& store) {
  return fmt::format("offset/{}/{}/", store.table, store.topic);
}

std::string text_of(const PartitionPosition& position) {
  return fmt::format("{} {} {}", position.topic_id, position.next, position.time.value_or(-1));
}

std::optional<PartitionPosition> parse_position(std::string_view text) {
  const std::size_t first = text.find(' ');
  const std::size_t last = text.rfind(' ');
  if (first == last) return std::nullopt;
  const auto next = parse_whole<std::int64_t>(text.substr(first + 1, last - first - 1));
  const auto time = parse_whole<std::int64_t>(text.substr(last + 1));
  if (!next || !time) return std::nullopt;
  return PartitionPosition{.topic_id = std::string(text.substr(0, first)),
                           .next = *next,
                           .time = *time < 0 ? std::nullopt : time};
}

/// `OFFSET`, for every partition, or `PARTITION:OFFSET,...`.
Result<Offsets> parse_offsets(std::string_view text, const Extents& extents) {
  Offsets offsets;
  for (const auto part : std::views::split(text, ',')) {
    const std::string_view pair(part);
    const std::size_t colon = pair.find_first_of(":=");
    const auto offset = parse_whole<std::int64_t>(pair.substr(colon + 1));
    bool is_found = false;
    for (const auto& [partition, end] : extents.end) {
      if (!offset) break;
      if (colon != std::string_view::npos &&
          parse_whole<std::int64_t>(pair.substr(0, colon)) != partition)
        continue;
      const std::string obstacle =
          extents.obstacle(partition, {.topic_id = extents.topic_id, .next = *offset});
      if (!obstacle.empty()) return fail(Errc::usage, obstacle);
      offsets[partition] = *offset;
      is_found = true;
    }
    if (is_found) continue;
    return fail(Errc::usage, fmt::format("{} is no place in {}. --to takes earliest, latest, a "
                                         "time, an offset or PARTITION:OFFSET,...",
                                         enquote(pair), extents.topic));
  }
  return offsets;
}

/// With no `to`, only the partitions that are stuck move, if some are.
Result<Offsets> find_targets(KafkaClient& client, const TopicFacts& topic, const Extents& extents,
                             const PartitionPositions& stored, const std::string& to) {
  if (to == "earliest" || to == "beginning") return extents.first;
  if (to == "latest" || to == "end") return extents.end;
  if (to.empty()) {
    Offsets stuck = extents.first;
    std::erase_if(stuck, [&](const auto& entry) {
      const auto position = stored.find(entry.first);
      return position == stored.end() || extents.obstacle(entry.first, position->second).empty();
    });
    return stuck.empty() ? extents.first : stuck;
  }
  const auto time = parse_load_time(to);
  if (!time) return parse_offsets(to, extents);
  Offsets offsets =
      HG_TRY(client.offsets_at(topic.partitions, std::max<Micros>(*time, 0) / 1000, {}));
  for (auto& [partition, offset] : offsets) {
    if (offset < 0) offset = extents.end.at(partition);
  }
  return offsets;
}

}  // namespace

Result<Extents> Extents::fetch(KafkaClient& client, const TopicFacts& topic,
                               const std::stop_token& stop) {
  Extents extents{.topic = client.topic(), .topic_id = topic.id};
  extents.first = HG_TRY(client.offsets_at(topic.partitions, KafkaClient::earliest, stop));
  extents.end = HG_TRY(client.offsets_at(topic.partitions, KafkaClient::latest, stop));
  return extents;
}

std::string Extents::obstacle(Partition partition, const PartitionPosition& position) const {
  std::string_view why;
  if (position.topic_id != topic_id) {
    why = "the topic has been deleted and made again";
  } else if (position.next < first.at(partition)) {
    why = "the messages in between have been deleted";
  } else if (position.next > end.at(partition)) {
    why = "it has been cut back, or has not come so far";
  } else {
    return {};
  }
  return fmt::format("offset {} is out of range for {}/{}, which begins at {} and ends at {}: {}.",
                     position.next, topic, partition, first.at(partition), end.at(partition), why);
}

Result<PartitionPositions> PositionStore::read(Catalog& catalog) const {
  const std::string prefix = key_prefix(*this);
  PartitionPositions positions;
  for (const auto& [key, value] : HG_TRY(list_states(catalog, job, prefix))) {
    const auto partition = parse_whole<std::int64_t>(std::string_view(key).substr(prefix.size()));
    auto position = parse_position(value);
    if (!partition || !position) {
      return fail(Errc::corrupt, fmt::format("the stored {} of {} is damaged.", key, job));
    }
    positions[static_cast<Partition>(*partition)] = *std::move(position);
  }
  return positions;
}

Status PositionStore::advance(Transaction& transaction, Partition partition,
                              const std::optional<PartitionPosition>& from,
                              const PartitionPosition& to) const {
  return advance_state(transaction, job, key_prefix(*this) + std::to_string(partition),
                       from.transform(text_of), text_of(to));
}

Result<std::string> PositionStore::reset(const Home& home, KafkaClient& client,
                                         const std::string& to) const {
  const TopicFacts facts = HG_TRY(client.describe({}));
  const Extents extents = HG_TRY(Extents::fetch(client, facts, {}));
  const Offsets targets =
      HG_TRY(find_targets(client, facts, extents, HG_TRY(read(home.catalog())), to));

  Transaction transaction = HG_TRY(Transaction::begin(home.catalog()));
  PartitionPositions positions = HG_TRY(read(home.catalog()));
  std::erase_if(positions, [&](const auto& entry) { return !extents.end.contains(entry.first); });
  std::vector<std::string> places;
  bool goes_back = false;
  for (const auto& [partition, offset] : targets) {
    PartitionPosition& position = positions[partition];
    const bool is_same_topic = position.topic_id == facts.id;
    goes_back = goes_back || (is_same_topic && offset < position.next);
    // Messages that are read again must come before the rows of later ones.
    if (!is_same_topic || offset < position.next) position = {.topic_id = facts.id};
    position.next = offset;
    places.push_back(fmt::format("{}/{} from offset {}", topic, partition, offset));
  }
  HG_TRY(remove_states(transaction, job, key_prefix(*this)));
  for (const auto& [partition, position] : positions) {
    HG_TRY(advance(transaction, partition, std::nullopt, position));
  }
  HG_TRY(transaction.commit());
  return fmt::format("It will read {}.{}", fmt::join(places, ", "),
                     goes_back ? " A table with no primary key takes those rows again." : "");
}

std::unexpected<Error> PositionStore::stopped_by(std::string_view obstacle) const {
  return fail(Errc::refused,
              fmt::format("{} Nothing was skipped. `headgate source reset {}` goes on from the "
                          "earliest message there is, and with `--to latest` from the end.",
                          obstacle, job.substr(job.find('/') + 1)));
}

}  // namespace headgate
