#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <vector>

#include "base/result.h"
#include "source/kafka/client.h"
#include "source/kafka/message_range.h"
#include "source/kafka/positions.h"
#include "source/kafka/settings.h"
#include "work/job.h"

namespace headgate {

/// Loads one worker's partitions of a topic. After a failure it can only be
/// destroyed; a new one goes on from the stored positions.
class TopicReader {
 public:
  /// The settings must outlive it.
  TopicReader(std::unique_ptr<KafkaClient> client, const KafkaSettings& settings,
              PositionStore store, Table table, const Turn& turn);

  /// Whether it reads all of this share's partitions, for this table, from the stored positions.
  [[nodiscard]] Result<bool> is_current(const Turn& turn, const Table& table) const;
  /// Whether it failed because another worker, or a reset, moved one of its positions.
  [[nodiscard]] bool is_overtaken() const { return is_overtaken_; }

  /// Loads all that the partitions hold now. Nothing may be called before or after it.
  [[nodiscard]] Status drain(Turn& turn);
  /// Waits a little for messages, and loads one batch.
  [[nodiscard]] Status follow(Turn& turn);

 private:
  struct Lane {
    PartitionPosition stored;
    /// Past `messages`.
    PartitionPosition read;
    /// As it was at the start.
    std::int64_t end = 0;
    MessageRange messages;
    /// Whether one of them has a timestamp that counts.
    bool has_time = false;
    /// The one that fetches it, once it has been started.
    const KafkaClient* fetcher = nullptr;
  };

  [[nodiscard]] Status start(Turn& turn, bool skips_idle);
  [[nodiscard]] Status check_topic(const Turn& turn);
  [[nodiscard]] Status add_lanes(Turn& turn, const Extents& extents);
  [[nodiscard]] bool has_reached_ends() const;
  [[nodiscard]] Result<std::size_t> poll(const Turn& turn);
  [[nodiscard]] Result<std::size_t> poll_one(const Turn& turn, KafkaClient& client, Micros wait);
  [[nodiscard]] Status load_batch(Turn& turn);
  [[nodiscard]] Arrival arrival_of(Turn& turn, Partition partition, Lane& lane);
  [[nodiscard]] Status advance(Transaction& transaction, Partition partition,
                               const std::optional<PartitionPosition>& from,
                               const PartitionPosition& to);
  void report_lag(Turn& turn) const;

  /// The first also asks about the topic.
  std::vector<std::unique_ptr<KafkaClient>> clients_;
  KafkaClient* client_;
  const KafkaSettings& settings_;
  PositionStore store_;
  Table table_;
  std::size_t shard_;
  std::size_t shards_;
  TopicFacts topic_;
  std::map<Partition, Lane> lanes_;
  std::uint64_t batch_bytes_ = 0;
  bool has_grown_ = false;
  bool is_overtaken_ = false;
};

}  // namespace headgate
