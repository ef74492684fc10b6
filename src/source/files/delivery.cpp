#include "source/files/delivery.h"

#include <deque>
#include <mutex>
#include <vector>

#include "net/backoff.h"
#include "source/files/settling.h"

namespace headgate {
namespace {

/// What the place had to say while some files were read. Thread-safe.
class Mishaps {
 public:
  explicit Mishaps(std::size_t files) : of_files_(files) {}

  template <class T>
  Result<T> note(std::size_t file, Result<T> result) {
    if (result) return result;
    const std::scoped_lock lock(mutex_);
    const bool is_files_own = is_gone_or_changed(result.error()) || is_unreadable(result.error());
    if (is_files_own) {
      of_files_[file] = result.error();
    } else if (outage_) {
      outage_ = std::unexpected(result.error());
    }
    return result;
  }
  void clear(std::size_t file) {
    const std::scoped_lock lock(mutex_);
    of_files_[file].reset();
  }

  [[nodiscard]] Status outage() const {
    const std::scoped_lock lock(mutex_);
    return outage_;
  }
  [[nodiscard]] bool has(std::size_t file, bool (*is_such)(const Error&)) const {
    const std::scoped_lock lock(mutex_);
    const std::optional<Error>& error = of_files_[file];
    return error && is_such(*error);
  }

 private:
  mutable std::mutex mutex_;
  Status outage_;
  std::vector<std::optional<Error>> of_files_;
};

class WatchedInput final : public InputFile {
 public:
  struct Context {
    Mishaps* mishaps;
    std::size_t file;
    Micros settled_at;
    std::stop_token stop;
  };

  WatchedInput(std::unique_ptr<InputFile> input, Context context)
      : input_(std::move(input)), context_(std::move(context)) {}

  [[nodiscard]] std::optional<std::uint64_t> size() const override { return input_->size(); }

  Result<std::size_t> read(std::uint64_t offset, std::span<char> into) override {
    // Else each file of a group would wait for the same dead server.
    HG_TRY(context_.mishaps->outage());
    return context_.mishaps->note(context_.file, input_->read(offset, into));
  }

  Status check_unchanged() override {
    HG_TRY(context_.mishaps->outage());
    const Micros left = context_.settled_at - steady_now();
    const bool is_stopped = left > 0 && !pause_for(left, context_.stop);
    return context_.mishaps->note(
        context_.file, is_stopped ? fail(Errc::cancelled, "stopped.") : input_->check_unchanged());
  }

 private:
  std::unique_ptr<InputFile> input_;
  Context context_;
};

class Courier {
 public:
  Courier(Turn& turn, Place& place, std::string_view owner, std::span<FileDelivery> deliveries)
      : turn_(turn),
        place_(place),
        owner_(owner),
        deliveries_(deliveries),
        mishaps_(deliveries.size()) {}

  Status run(TableId table, const LoadOptions& options) {
    std::deque<std::size_t> left;
    for (std::size_t file = 0; file < deliveries_.size(); ++file) left.push_back(file);
    const OutcomeSink sink = [&](const LoadOutcome& outcome) {
      deliveries_[left.front()].outcome = known(left.front(), outcome.record);
      left.pop_front();
      if (turn_.on_outcome) turn_.on_outcome(outcome);
    };
    while (!left.empty()) {
      std::vector<Arrival> arrivals;
      arrivals.reserve(left.size());
      for (const std::size_t file : left) arrivals.push_back(arrival_of(file));
      Status loaded = load(turn_.home, table, arrivals, options, sink);
      if (loaded) break;
      HG_TRY(mishaps_.outage());
      const auto is_withdrawn = [&](std::size_t file) {
        return mishaps_.has(file, is_gone_or_changed);
      };
      if (std::erase_if(left, is_withdrawn) == 0) return loaded;
    }
    return {};
  }

 private:
  Arrival arrival_of(std::size_t file) {
    Arrival arrival = deliveries_[file].arrival;
    arrival.open = [this, file] { return open(file); };
    arrival.on_commit = [this, file](Transaction& transaction, const LoadRecord& load) -> Status {
      if (!mishaps_.outage() || mishaps_.has(file, is_gone_or_changed)) {
        return fail(Errc::unavailable, "a file could not be read to its end.");
      }
      const auto path = path_within(place_.root(), deliveries_[file].file.path);
      return remember_file(transaction, owner_, path.value_or(""), known(file, load));
    };
    return arrival;
  }

  Result<std::unique_ptr<InputFile>> open(std::size_t file) {
    HG_TRY(mishaps_.outage());
    mishaps_.clear(file);
    const FileDelivery& delivery = deliveries_[file];
    return std::make_unique<WatchedInput>(HG_TRY(mishaps_.note(file, place_.open(delivery.file))),
                                          WatchedInput::Context{.mishaps = &mishaps_,
                                                                .file = file,
                                                                .settled_at = delivery.settled_at,
                                                                .stop = turn_.stop});
  }

  [[nodiscard]] KnownFile known(std::size_t file, const LoadRecord& load) const {
    const FileDelivery& delivery = deliveries_[file];
    Fate fate = fate_of(load.status);
    if (!delivery.arrival.ignored_because.empty()) fate = Fate::unwanted;
    if (fate == Fate::faulty && mishaps_.has(file, is_unreadable)) fate = Fate::unreadable;
    return {.table = load.table,
            .load = load.id,
            .fate = fate,
            .size = delivery.file.size,
            .modified = delivery.file.modified,
            .version = delivery.file.version,
            .is_confirmed = true};
  }

  Turn& turn_;
  Place& place_;
  std::string_view owner_;
  std::span<FileDelivery> deliveries_;
  Mishaps mishaps_;
};

}  // namespace

Status deliver(Turn& turn, Place& place, TableId table, std::string_view owner,
               const LoadOptions& options, std::span<FileDelivery> deliveries) {
  std::vector<const PlacedFile*> wanted;
  for (const FileDelivery& delivery : deliveries) {
    if (delivery.arrival.ignored_because.empty()) wanted.push_back(&delivery.file);
  }
  place.expect(wanted);
  Status delivered = Courier(turn, place, owner, deliveries).run(table, options);
  place.expect({});
  return delivered;
}

}  // namespace headgate
