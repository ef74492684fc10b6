#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <string>
#include <string_view>

#include "base/buffer.h"
#include "base/result.h"

namespace headgate {

/// Bytes that are read once and in order, with a buffer to look ahead in.
class ByteStream {
 public:
  virtual ~ByteStream() = default;

  /// Fills `into` and returns the count, which is short only at the end.
  [[nodiscard]] Result<std::size_t> read(std::span<char> into);

  /// The next bytes, which stay to be read: at least `wanted` unless the stream ends sooner.
  [[nodiscard]] Result<std::span<char>> peek(std::size_t wanted = 1);
  void skip(std::size_t count) { skipped_ += count; }

 protected:
  /// As read(), past the buffer. It is not called again after a short count.
  [[nodiscard]] virtual Result<std::size_t> produce(std::span<char> into) = 0;

 private:
  [[nodiscard]] Result<std::size_t> produce_unless_ended(std::span<char> into);

  Buffer<char> ahead_;
  std::size_t skipped_ = 0;
  bool ended_ = false;
};

/// These fail with Errc::bad_input where their source is damaged or cut short. They read every
/// member or frame.
[[nodiscard]] std::unique_ptr<ByteStream> decompress_gzip(std::unique_ptr<ByteStream> source);
[[nodiscard]] std::unique_ptr<ByteStream> decompress_zstd(std::unique_ptr<ByteStream> source);

/// The text as UTF-8. Reading fails with Errc::bad_input at bytes that `encoding` does not have.
[[nodiscard]] Result<std::unique_ptr<ByteStream>> transcode(std::unique_ptr<ByteStream> source,
                                                            const std::string& encoding);
/// The same for a short text.
[[nodiscard]] Result<std::string> transcode(std::string_view bytes, const std::string& encoding);

}  // namespace headgate
