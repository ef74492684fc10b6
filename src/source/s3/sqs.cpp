#include "source/s3/sqs.h"

#include <fmt/format.h>

#include <algorithm>
#include <cstdlib>
#include <ranges>

#include "net/json_lookup.h"
#include "storage/s3/profile.h"
#include "value/text.h"

namespace headgate {
namespace {

constexpr int batch_size_max = 10;
/// A poll outlives a process that dies, and then hides a message from its successor.
constexpr int poll_seconds = 2;

}  // namespace

Result<std::shared_ptr<SqsQueue>> SqsQueue::at(const std::string& url, AwsSettings settings) {
  Url parts = HG_TRY(parse_url(url));
  if (!parts.scheme.starts_with("http") || std::ranges::count(parts.path, '/') < 2) {
    return fail(Errc::usage, fmt::format("{} is not a queue's URL, which is of the form "
                                         "https://sqs.REGION.amazonaws.com/ACCOUNT/NAME.",
                                         enquote(parts.text())));
  }
  const bool is_at_aws = parts.host.starts_with("sqs.") && parts.host.contains(".amazonaws.com");
  if (is_at_aws) settings.region = parts.host.substr(4, parts.host.find('.', 4) - 4);
  const std::string origin = parts.scheme + "://" + parts.authority();
  settings.endpoint = is_at_aws ? "" : origin;
  settings.patience = 3 * micros_in_second;
  settings.stop = {};
  settings = complete_settings(std::move(settings), "SQS");
  if (settings.endpoint.empty()) settings.endpoint = origin;
  return std::make_shared<SqsQueue>(std::move(parts), settings);
}

std::string SqsQueue::arn(const std::stop_token& stop) {
  const auto reply =
      call("GetQueueAttributes", {{"AttributeNames", std::vector<Json>{"QueueArn"}}}, stop);
  std::string given = reply ? text_at(reply->root(), {"Attributes", "QueueArn"}) : "";
  if (!given.empty()) return given;
  std::string account_and_name = url_.path.substr(url_.path.rfind('/', url_.path.rfind('/') - 1));
  std::ranges::replace(account_and_name, '/', ':');
  return fmt::format("arn:aws:sqs:{}{}", client_.settings().region, account_and_name);
}

Result<std::vector<SqsMessage>> SqsQueue::receive(const std::stop_token& stop) {
  const std::vector<Json> wanted{"ApproximateReceiveCount"};
  const JsonDocument reply = HG_TRY(call("ReceiveMessage",
                                         {{"MaxNumberOfMessages", batch_size_max},
                                          {"WaitTimeSeconds", poll_seconds},
                                          {"AttributeNames", wanted},
                                          {"MessageSystemAttributeNames", wanted}},
                                         stop));
  std::vector<SqsMessage> messages;
  for (const JsonNode* message : items_at(reply.root(), "Messages")) {
    const std::string count = text_at(*message, {"Attributes", "ApproximateReceiveCount"});
    messages.push_back({.receipt = text_at(*message, {"ReceiptHandle"}),
                        .body = text_at(*message, {"Body"}),
                        .times_received = std::strtol(count.c_str(), nullptr, 10)});
  }
  return messages;
}

Status SqsQueue::remove(std::span<const std::string> receipts, const std::stop_token& stop) {
  return call_for_each("DeleteMessageBatch", receipts, {}, stop);
}

Status SqsQueue::hide(std::span<const std::string> receipts, int seconds,
                      const std::stop_token& stop) {
  return call_for_each("ChangeMessageVisibilityBatch", receipts, {{"VisibilityTimeout", seconds}},
                       stop);
}

Status SqsQueue::call_for_each(std::string_view action, std::span<const std::string> receipts,
                               const Json::Members& members, const std::stop_token& stop) {
  for (const auto batch : std::views::chunk(receipts, batch_size_max)) {
    std::vector<Json> entries;
    for (const std::string& receipt : batch) {
      Json::Members entry{{"Id", std::to_string(entries.size())}, {"ReceiptHandle", receipt}};
      entry.insert(entry.end(), members.begin(), members.end());
      entries.push_back(Json::object(entry));
    }
    HG_TRY(call(action, {{"Entries", entries}}, stop));
  }
  return {};
}

Result<JsonDocument> SqsQueue::call(std::string_view action, Json::Members members,
                                    const std::stop_token& stop) {
  members.emplace_back("QueueUrl", url_.text());
  const Json body = Json::object(members);
  const std::string place = "the queue " + printable(url_.text(), 200);
  auto reply = client_.call(stop, [&](const std::string& /*region*/) {
    return HttpRequest{.method = "POST",
                       .url = client_.settings().endpoint + "/",
                       .headers = {{"content-type", "application/x-amz-json-1.0"},
                                   {"x-amz-target", fmt::format("AmazonSQS.{}", action)}},
                       .body = body.text(),
                       .idle_timeout = 20 * micros_in_second};
  });
  if (!reply) return std::unexpected(std::move(reply).error().in(place));
  if (!reply->is_success())
    return client_.refusal(*reply, fmt::format("{} refuses {}", place, action));
  JsonDocument document;
  if (document.parse(reply->body.empty() ? "{}" : reply->body)) return document;
  return fail(Errc::refused, place + " does not speak SQS's JSON protocol.");
}

}  // namespace headgate
