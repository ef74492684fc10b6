#pragma once

#include <cstddef>
#include <functional>
#include <string>
#include <string_view>

#include "base/result.h"

// The two bodies of `POST /v1/commands` are frames: a letter, a length in eight hexadecimal digits,
// and that many bytes.

namespace headgate {

inline constexpr std::string_view commands_path = "/v1/commands";

enum class Frame : char {
  word = 'w',     ///< To the server: one word of the command line.
  file = 'f',     ///< To the server: a file's name, a NUL and its canonical path. Its data follows.
  data = 'd',     ///< Part of the file that was last named, or of the command's export.
  output = 'o',   ///< From the server: standard output.
  message = 'm',  ///< From the server: a line for standard error.
  exit = 'x',     ///< From the server, last: the exit status, as a digit.
};

inline constexpr std::size_t frame_bytes_max = 64 << 20;
inline constexpr std::size_t frame_head_bytes = 9;

[[nodiscard]] std::string frame_head(Frame kind, std::size_t bytes);
[[nodiscard]] std::string frame_of(Frame kind, std::string_view bytes);

class FrameReader {
 public:
  using Sink = std::function<Status(Frame kind, std::string_view bytes)>;

  /// Gives `sink` the frames that `bytes` completes, but data as it comes, without a copy. Fails
  /// with Errc::usage if they are none.
  [[nodiscard]] Status add(std::string_view bytes, const Sink& sink);
  [[nodiscard]] bool is_between_frames() const { return head_.empty(); }

 private:
  std::string head_;
  std::string content_;
  std::size_t left_ = 0;
};

}  // namespace headgate
