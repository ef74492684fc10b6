#include "source/api/record_pipe.h"

#include <utility>

namespace headgate {
namespace {

constexpr std::size_t pieces_max = 4;

}  // namespace

class RecordPipe::Reader final : public InputFile {
 public:
  explicit Reader(RecordPipe& pipe) : pipe_(pipe) {}

  [[nodiscard]] std::optional<std::uint64_t> size() const override { return std::nullopt; }
  Status check_unchanged() override { return {}; }

  Result<std::size_t> read(std::uint64_t /*offset*/, std::span<char> into) override {
    std::size_t filled = 0;
    while (filled < into.size()) {
      if (given_ == piece_.size()) {
        HG_TRY(pipe_.read(piece_));
        given_ = 0;
        if (piece_.empty()) break;
      }
      const std::size_t count = piece_.copy(&into[filled], into.size() - filled, given_);
      given_ += count;
      filled += count;
    }
    return filled;
  }

 private:
  RecordPipe& pipe_;
  std::string piece_;
  std::size_t given_ = 0;
};

Status RecordPipe::write(std::string& piece, const std::stop_token& stop) {
  if (piece.empty()) return {};
  std::unique_lock lock(mutex_);
  if (!changed_.wait(lock, stop, [&] { return pieces_.size() < pieces_max; })) {
    return fail(Errc::cancelled, "stopped.");
  }
  pieces_.push_back(std::exchange(piece, {}));
  if (!spares_.empty()) {
    piece = std::move(spares_.back());
    spares_.pop_back();
  }
  changed_.notify_all();
  return {};
}

void RecordPipe::close(bool is_whole) {
  const std::scoped_lock lock(mutex_);
  is_whole_ = is_whole;
  changed_.notify_all();
}

bool RecordPipe::wait_for_first() {
  std::unique_lock lock(mutex_);
  changed_.wait(lock, [&] { return !pieces_.empty() || is_whole_.has_value(); });
  return !pieces_.empty();
}

std::unique_ptr<InputFile> RecordPipe::reader() {
  return std::make_unique<Reader>(*this);
}

Status RecordPipe::read(std::string& piece) {
  std::unique_lock lock(mutex_);
  changed_.wait(lock, [&] { return !pieces_.empty() || is_whole_.has_value(); });
  if (is_whole_ == false) return fail(Errc::cancelled, "the pull did not reach its last page.");
  piece.clear();
  if (pieces_.empty()) return {};
  spares_.push_back(std::exchange(piece, std::move(pieces_.front())));
  pieces_.pop_front();
  changed_.notify_all();
  return {};
}

}  // namespace headgate
