#include "source/s3/notification.h"

#include <cstdlib>

#include "net/json_lookup.h"
#include "net/url.h"
#include "value/json_document.h"
#include "value/times.h"

namespace headgate {
namespace {

/// `about` has the members `bucket` and `object`. The key is left as it was written.
CreatedObject read_created(const JsonNode& about, std::string_view etag_name,
                           std::string_view time) {
  const auto timestamp = parse_timestamp(time);
  return {.bucket = text_at(about, {"bucket", "name"}),
          .object = {.key = text_at(about, {"object", "key"}),
                     .size = std::strtoull(text_at(about, {"object", "size"}).c_str(), nullptr, 10),
                     .etag = unquote_etag(text_at(about, {"object", etag_name})),
                     .modified = timestamp ? timestamp->utc_micros() : 0}};
}

std::vector<CreatedObject> read_records(const JsonNode& root) {
  std::vector<CreatedObject> objects;
  for (const JsonNode* record : items_at(root, "Records")) {
    const JsonNode* about = record->find("s3");
    if (about == nullptr || !text_at(*record, {"eventName"}).contains("ObjectCreated")) continue;
    objects.push_back(read_created(*about, "eTag", text_at(*record, {"eventTime"})));
    objects.back().object.key = form_decode(objects.back().object.key);
  }
  return objects;
}

std::vector<CreatedObject> read_event_bridge(const JsonNode& root) {
  const JsonNode* about = root.find("detail");
  if (about == nullptr || text_at(root, {"detail-type"}) != "Object Created") return {};
  std::vector objects{read_created(*about, "etag", text_at(root, {"time"}))};
  // It is not documented whether the key is encoded, so both readings are hints.
  CreatedObject decoded = objects.front();
  decoded.object.key = form_decode(decoded.object.key);
  if (decoded.object.key != objects.front().object.key) objects.push_back(std::move(decoded));
  return objects;
}

}  // namespace

std::optional<std::vector<CreatedObject>> read_notification(std::string_view body) {
  JsonDocument document;
  if (!document.parse(body)) return std::nullopt;
  if (text_at(document.root(), {"Type"}) == "Notification" &&
      !document.parse(text_at(document.root(), {"Message"}))) {
    return std::nullopt;
  }
  const JsonNode& root = document.root();
  std::vector<CreatedObject> objects;
  if (root.find("Records") != nullptr) {
    objects = read_records(root);
  } else if (text_at(root, {"source"}) == "aws.s3") {
    objects = read_event_bridge(root);
  } else if (text_at(root, {"Event"}) != "s3:TestEvent") {
    return std::nullopt;
  }
  std::erase_if(objects, [](const CreatedObject& created) {
    return created.object.key.empty() ||
           (created.object.key.ends_with('/') && created.object.size == 0);
  });
  return objects;
}

}  // namespace headgate
