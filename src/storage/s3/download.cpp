#include <algorithm>
#include <condition_variable>
#include <deque>
#include <map>
#include <mutex>
#include <thread>

#include "base/buffer.h"
#include "base/workers.h"
#include "storage/s3/bucket.h"
#include "storage/s3/bucket_calls.h"

namespace headgate {
namespace {

/// A large object is fetched in pieces of this size, and one that is no larger, whole.
constexpr std::uint64_t piece_bytes = 8 << 20;
/// Whoever reads no further than this may want no more than a sample.
constexpr std::uint64_t sample_bytes = 1 << 20;
/// Threads that share a file do not keep strictly in order.
constexpr std::uint64_t pieces_kept_behind = 1;
constexpr std::size_t objects_ahead_max = 1024;
constexpr std::uint64_t objects_ahead_bytes_max = 48 << 20;

/// One connection to a distant store is far slower than one core decodes.
std::size_t connections_per_file() {
  static const std::size_t count = std::clamp<std::size_t>(4 * core_count(), 8, 32);
  return count;
}

/// A range of an object. Whoever first needs its bytes fetches them, and others wait for that.
class Piece {
 public:
  Piece(S3Object object, std::uint64_t offset, Buffer<char> memory = {})
      : object_(std::move(object)), offset_(offset), bytes_(std::move(memory)) {}

  Result<std::string_view> bytes(const Bucket& bucket) {
    std::call_once(once_, [&] {
      bytes_.resize(std::min(piece_bytes, object_.size - offset_));
      status_ = bucket.read(object_, offset_, bytes_);
    });
    HG_TRY(status_);
    return bytes_.view();
  }
  Buffer<char> take_memory() { return std::move(bytes_); }

 private:
  S3Object object_;
  std::uint64_t offset_;
  Buffer<char> bytes_;
  std::once_flag once_;
  Status status_;
};

/// Memory to be used again, since fresh pages cost more than filling them does. Thread-safe.
class Spares {
 public:
  Buffer<char> take() {
    const std::scoped_lock lock(mutex_);
    if (buffers_.empty()) return {};
    Buffer<char> buffer = std::move(buffers_.back());
    buffers_.pop_back();
    return buffer;
  }
  void give(Buffer<char> buffer) {
    const std::scoped_lock lock(mutex_);
    buffers_.push_back(std::move(buffer));
  }

 private:
  std::mutex mutex_;
  std::vector<Buffer<char>> buffers_;
};

/// Threads that fetch pieces before they are needed, but for those that have been dropped.
class Fetchers {
 public:
  Fetchers(const Bucket& bucket, std::size_t threads_max)
      : forward_stop_(BucketCalls::stop_of(bucket), [this] { stop_.request_stop(); }),
        bucket_(bucket.until(stop_.get_token())),
        threads_max_(threads_max) {}
  Fetchers(Fetchers&&) = delete;
  ~Fetchers() { stop_.request_stop(); }

  [[nodiscard]] const Bucket& bucket() const { return bucket_; }

  void add(const std::shared_ptr<Piece>& piece) {
    const std::scoped_lock lock(mutex_);
    waiting_.emplace_back(piece);
    if (waiting_.size() > idle_ && threads_.size() < threads_max_) {
      threads_.emplace_back([this] { work(); });
    }
    changed_.notify_one();
  }

 private:
  void work() {
    while (true) {
      std::unique_lock lock(mutex_);
      ++idle_;
      changed_.wait(lock, stop_.get_token(), [&] { return !waiting_.empty(); });
      --idle_;
      if (stop_.stop_requested()) return;
      const std::shared_ptr<Piece> piece = waiting_.front().lock();
      waiting_.pop_front();
      lock.unlock();
      if (piece) std::ignore = piece->bytes(bucket_);  // Its reader learns of a failure.
    }
  }

  std::stop_source stop_;
  std::stop_callback<std::function<void()>> forward_stop_;
  Bucket bucket_;
  std::size_t threads_max_;
  std::mutex mutex_;
  std::condition_variable_any changed_;
  std::deque<std::weak_ptr<Piece>> waiting_;
  std::size_t idle_ = 0;
  std::vector<std::jthread> threads_;
};

/// Every read is of one version, so there is nothing left to check.
class PinnedInput : public InputFile {
 public:
  explicit PinnedInput(std::uint64_t size) : size_(size) {}
  [[nodiscard]] std::optional<std::uint64_t> size() const final { return size_; }
  Status check_unchanged() final { return {}; }

 private:
  std::uint64_t size_;
};

class SmallInput final : public PinnedInput {
 public:
  SmallInput(Bucket bucket, std::uint64_t size, std::shared_ptr<Piece> whole,
             std::shared_ptr<const void> kept_alive = nullptr)
      : PinnedInput(size),
        bucket_(std::move(bucket)),
        whole_(std::move(whole)),
        kept_alive_(std::move(kept_alive)) {}

  Result<std::size_t> read(std::uint64_t offset, std::span<char> into) override {
    const std::string_view bytes = HG_TRY(whole_->bytes(bucket_));
    return offset < bytes.size() ? bytes.copy(into.data(), into.size(), offset) : 0;
  }

 private:
  Bucket bucket_;
  std::shared_ptr<Piece> whole_;
  std::shared_ptr<const void> kept_alive_;
};

/// Keeps a window of pieces ahead of a reader that goes forward. Other reads fetch their own range.
class LargeInput final : public PinnedInput {
 public:
  LargeInput(const Bucket& bucket, S3Object object)
      : PinnedInput(object.size),
        object_(std::move(object)),
        fetchers_(bucket, connections_per_file()) {}

  Result<std::size_t> read(std::uint64_t offset, std::span<char> into) override {
    if (offset >= object_.size) return 0;
    into = into.first(std::min<std::uint64_t>(into.size(), object_.size - offset));
    for (std::span<char> rest = into; !rest.empty();) {
      const std::shared_ptr<Piece> piece = piece_at(offset, rest.size());
      if (!piece) {
        HG_TRY(fetchers_.bucket().read(object_, offset, rest));
        break;
      }
      const std::string_view bytes = HG_TRY(piece->bytes(fetchers_.bucket()));
      const std::size_t count = bytes.copy(rest.data(), rest.size(), offset % piece_bytes);
      offset += count;
      rest = rest.subspan(count);
    }
    return into.size();
  }

 private:
  /// Null for a read that is out of order.
  std::shared_ptr<Piece> piece_at(std::uint64_t offset, std::size_t wanted) {
    const std::uint64_t index = offset / piece_bytes;
    const std::scoped_lock lock(mutex_);
    if (!window_.contains(index)) {
      const bool goes_on = offset == 0 || offset == stray_end_;
      stray_end_ = offset + wanted;
      if (!goes_on) return nullptr;
      if (!window_.empty() && index < window_.begin()->first) window_.clear();
    }
    window_.erase(window_.begin(),
                  window_.lower_bound(index - std::min(index, pieces_kept_behind)));
    const std::uint64_t end = index + 1 + (offset < sample_bytes ? 0 : connections_per_file());
    for (std::uint64_t next = index; next < end && next * piece_bytes < object_.size; ++next) {
      if (window_.contains(next)) continue;
      const auto piece = make_piece(next);
      window_.emplace(next, piece);
      if (next > index) fetchers_.add(piece);
    }
    return window_.at(index);
  }

  /// Its memory is used again once nobody reads it.
  std::shared_ptr<Piece> make_piece(std::uint64_t index) {
    return {new Piece(object_, index * piece_bytes, spares_.take()),
            [this](Piece* piece) { spares_.give(std::unique_ptr<Piece>(piece)->take_memory()); }};
  }

  Spares spares_;
  S3Object object_;
  std::mutex mutex_;
  std::map<std::uint64_t, std::shared_ptr<Piece>> window_;
  std::uint64_t stray_end_ = 0;
  Fetchers fetchers_;
};

/// Objects that are likely to be opened in order.
class Procession : public std::enable_shared_from_this<Procession> {
 public:
  Procession(const Bucket& bucket, std::vector<S3Object> objects)
      : bucket_(bucket),
        objects_(std::move(objects)),
        fetchers_(bucket, 2 * connections_per_file()) {}

  std::unique_ptr<InputFile> open(std::size_t index) {
    const S3Object& object = objects_[index];
    const std::scoped_lock lock(mutex_);
    // Those passed over by a little may yet be opened by another thread.
    while (!ahead_.empty() && ahead_.begin()->first + objects_behind_max < index) {
      take(ahead_.begin()->first);
    }
    std::shared_ptr<Piece> piece = take(index);
    if (!piece && is_small(object)) {
      piece = std::make_shared<Piece>(object, 0);
      if (objects_.size() > 1) fetchers_.add(piece);
    }
    next_ = std::max(next_, index + 1);
    fetch_ahead();
    if (!piece) return bucket_.open(object);
    return std::make_unique<SmallInput>(fetchers_.bucket(), object.size, piece, shared_from_this());
  }

 private:
  static constexpr std::size_t objects_behind_max = 64;

  static bool is_small(const S3Object& object) { return object.size <= piece_bytes; }

  std::shared_ptr<Piece> take(std::size_t index) {
    auto node = ahead_.extract(index);
    if (!node) return nullptr;
    ahead_bytes_ -= objects_[index].size;
    return std::move(node.mapped());
  }

  void fetch_ahead() {
    for (; next_ < objects_.size() && ahead_.size() < objects_ahead_max &&
           ahead_bytes_ < objects_ahead_bytes_max;
         ++next_) {
      if (!is_small(objects_[next_])) continue;
      ahead_bytes_ += objects_[next_].size;
      fetchers_.add(ahead_[next_] = std::make_shared<Piece>(objects_[next_], 0));
    }
  }

  Bucket bucket_;
  std::vector<S3Object> objects_;
  std::mutex mutex_;
  /// Asked for, and not yet opened.
  std::map<std::size_t, std::shared_ptr<Piece>> ahead_;
  std::uint64_t ahead_bytes_ = 0;
  std::size_t next_ = 0;
  Fetchers fetchers_;
};

}  // namespace

std::unique_ptr<InputFile> Bucket::open(S3Object object) const {
  if (object.size > piece_bytes) return std::make_unique<LargeInput>(*this, std::move(object));
  return std::make_unique<SmallInput>(*this, object.size, std::make_shared<Piece>(object, 0));
}

std::vector<Opener> open_in_turn(const Bucket& bucket, std::vector<S3Object> objects) {
  std::vector<Opener> openers(objects.size());
  const auto procession = std::make_shared<Procession>(bucket, std::move(objects));
  for (std::size_t index = 0; index < openers.size(); ++index) {
    openers[index] = [procession, index] { return procession->open(index); };
  }
  return openers;
}

}  // namespace headgate
