#include "source/kafka/kafka_source.h"

#include <fmt/format.h>

#include <ranges>

#include "source/kafka/topic_reader.h"
#include "value/text.h"

namespace headgate {
namespace {

constexpr Micros sample_silence_max = 10 * micros_in_second;

/// Some messages from the beginning of each partition that is needed for `wanted`.
Result<std::map<Partition, MessageRange>> read_first(KafkaClient& client, const KeyStyle& keys,
                                                     const Table& table, std::size_t wanted) {
  const Extents extents = HG_TRY(Extents::fetch(client, HG_TRY(client.describe({})), {}));
  std::map<Partition, MessageRange> ranges;
  for (const Partition partition : extents.first | std::views::keys) {
    const std::int64_t first = extents.first.at(partition);
    if (wanted == 0 || first >= extents.end.at(partition)) continue;
    HG_TRY(client.start(partition, first));
    MessageRange range(keys, table);
    bool is_at_end = false;
    const auto take = [&](const KafkaMessage& message) {
      if (message.partition != partition) return true;
      is_at_end = message.is_end;
      if (!is_at_end) range.add(message);
      return !is_at_end && --wanted > 0;
    };
    while (wanted > 0 && !is_at_end && HG_TRY(client.poll(sample_silence_max, take)) > 0) {
    }
    ranges.emplace(partition, std::move(range));
  }
  return ranges;
}

class KafkaSource final : public Source {
 public:
  KafkaSource(SourceEntry entry, KafkaSettings settings)
      : entry_(std::move(entry)), settings_(std::move(settings)) {}

  [[nodiscard]] Micros default_interval() const override { return micros_in_minute; }
  [[nodiscard]] bool can_be_shared() const override { return true; }

  Status work(Turn& turn) override {
    const bool stays = !turn.is_only_turn && !settings_.has_schedule;
    while (true) {
      HG_TRY(ensure_reader(turn, stays));
      Status read = stays ? reader_->follow(turn) : reader_->drain(turn);
      const bool is_overtaken = reader_->is_overtaken();
      if (!stays || !read) reader_.reset();
      if (is_overtaken) continue;
      if (read && stays) turn.again_in = 0;
      return read;
    }
  }

  Result<std::vector<Arrival>> sample(const Home& home, std::size_t records) override {
    const Table table = HG_TRY(read_table(home));
    const auto client = HG_TRY(connect());
    std::vector<Arrival> arrivals;
    for (auto& [partition, range] : HG_TRY(read_first(*client, settings_.keys, table, records))) {
      Arrival arrival{.source = entry_.job,
                      .name = fmt::format("{}/{}", client->topic(), partition),
                      .format = FileFormat::json};
      arrival.decoder = [messages = std::make_shared<MessageRange>(std::move(range))](
                            const Contract& contract, InputFile& /*input*/,
                            const DecodeOptions& options, const DecodedSink& sink) {
        return messages->decode(contract, nullptr, options, sink);
      };
      arrivals.push_back(std::move(arrival));
    }
    return arrivals;
  }

  Result<std::string> reset(const Home& home, const std::string& to) override {
    const auto client = HG_TRY(connect());
    const PositionStore store{.job = entry_.job,
                              .table = HG_TRY(get_table(home.catalog(), entry_.table)).id,
                              .topic = client->topic()};
    return store.reset(home, *client, to);
  }

 private:
  [[nodiscard]] Result<std::unique_ptr<KafkaClient>> connect(bool stays = false) const {
    KafkaAddress address = HG_TRY(settings_.address(entry_));
    // Other requests wait behind a fetch on its connection, but a short wait makes idling dear.
    address.properties.emplace_back("fetch.wait.max.ms", stays ? "100" : "5");
    return KafkaClient::make(address);
  }

  [[nodiscard]] Result<Table> read_table(const Home& home) const {
    Table table = HG_TRY(get_table(home.catalog(), entry_.table));
    const KeyStyle& keys = settings_.keys;
    if (keys.deletes == true && table.contract->primary_key.empty()) {
      return entry_.settings.invalid(
          "tombstones", fmt::format("{} has no primaryKey to delete by.", table.name.brief()));
    }
    const auto column = table.contract->find_field(keys.column);
    if (!keys.column.empty() && (!column || !table.contract->columns[*column].pointer.empty())) {
      return entry_.settings.invalid("key", fmt::format("{} has no column {} without a pointer.",
                                                        table.name.brief(), enquote(keys.column)));
    }
    return table;
  }

  Status ensure_reader(const Turn& turn, bool stays) {
    Table table = HG_TRY(read_table(turn.home));
    if (reader_ && HG_TRY(reader_->is_current(turn, table))) return {};
    reader_.reset();
    auto client = HG_TRY(connect(stays));
    PositionStore store{.job = entry_.job, .table = table.id, .topic = client->topic()};
    reader_ = std::make_unique<TopicReader>(std::move(client), settings_, std::move(store),
                                            std::move(table), turn);
    return {};
  }

  SourceEntry entry_;
  KafkaSettings settings_;
  std::unique_ptr<TopicReader> reader_;
};

}  // namespace

Result<std::unique_ptr<Source>> make_kafka_source(const SourceEntry& entry) {
  return std::make_unique<KafkaSource>(entry, HG_TRY(KafkaSettings::read(entry)));
}

}  // namespace headgate
