#include "cli/frames.h"
#include "base/whole_number.h"

#include <fmt/format.h>

#include <cstdint>
#include <utility>

namespace headgate {

std::string frame_head(Frame kind, std::size_t bytes) {
  return fmt::format("{}{:08x}", std::to_underlying(kind), bytes);
}

std::string frame_of(Frame kind, std::string_view bytes) {
  return frame_head(kind, bytes.size()).append(bytes);
}

Status FrameReader::add(std::string_view bytes, const Sink& sink) {
  const auto take = [&](std::size_t count) {
    const std::string_view taken = bytes.substr(0, count);
    bytes.remove_prefix(taken.size());
    return taken;
  };
  while (!bytes.empty()) {
    if (head_.size() < frame_head_bytes) {
      head_ += take(frame_head_bytes - head_.size());
      if (head_.size() < frame_head_bytes) break;
      left_ =
          parse_whole<std::uint32_t>(std::string_view(head_).substr(1), 16).value_or(UINT32_MAX);
      if (left_ > frame_bytes_max) {
        return fail(Errc::usage, "that is not how the headgate command and its server talk.");
      }
    }
    const auto kind = static_cast<Frame>(head_.front());
    const std::string_view piece = take(left_);
    left_ -= piece.size();
    if (left_ == 0) head_.clear();
    if (kind == Frame::data) {
      HG_TRY(sink(kind, piece));
    } else {
      content_ += piece;
      if (left_ == 0) HG_TRY(sink(kind, std::exchange(content_, {})));
    }
  }
  return {};
}

}  // namespace headgate
