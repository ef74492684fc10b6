#include "source/kafka/topic_reader.h"

#include <fmt/format.h>

#include <algorithm>
#include <chrono>
#include <ranges>
#include <utility>

#include "load/together.h"

namespace headgate {
namespace {

using std::chrono::steady_clock;

constexpr Micros poll_wait = 20'000;
/// After this long with no message, the broker is asked for new partitions, which also shows
/// whether it is there.
constexpr std::chrono::seconds quiet_max{1};
constexpr int quiet_spells_max = 60;
/// A client has one fetch in flight for each broker, and unpacks its replies on one thread. So a
/// backlog gets a further client for each so many messages.
constexpr std::int64_t backlog_per_client = 20'000;
constexpr std::size_t clients_max = 4;

/// Tells load() how large an arrival is whose decoder holds the bytes itself.
class SizedInput final : public InputFile {
 public:
  explicit SizedInput(std::uint64_t bytes) : bytes_(bytes) {}

  [[nodiscard]] std::optional<std::uint64_t> size() const override { return bytes_; }
  Result<std::size_t> read(std::uint64_t /*offset*/, std::span<char> /*into*/) override {
    return 0;
  }
  Status check_unchanged() override { return {}; }

 private:
  std::uint64_t bytes_;
};

/// In one commit, unless one of them may be held, which would fail the others.
Status load_arrivals(const Turn& turn, const Table& table, std::span<const Arrival> arrivals) {
  if (table.contract->max_rejected) {
    return load(turn.home, table.id, arrivals, turn.load_options(), turn.on_outcome);
  }
  const Consignment all{.table = table.id, .arrivals = arrivals, .may_reject_all = true};
  std::ranges::for_each(HG_TRY(load_together(turn.home, {&all, 1}, turn.load_options())),
                        turn.on_outcome);
  return {};
}

}  // namespace

TopicReader::TopicReader(std::unique_ptr<KafkaClient> client, const KafkaSettings& settings,
                         PositionStore store, Table table, const Turn& turn)
    : client_(client.get()),
      settings_(settings),
      store_(std::move(store)),
      table_(std::move(table)),
      shard_(turn.shard),
      shards_(turn.shards) {
  clients_.push_back(std::move(client));
}

Result<bool> TopicReader::is_current(const Turn& turn, const Table& table) const {
  if (has_grown_ || turn.shard != shard_ || turn.shards != shards_ || table.id != table_.id ||
      table.contract_version != table_.contract_version) {
    return false;
  }
  PartitionPositions stored = HG_TRY(store_.read(turn.home.catalog()));
  return std::ranges::all_of(
      lanes_, [&](const auto& lane) { return stored[lane.first] == lane.second.stored; });
}

Status TopicReader::drain(Turn& turn) {
  HG_TRY(start(turn, true));
  if (has_reached_ends()) return {};
  auto last_heard = steady_clock::now();
  for (int quiet_spells = 0; !has_reached_ends();) {
    if (HG_TRY(poll(turn)) > 0) {
      if (batch_bytes_ >= settings_.batch_bytes) HG_TRY(load_batch(turn));
      last_heard = steady_clock::now();
      quiet_spells = 0;
    } else if (steady_clock::now() > last_heard + quiet_max) {
      HG_TRY(check_topic(turn));
      last_heard = steady_clock::now();
      if (++quiet_spells < quiet_spells_max) continue;
      HG_TRY(load_batch(turn));
      return fail(Errc::unavailable, fmt::format("{} has messages, but its brokers have sent none "
                                                 "for a minute.",
                                                 client_->topic()));
    }
  }
  return load_batch(turn);
}

Status TopicReader::follow(Turn& turn) {
  if (topic_.partitions.empty()) HG_TRY(start(turn, false));
  auto deadline = steady_clock::now() + quiet_max;
  while (batch_bytes_ < settings_.batch_bytes && steady_clock::now() < deadline) {
    const bool was_empty = batch_bytes_ == 0;
    HG_TRY(poll(turn));
    if (was_empty && batch_bytes_ > 0) {
      deadline = steady_clock::now() + std::chrono::microseconds(settings_.batch_age);
    }
  }
  return load_batch(turn);
}

Status TopicReader::start(Turn& turn, bool skips_idle) {
  topic_ = HG_TRY(client_->describe(turn.stop));
  // All are looked at, since the first worker to come says where each begins.
  HG_TRY(add_lanes(turn, HG_TRY(Extents::fetch(*client_, topic_, turn.stop))));
  std::vector<Partition> wanted;
  std::int64_t backlog = 0;
  for (const auto& [partition, lane] : lanes_) {
    backlog += lane.end - lane.read.next;
    if (!skips_idle || lane.read.next < lane.end) wanted.push_back(partition);
  }
  // A reader that stays would keep them, and they would cost it while it idles.
  const auto count = std::min({skips_idle ? clients_max : 1, turn.workers, wanted.size(),
                               static_cast<std::size_t>(1 + (backlog / backlog_per_client))});
  while (clients_.size() < count) clients_.push_back(HG_TRY(client_->another()));
  for (const auto& [place, partition] : std::views::enumerate(wanted)) {
    KafkaClient& fetcher = *clients_[place % clients_.size()];
    Lane& lane = lanes_.at(partition);
    lane.fetcher = &fetcher;
    HG_TRY(fetcher.start(partition, lane.read.next));
  }
  return {};
}

Status TopicReader::check_topic(const Turn& turn) {
  const TopicFacts now = HG_TRY(client_->describe(turn.stop));
  has_grown_ = now.partitions != topic_.partitions;
  if (now.id == topic_.id) return {};
  return store_.stopped_by(fmt::format("{} has been deleted and made again.", client_->topic()));
}

Status TopicReader::add_lanes(Turn& turn, const Extents& extents) {
  Transaction transaction = HG_TRY(Transaction::begin(turn.home.catalog()));
  PartitionPositions stored = HG_TRY(store_.read(turn.home.catalog()));
  const Offsets& starts = stored.empty() && settings_.starts_at_end ? extents.end : extents.first;
  std::string obstacle;
  for (const auto& [partition, end] : extents.end) {
    const auto [entry, is_new] = stored.try_emplace(
        partition, PartitionPosition{.topic_id = topic_.id, .next = starts.at(partition)});
    const PartitionPosition& position = entry->second;
    if (is_new) HG_TRY(advance(transaction, partition, std::nullopt, position));
    if (static_cast<std::size_t>(partition) % shards_ != shard_) continue;
    if (obstacle.empty()) obstacle = extents.obstacle(partition, position);
    lanes_.try_emplace(partition, position, position, end, MessageRange(settings_.keys, table_));
  }
  report_lag(turn);
  if (!obstacle.empty()) return store_.stopped_by(obstacle);
  return transaction.commit();
}

bool TopicReader::has_reached_ends() const {
  return std::ranges::all_of(
      lanes_, [](const auto& lane) { return lane.second.read.next >= lane.second.end; });
}

Result<std::size_t> TopicReader::poll(const Turn& turn) {
  if (turn.stop.stop_requested()) return fail(Errc::cancelled, "stopped.");
  if (clients_.size() == 1) return poll_one(turn, *client_, poll_wait);
  std::size_t count = 0;
  for (const auto& client : clients_) {
    if (batch_bytes_ < settings_.batch_bytes) count += HG_TRY(poll_one(turn, *client, 0));
  }
  // They have no queue in common to wait on.
  return count > 0 ? count : poll_one(turn, *client_, 1000);
}

Result<std::size_t> TopicReader::poll_one(const Turn& turn, KafkaClient& client, Micros wait) {
  // A time far ahead would stay the partition's greatest, and have every later batch held.
  const Micros time_max = turn.home.clock().now() + micros_in_hour;
  const auto count = client.poll(wait, [&](const KafkaMessage& message) {
    Lane& lane = lanes_.at(message.partition);
    if (message.offset < lane.read.next) return true;
    lane.read.next = message.offset;
    if (message.is_end) return true;
    ++lane.read.next;
    if (message.time && *message.time <= time_max) {
      lane.read.time = std::max(lane.read.time, message.time);
      lane.has_time = true;
    }
    batch_bytes_ += lane.messages.add(message);
    return batch_bytes_ < settings_.batch_bytes;
  });
  if (count || count.error().code != Errc::not_found) return count;
  return store_.stopped_by(count.error().message);
}

Status TopicReader::load_batch(Turn& turn) {
  HG_TRY(check_topic(turn));
  std::vector<Arrival> arrivals;
  for (auto& [partition, lane] : lanes_) {
    if (!lane.messages.empty()) {
      // Their arrival is their time, and is stored, so that no later batch comes before them.
      if (!std::exchange(lane.has_time, false)) {
        lane.read.time = std::max<std::optional<Micros>>(lane.read.time, turn.home.clock().now());
      }
      arrivals.push_back(arrival_of(turn, partition, lane));
    } else if (lane.read != lane.stored) {
      // It has passed offsets that hold no message, such as the marks of transactions.
      Transaction transaction = HG_TRY(Transaction::begin(turn.home.catalog()));
      HG_TRY(advance(transaction, partition, lane.stored, lane.read));
      HG_TRY(transaction.commit());
    }
  }
  if (!arrivals.empty()) HG_TRY(load_arrivals(turn, table_, arrivals));
  for (auto& [partition, lane] : lanes_) {
    if (const std::size_t skipped = lane.messages.skipped(); skipped > 0) {
      turn.gauges["tombstones_skipped"] += static_cast<double>(skipped);
    }
    lane.stored = lane.read;
    // Partitions take turns at being busy, and must not each keep a whole batch's memory.
    lane.messages.clear(2 * settings_.batch_bytes / lanes_.size());
  }
  batch_bytes_ = 0;
  report_lag(turn);
  return {};
}

Arrival TopicReader::arrival_of(Turn& turn, Partition partition, Lane& lane) {
  Arrival arrival{.source = store_.job,
                  .name = fmt::format("{}/{}", client_->topic(), partition),
                  .time = lane.read.time,
                  .format = FileFormat::json};
  arrival.open = [&lane]() -> Result<std::unique_ptr<InputFile>> {
    return std::make_unique<SizedInput>(lane.messages.bytes());
  };
  arrival.decoder = [&lane, &turn](const Contract& contract, InputFile& /*input*/,
                                   const DecodeOptions& options, const DecodedSink& sink) {
    return lane.messages.decode(contract, &turn.home, options, sink);
  };
  arrival.on_commit = [this, partition, &lane](Transaction& transaction,
                                               const LoadRecord& load) -> Status {
    if (!load.commit && load.status != LoadStatus::held) {
      return fail(Errc::refused, fmt::format("{} was not loaded: {}", load.file, load.message));
    }
    return advance(transaction, partition, lane.stored, lane.read);
  };
  return arrival;
}

Status TopicReader::advance(Transaction& transaction, Partition partition,
                            const std::optional<PartitionPosition>& from,
                            const PartitionPosition& to) {
  Status advanced = store_.advance(transaction, partition, from, to);
  if (!advanced && advanced.error().code == Errc::refused) is_overtaken_ = true;
  return advanced;
}

void TopicReader::report_lag(Turn& turn) const {
  std::int64_t messages = 0;
  Micros behind = 0;
  const Micros now = turn.home.clock().now();
  for (const auto& [partition, lane] : lanes_) {
    const std::int64_t end =
        std::max(lane.end, lane.fetcher != nullptr ? lane.fetcher->known_end(partition) : 0);
    if (end <= lane.stored.next) continue;
    messages += end - lane.stored.next;
    behind = std::max(behind, now - lane.stored.time.value_or(now));
  }
  turn.gauges["lag_messages"] = static_cast<double>(messages);
  turn.gauges["lag_seconds"] = static_cast<double>(behind) / micros_in_second;
}

}  // namespace headgate
