#pragma once

#include <condition_variable>
#include <deque>
#include <memory>
#include <mutex>
#include <optional>
#include <stop_token>
#include <string>
#include <vector>

#include "base/result.h"
#include "storage/input_file.h"

namespace headgate {

/// Carries text from the thread that pulls it to a load, through a few pieces of memory.
class RecordPipe {
 public:
  /// Takes `piece`, and leaves an empty one. Waits while the load is behind, until `stop`.
  [[nodiscard]] Status write(std::string& piece, const std::stop_token& stop);
  /// Unless `is_whole`, the reader fails with Errc::cancelled, so that its load leaves no trace.
  void close(bool is_whole);

  /// Waits for the first piece or the end, and says whether a piece came.
  [[nodiscard]] bool wait_for_first();
  /// A stream, which the pipe must outlive.
  [[nodiscard]] std::unique_ptr<InputFile> reader();

 private:
  class Reader;

  /// Gives `piece` back, and takes the next, which is empty at the end.
  [[nodiscard]] Status read(std::string& piece);

  std::mutex mutex_;
  std::condition_variable_any changed_;
  std::deque<std::string> pieces_;
  std::vector<std::string> spares_;
  /// Set once it is closed.
  std::optional<bool> is_whole_;
};

}  // namespace headgate
