#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <stop_token>
#include <string>
#include <string_view>
#include <vector>

#include "base/clock.h"
#include "base/result.h"
#include "source/kafka/settings.h"

namespace headgate {

using Partition = std::int32_t;
using Offsets = std::map<Partition, std::int64_t>;

struct TopicFacts {
  /// A topic that is deleted and made again has another.
  std::string id;
  std::vector<Partition> partitions;
};

/// Its texts last only while the sink runs.
struct KafkaMessage {
  Partition partition = 0;
  std::int64_t offset = 0;
  /// No message, but word that the partition has none before `offset` that is still to come.
  bool is_end = false;
  std::optional<Micros> time;
  std::optional<std::string_view> key;
  /// Nothing for a tombstone.
  std::optional<std::string_view> value;
};

/// Reads the committed messages of one topic. It joins no group, and stores nothing on the broker.
/// For one thread. An outage is Errc::unavailable; refused credentials are Errc::refused.
class KafkaClient {
 public:
  /// For offsets_at(), beside times in milliseconds.
  static constexpr std::int64_t earliest = -2;
  static constexpr std::int64_t latest = -1;

  /// Returns false once it wants no more for now.
  using Sink = std::function<bool(const KafkaMessage&)>;

  /// It connects when it is first used.
  [[nodiscard]] static Result<std::unique_ptr<KafkaClient>> make(const KafkaAddress& address);
  KafkaClient(const KafkaClient&) = delete;
  KafkaClient& operator=(const KafkaClient&) = delete;
  ~KafkaClient();

  /// For the same topic, with connections and threads of its own.
  [[nodiscard]] Result<std::unique_ptr<KafkaClient>> another() const;

  [[nodiscard]] const std::string& topic() const;
  [[nodiscard]] Result<TopicFacts> describe(const std::stop_token& stop);
  /// For a time, each partition's first offset at or after it, or -1.
  [[nodiscard]] Result<Offsets> offsets_at(std::span<const Partition> partitions, std::int64_t when,
                                           const std::stop_token& stop);

  /// Once for a partition.
  [[nodiscard]] Status start(Partition partition, std::int64_t offset);
  /// Gives the sink some messages, each partition's in order, and returns how many. Fails with
  /// Errc::not_found if a partition no longer has the offset that is next.
  [[nodiscard]] Result<std::size_t> poll(Micros wait, const Sink& sink);
  /// The end of a partition when it was last fetched from; negative if it has not been.
  [[nodiscard]] std::int64_t known_end(Partition partition) const;

 private:
  class Handles;
  explicit KafkaClient(std::unique_ptr<Handles> handles);

  std::unique_ptr<Handles> handles_;
};

}  // namespace headgate
