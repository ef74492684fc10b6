#include "source/kafka/client.h"

#include <fmt/format.h>
#include <librdkafka/rdkafka.h>

#include <algorithm>
#include <array>
#include <chrono>

#include "base/secrets.h"

namespace headgate {
namespace {

using std::chrono::steady_clock;

constexpr int request_ms_max = 20'000;
/// A host's first address may refuse and its second answer, so one refusal is no outage.
constexpr std::chrono::seconds outage_grace{2};

template <auto destroy>
struct Destroyer {
  void operator()(auto* handle) const { destroy(handle); }
};
template <class T, auto destroy>
using Owned = std::unique_ptr<T, Destroyer<destroy>>;
using Event = Owned<rd_kafka_event_t, rd_kafka_event_destroy>;
using Queue = Owned<rd_kafka_queue_t, rd_kafka_queue_destroy>;
using Message = Owned<rd_kafka_message_t, rd_kafka_message_destroy>;

constexpr auto fixed_properties = std::to_array<std::pair<const char*, const char*>>({
    {"client.id", "headgate"},
    {"enable.metrics.push", "false"},
    {"allow.auto.create.topics", "false"},
    {"enable.auto.commit", "false"},
    {"enable.auto.offset.store", "false"},
    {"auto.offset.reset", "error"},
    {"isolation.level", "read_committed"},
    {"enable.partition.eof", "true"},
    {"check.crcs", "true"},
    {"socket.keepalive.enable", "true"},
    // By default a full queue stops fetching for a second.
    {"fetch.queue.backoff.ms", "1"},
    // A short queue reuses its memory; fresh pages cost more than fetching ahead gains.
    {"queued.max.messages.kbytes", "16384"},
});

std::optional<std::string_view> bytes_at(const void* data, std::size_t size) {
  if (data == nullptr) return std::nullopt;
  return std::string_view(static_cast<const char*>(data), size);
}

}  // namespace

class KafkaClient::Handles {
 public:
  explicit Handles(KafkaAddress to) : address(std::move(to)) {}
  Handles(const Handles&) = delete;
  Handles& operator=(const Handles&) = delete;
  ~Handles() {
    for (rd_kafka_message_t* message : unread) rd_kafka_message_destroy(message);
    for (const Partition partition : started) rd_kafka_consume_stop(topic.get(), partition);
  }

  static void on_error(rd_kafka_t* /*client*/, int code, const char* reason, void* self) {
    Handles& handles = *static_cast<Handles*>(self);
    if (code == RD_KAFKA_RESP_ERR__ALL_BROKERS_DOWN) {
      handles.is_down = true;
      return;
    }
    handles.last_trouble = reason;
    handles.is_refused =
        handles.is_refused || code == RD_KAFKA_RESP_ERR__AUTHENTICATION ||
        (code == RD_KAFKA_RESP_ERR__SSL && handles.last_trouble.contains("certificate"));
  }

  [[nodiscard]] std::unexpected<Error> trouble(std::string_view what) const {
    return fail(is_refused ? Errc::refused : Errc::unavailable,
                redact(fmt::format("cannot read the topic {} at {}: {}", address.topic,
                                   address.brokers, what)));
  }

  /// The reply to the request that was made on `replies`.
  Result<Event> await(const Queue& replies, const std::stop_token& stop) {
    const auto began = steady_clock::now();
    while (!stop.stop_requested()) {
      Event reply(rd_kafka_queue_poll(replies.get(), 50));
      rd_kafka_poll(client.get(), 0);
      if (reply && rd_kafka_event_error(reply.get()) == RD_KAFKA_RESP_ERR_NO_ERROR) {
        last_trouble.clear();
        is_down = false;
        return reply;
      }
      if (reply && last_trouble.empty()) return trouble(rd_kafka_event_error_string(reply.get()));
      if (reply || is_refused || (is_down && steady_clock::now() > began + outage_grace)) {
        return trouble(last_trouble.empty() ? "no broker answers." : last_trouble);
      }
    }
    return fail(Errc::cancelled, "stopped.");
  }

  [[nodiscard]] auto options_for(rd_kafka_admin_op_t request) const {
    Owned<rd_kafka_AdminOptions_t, rd_kafka_AdminOptions_destroy> options(
        rd_kafka_AdminOptions_new(client.get(), request));
    std::array<char, 256> why{};
    rd_kafka_AdminOptions_set_request_timeout(options.get(), request_ms_max, why.data(),
                                              why.size());
    return options;
  }

  /// A batch waits until it is full, so only the first message is waited for.
  void fetch(Micros wait) {
    rd_kafka_poll(client.get(), 0);
    fetched.front() = rd_kafka_consume_queue(messages.get(), static_cast<int>(wait / 1000));
    if (fetched.front() == nullptr) return;
    const ssize_t more =
        rd_kafka_consume_batch_queue(messages.get(), 0, &fetched[1], fetched.size() - 1);
    unread = std::span(fetched).first(1 + static_cast<std::size_t>(std::max<ssize_t>(more, 0)));
  }

  KafkaAddress address;
  std::string last_trouble;
  bool is_down = false;
  bool is_refused = false;

  Owned<rd_kafka_t, rd_kafka_destroy> client;
  Owned<rd_kafka_topic_t, rd_kafka_topic_destroy> topic;
  Queue messages;
  std::vector<Partition> started;
  std::array<rd_kafka_message_t*, 1024> fetched{};
  std::span<rd_kafka_message_t*> unread;
};

KafkaClient::KafkaClient(std::unique_ptr<Handles> handles) : handles_(std::move(handles)) {}
KafkaClient::~KafkaClient() = default;

Result<std::unique_ptr<KafkaClient>> KafkaClient::make(const KafkaAddress& address) {
  auto handles = std::make_unique<Handles>(address);
  Owned<rd_kafka_conf_t, rd_kafka_conf_destroy> conf(rd_kafka_conf_new());
  NamedValues properties = address.properties;
  properties.emplace_back("bootstrap.servers", address.brokers);
  properties.insert(properties.end(), fixed_properties.begin(), fixed_properties.end());
  std::array<char, 512> why{};
  for (const auto& [name, value] : properties) {
    if (rd_kafka_conf_set(conf.get(), name.c_str(), value.c_str(), why.data(), why.size()) !=
        RD_KAFKA_CONF_OK) {
      return fail(Errc::usage, redact(why.data()));
    }
  }
  rd_kafka_conf_set_opaque(conf.get(), handles.get());
  rd_kafka_conf_set_error_cb(conf.get(), Handles::on_error);
  rd_kafka_conf_set_log_cb(conf.get(), nullptr);

  handles->client.reset(rd_kafka_new(RD_KAFKA_CONSUMER, conf.get(), why.data(), why.size()));
  if (!handles->client) return fail(Errc::usage, redact(why.data()));
  std::ignore = conf.release();  // The client owns it now.
  handles->messages.reset(rd_kafka_queue_new(handles->client.get()));
  return std::unique_ptr<KafkaClient>(new KafkaClient(std::move(handles)));
}

Result<std::unique_ptr<KafkaClient>> KafkaClient::another() const {
  return make(handles_->address);
}

const std::string& KafkaClient::topic() const {
  return handles_->address.topic;
}

Result<TopicFacts> KafkaClient::describe(const std::stop_token& stop) {
  const char* name = topic().c_str();
  const Owned<rd_kafka_TopicCollection_t, rd_kafka_TopicCollection_destroy> names(
      rd_kafka_TopicCollection_of_topic_names(&name, 1));
  const Queue replies(rd_kafka_queue_new(handles_->client.get()));
  rd_kafka_DescribeTopics(handles_->client.get(), names.get(),
                          handles_->options_for(RD_KAFKA_ADMIN_OP_DESCRIBETOPICS).get(),
                          replies.get());
  const Event reply = HG_TRY(handles_->await(replies, stop));
  std::size_t count = 0;
  const auto* const* topics = rd_kafka_DescribeTopics_result_topics(
      rd_kafka_event_DescribeTopics_result(reply.get()), &count);
  if (count != 1) return handles_->trouble("the broker did not describe it.");
  if (const rd_kafka_error_t* error = rd_kafka_TopicDescription_error(*topics);
      error != nullptr && rd_kafka_error_code(error) != RD_KAFKA_RESP_ERR_NO_ERROR) {
    return handles_->trouble(rd_kafka_err2str(rd_kafka_error_code(error)));
  }
  TopicFacts facts{.id = rd_kafka_Uuid_base64str(rd_kafka_TopicDescription_topic_id(*topics))};
  const auto* const* partitions = rd_kafka_TopicDescription_partitions(*topics, &count);
  for (const auto* partition : std::span(partitions, count)) {
    facts.partitions.push_back(rd_kafka_TopicPartitionInfo_partition(partition));
  }
  std::ranges::sort(facts.partitions);
  return facts;
}

Result<Offsets> KafkaClient::offsets_at(std::span<const Partition> partitions, std::int64_t when,
                                        const std::stop_token& stop) {
  Offsets offsets;
  if (partitions.empty()) return offsets;
  const Owned<rd_kafka_topic_partition_list_t, rd_kafka_topic_partition_list_destroy> list(
      rd_kafka_topic_partition_list_new(static_cast<int>(partitions.size())));
  for (const Partition partition : partitions) {
    rd_kafka_topic_partition_list_add(list.get(), topic().c_str(), partition)->offset = when;
  }
  const auto options = handles_->options_for(RD_KAFKA_ADMIN_OP_LISTOFFSETS);
  rd_kafka_AdminOptions_set_isolation_level(options.get(), RD_KAFKA_ISOLATION_LEVEL_READ_COMMITTED);
  const Queue replies(rd_kafka_queue_new(handles_->client.get()));
  rd_kafka_ListOffsets(handles_->client.get(), list.get(), options.get(), replies.get());
  const Event reply = HG_TRY(handles_->await(replies, stop));
  std::size_t count = 0;
  const auto* const* results =
      rd_kafka_ListOffsets_result_infos(rd_kafka_event_ListOffsets_result(reply.get()), &count);
  for (const auto* result : std::span(results, count)) {
    const auto* found = rd_kafka_ListOffsetsResultInfo_topic_partition(result);
    if (found->err != RD_KAFKA_RESP_ERR_NO_ERROR) {
      return handles_->trouble(
          fmt::format("partition {}: {}", found->partition, rd_kafka_err2str(found->err)));
    }
    offsets[found->partition] = found->offset;
  }
  if (offsets.size() != partitions.size()) return handles_->trouble("a partition has no offsets.");
  return offsets;
}

Status KafkaClient::start(Partition partition, std::int64_t offset) {
  Handles& handles = *handles_;
  if (!handles.topic) {
    handles.topic.reset(rd_kafka_topic_new(handles.client.get(), topic().c_str(), nullptr));
  }
  if (!handles.topic || rd_kafka_consume_start_queue(handles.topic.get(), partition, offset,
                                                     handles.messages.get()) != 0) {
    return handles.trouble(rd_kafka_err2str(rd_kafka_last_error()));
  }
  handles.started.push_back(partition);
  return {};
}

Result<std::size_t> KafkaClient::poll(Micros wait, const Sink& sink) {
  Handles& handles = *handles_;
  if (handles.unread.empty()) handles.fetch(wait);
  std::size_t count = 0;
  for (bool wants_more = true; wants_more && !handles.unread.empty(); ++count) {
    const Message message(handles.unread.front());
    handles.unread = handles.unread.subspan(1);
    KafkaMessage taken{.partition = message->partition, .offset = message->offset};
    if (message->err == RD_KAFKA_RESP_ERR_NO_ERROR) {
      taken.key = bytes_at(message->key, message->key_len);
      taken.value = bytes_at(message->payload, message->len);
      const std::int64_t millis = rd_kafka_message_timestamp(message.get(), nullptr);
      if (millis >= 0 && millis < INT64_MAX / 1000) taken.time = millis * 1000;
    } else if (message->err == RD_KAFKA_RESP_ERR__PARTITION_EOF) {
      taken.is_end = true;
    } else if (message->err == RD_KAFKA_RESP_ERR__AUTO_OFFSET_RESET) {
      return fail(Errc::not_found, fmt::format("the next offset of {}/{} is out of range.", topic(),
                                               message->partition));
    } else {
      return handles.trouble(rd_kafka_message_errstr(message.get()));
    }
    wants_more = sink(taken);
  }
  return count;
}

std::int64_t KafkaClient::known_end(Partition partition) const {
  std::int64_t low = -1;
  std::int64_t high = -1;
  rd_kafka_get_watermark_offsets(handles_->client.get(), topic().c_str(), partition, &low, &high);
  return high;
}

}  // namespace headgate
