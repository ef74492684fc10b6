#include "source/s3/bucket_source.h"

#include <algorithm>

#include "base/secrets.h"
#include "source/s3/aws_options.h"
#include "source/s3/bucket_place.h"
#include "source/spelling.h"

namespace headgate {
namespace {

constexpr Micros listing_interval = 5 * micros_in_second;

class SourceWithEvents final : public FileSource {
 public:
  SourceWithEvents(std::unique_ptr<FileSource> files, std::function<Result<EventFeed>()> find_feed)
      : files_(std::move(files)), find_feed_(std::move(find_feed)) {}

  [[nodiscard]] Micros default_interval() const override { return files_->default_interval(); }
  [[nodiscard]] bool can_be_shared() const override { return files_->can_be_shared(); }
  void watch(const Wake& wake) override { wake_ = wake; }
  Result<std::vector<Arrival>> sample(const Home& home, std::size_t records) override {
    return files_->sample(home, records);
  }
  Result<std::string> reset(const Home& home, const std::string& to) override {
    return files_->reset(home, to);
  }
  Status take(Turn& turn, std::span<const std::string> paths) override {
    return files_->take(turn, paths);
  }
  Result<Shelves*> shelves() override { return files_->shelves(); }

  /// A queue that fails is shown, and does not keep the listing from loading.
  Status work(Turn& turn) override {
    if (turn.is_only_turn) return files_->work(turn);
    const Status subscribed = subscribe_once();
    // The first listing comes before any event, so that older objects keep their place.
    if (turn.is_scheduled || has_more_ || !subscribed) {
      has_more_ = true;
      HG_TRY(files_->work(turn));
      has_more_ = turn.again_in.has_value();
    }
    HG_TRY(subscribed);
    HG_TRY(take_events(turn));
    Status health = subscription_->health();
    if (!health && !turn.again_in) turn.again_in = listing_interval;
    has_more_ = has_more_ || !health;
    return health;
  }

 private:
  Status subscribe_once() {
    if (subscription_) return {};
    const EventFeed feed = HG_TRY(find_feed_());
    subscription_ = HG_TRY(subscribe(feed.queue, feed.under, wake_));
    return {};
  }

  Status take_events(Turn& turn) {
    std::ranges::move(subscription_->take(), std::back_inserter(in_hand_));
    if (in_hand_.empty()) return {};
    std::ranges::stable_sort(in_hand_, {},
                             [](const ObjectEvent& it) { return it.object.modified; });
    std::vector<std::string> keys;
    keys.reserve(in_hand_.size());
    for (const ObjectEvent& event : in_hand_) keys.push_back(event.object.key);
    HG_TRY(files_->take(turn, keys));
    subscription_->settle(std::exchange(in_hand_, {}));
    return {};
  }

  std::unique_ptr<FileSource> files_;
  std::function<Result<EventFeed>()> find_feed_;
  Wake wake_ = [] {};
  std::unique_ptr<Subscription> subscription_;
  std::vector<ObjectEvent> in_hand_;
  /// Whether the next turn lists, whatever asked for it.
  bool has_more_ = true;
};

}  // namespace

std::unique_ptr<Source> with_events(std::unique_ptr<FileSource> files,
                                    std::function<Result<EventFeed>()> find_feed) {
  return std::make_unique<SourceWithEvents>(std::move(files), std::move(find_feed));
}

Result<std::unique_ptr<Source>> make_bucket_source(const SourceEntry& entry) {
  if (const auto url = parse_s3_url(entry.url); !url && !entry.url.contains("${")) {
    return entry.settings.invalid("url", url.error().message);
  }
  const AwsSettings written = HG_TRY(read_aws_settings(entry.settings));
  const auto queue_key = spelling(entry.settings, {"queue", "queue_url", "sqs_queue_url", "sqs"});
  std::string queue = HG_TRY(entry.settings.text(queue_key)).value_or("");
  // A source with a cron schedule is to load then, and not whenever an event comes.
  const bool watches = HG_TRY(entry.settings.flag("watch")).value_or(!entry.settings.has("cron"));
  if (queue.empty() && watches) queue = default_queue_url();

  const auto make_place = [entry, written]() -> Result<std::unique_ptr<Place>> {
    return make_bucket_place(HG_TRY(expand_variables(entry.url)),
                             HG_TRY(expand_aws_settings(written, entry.settings)));
  };
  auto files = HG_TRY(make_file_source(
      entry, make_place, queue.empty() ? listing_interval : listing_interval_with_queue));
  if (queue.empty()) return files;
  return with_events(std::move(files), [entry, written, queue]() -> Result<EventFeed> {
    const S3Url url = HG_TRY(parse_s3_url(HG_TRY(expand_variables(entry.url))));
    return EventFeed{.queue = {.url = HG_TRY(expand_variables(queue)),
                               .aws = HG_TRY(expand_aws_settings(written, entry.settings))},
                     .under = {.bucket = url.bucket, .key = url.prefix()}};
  });
}

}  // namespace headgate
