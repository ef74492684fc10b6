#include "decode/text_blocks.h"

#include <fmt/format.h>

#include <array>

#include "decode/file_name.h"
#include "value/text.h"

namespace headgate {
namespace {

using namespace std::string_view_literals;

constexpr std::size_t magic_bytes = 4;

class RawStream final : public ByteStream {
 public:
  explicit RawStream(HashedInput& input) : input_(input) {}

 protected:
  Result<std::size_t> produce(std::span<char> into) override {
    if (given_ == block_.size() && into.size() == hash_block_bytes && !has_ended_) {
      return input_.read_block_into(next_index_++, into);
    }
    std::size_t filled = 0;
    while (filled < into.size()) {
      if (given_ == block_.size()) {
        if (has_ended_) break;
        HG_TRY(input_.read_block(next_index_++, block_));
        given_ = 0;
        has_ended_ = block_.size() < hash_block_bytes;
      }
      const std::size_t count =
          block_.view().substr(given_).copy(into.data() + filled, into.size() - filled);
      given_ += count;
      filled += count;
    }
    return filled;
  }

 private:
  HashedInput& input_;
  Buffer<char> block_;
  std::size_t given_ = 0;
  std::size_t next_index_ = 0;
  bool has_ended_ = false;
};

std::string encoding_of(std::string_view first_bytes, const std::string& otherwise) {
  constexpr std::array marks{
      std::pair{"\xEF\xBB\xBF"sv, ""}, std::pair{"\xFF\xFE\0\0"sv, "UTF-32LE"},
      std::pair{"\0\0\xFE\xFF"sv, "UTF-32BE"}, std::pair{"\xFF\xFE"sv, "UTF-16LE"},
      std::pair{"\xFE\xFF"sv, "UTF-16BE"}};
  for (const auto& [mark, encoding] : marks) {
    if (first_bytes.starts_with(mark)) return encoding;
  }
  return encoding_to_convert(otherwise);
}

}  // namespace

Compression compression_of(std::string_view first_bytes) {
  if (first_bytes.starts_with("\x1F\x8B")) return Compression::gzip;
  // The second is a skippable frame, with which pzstd begins.
  if (first_bytes == "\x28\xB5\x2F\xFD" || first_bytes == "\x50\x2A\x4D\x18")
    return Compression::zstd;
  return Compression::none;
}

std::string encoding_to_convert(const std::string& encoding) {
  return equals_ascii_lower(encoding, "utf-8") || equals_ascii_lower(encoding, "utf8") ? ""
                                                                                       : encoding;
}

Status HashedInput::read_block(std::size_t index, Buffer<char>& into) {
  into.resize(std::min(input_.size().value_or(hash_block_bytes), hash_block_bytes));
  into.resize(HG_TRY(read_block_into(index, into)));
  return {};
}

Result<std::size_t> HashedInput::read_block_into(std::size_t index, std::span<char> room) {
  const std::uint64_t offset = std::uint64_t{index} * hash_block_bytes;
  const std::optional<std::uint64_t> size = input_.size();
  const std::span into = room.first(size ? std::min(room.size(), *size - offset) : room.size());
  const std::size_t count = HG_TRY(input_.read(offset, into));
  if (size && count < into.size()) {
    return fail(Errc::bad_input,
                "the file changed while it was read. Send it again when it is whole.");
  }
  if (count == 0) return 0;
  const Digest digest = hash_block({into.data(), count});
  if (on_progress_) on_progress_(count);
  const std::scoped_lock lock(mutex_);
  if (digests_.size() <= index) digests_.resize(index + 1);
  digests_[index] = digest;
  bytes_ += count;
  return count;
}

Result<std::string> TextBlocks::first_bytes() {
  if (stream_) {
    const std::span<char> ahead = HG_TRY(stream_->peek(magic_bytes));
    return std::string(std::string_view(ahead).substr(0, magic_bytes));
  }
  std::string bytes(magic_bytes, '\0');
  bytes.resize(HG_TRY(input_.read(0, bytes)));
  return bytes;
}

Status TextBlocks::open(const std::string& encoding) {
  const auto take_stream = [&]() -> std::unique_ptr<ByteStream> {
    return stream_ ? std::move(stream_) : std::make_unique<RawStream>(raw_);
  };
  if (input_.size().value_or(0) > file_bytes_max) return file_too_large();
  if (!input_.size() || options_.block_bytes != hash_block_bytes) stream_ = take_stream();

  std::string first = HG_TRY(first_bytes());
  if (const Compression found = compression_of(first); found != Compression::none) {
    stream_ = found == Compression::gzip ? decompress_gzip(take_stream())
                                         : decompress_zstd(take_stream());
    first = HG_TRY(first_bytes());
  } else if (const Compression named = hints_of_name(options_.name).compression;
             named != Compression::none) {
    return fail(Errc::bad_input,
                fmt::format("the name says {}, but the content is not. Send the whole file again, "
                            "or rename it.",
                            named == Compression::gzip ? "gzip" : "zstd"));
  }

  encoding_ = encoding_of(first, encoding);
  if (!encoding_.empty()) stream_ = HG_TRY(transcode(take_stream(), encoding_));
  return {};
}

Result<bool> TextBlocks::next(TextBlock& block) {
  std::unique_lock lock(mutex_);
  if (ended_) return false;
  block.index = next_index_++;
  const std::uint64_t end = std::uint64_t{next_index_} * options_.block_bytes;
  if (stream_) {
    ended_ = true;  // A stream that has failed must not be read again.
    block.text.resize(options_.block_bytes);
    block.text.resize(HG_TRY(stream_->read(block.text)));
    if (end - options_.block_bytes + block.text.size() > file_bytes_max) return file_too_large();
    block.is_last = ended_ = block.text.size() < options_.block_bytes;
  } else {
    block.is_last = ended_ = end >= input_.size();
    lock.unlock();
    HG_TRY(raw_.read_block(block.index, block.text));
  }
  *block.text.end() = '\0';
  return true;
}

}  // namespace headgate
