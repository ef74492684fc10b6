#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "base/buffer.h"
#include "base/hash.h"
#include "decode/byte_stream.h"
#include "decode/decode.h"
#include "decode/file_name.h"

namespace headgate {

/// An input's bytes as they were sent, hashed as they are read. Thread-safe for a file.
class HashedInput {
 public:
  HashedInput(InputFile& input, std::function<void(std::size_t)> on_progress)
      : input_(input), on_progress_(std::move(on_progress)) {}

  /// Reads the hash block of that number.
  [[nodiscard]] Status read_block(std::size_t index, Buffer<char>& into);
  /// The same into room for a whole block. Returns its size.
  [[nodiscard]] Result<std::size_t> read_block_into(std::size_t index, std::span<char> room);

  /// Once every block has been read.
  [[nodiscard]] Digest hash() const { return hash_of_blocks(digests_); }
  [[nodiscard]] std::uint64_t bytes() const { return bytes_; }

 private:
  InputFile& input_;
  std::function<void(std::size_t)> on_progress_;
  std::mutex mutex_;
  std::vector<Digest> digests_;
  std::uint64_t bytes_ = 0;
};

struct TextBlock {
  /// Followed by a NUL.
  Buffer<char> text;
  std::size_t index = 0;
  bool is_last = false;
};

/// Deals out an input as blocks of text: decompressed, and UTF-8 unless the producer erred. A
/// plain file is read by all workers at once, and any other input by one at a time.
class TextBlocks {
 public:
  TextBlocks(InputFile& input, const DecodeOptions& options)
      : input_(input), options_(options), raw_(input, options.on_progress) {}

  /// Comes first. `encoding` applies unless the text has a byte-order mark.
  [[nodiscard]] Status open(const std::string& encoding);

  /// False once the last block has been dealt. Thread-safe.
  [[nodiscard]] Result<bool> next(TextBlock& block);

  /// What the text is being converted from; empty for nothing.
  [[nodiscard]] const std::string& encoding() const { return encoding_; }
  [[nodiscard]] const HashedInput& raw() const { return raw_; }

 private:
  [[nodiscard]] Result<std::string> first_bytes();

  InputFile& input_;
  const DecodeOptions& options_;
  HashedInput raw_;
  std::string encoding_;
  /// Null for a plain file.
  std::unique_ptr<ByteStream> stream_;
  std::mutex mutex_;
  std::size_t next_index_ = 0;
  bool ended_ = false;
};

/// What a file's first four bytes say.
[[nodiscard]] Compression compression_of(std::string_view first_bytes);

/// The character set that a contract's `encoding` asks to convert from; empty for UTF-8.
[[nodiscard]] std::string encoding_to_convert(const std::string& encoding);

}  // namespace headgate
