#include <fmt/format.h>
#include <iconv.h>

#include <cerrno>

#include "decode/byte_stream.h"
#include "value/text.h"

namespace headgate {
namespace {

/// More than any character set takes for one character.
constexpr std::size_t character_bytes_max = 16;

class Converter {
 public:
  static Result<Converter> open(const std::string& encoding) {
    iconv_t handle = iconv_open("UTF-8", encoding.c_str());
    if (reinterpret_cast<std::intptr_t>(handle) == -1) {
      return fail(Errc::invalid_contract,
                  fmt::format("encoding: {} is not a known character set", enquote(encoding)));
    }
    return Converter(handle, encoding);
  }

  /// Appends to `out` and returns how much it took: all but a character that is not whole yet.
  Result<std::size_t> convert(std::span<char> input, bool is_last, Buffer<char>& out) {
    char* from = input.data();
    std::size_t from_left = input.size();
    std::size_t to_left = (input.size() + 1) * character_bytes_max;
    char* to = out.extend(to_left);
    const bool stopped =
        std::cmp_equal(iconv(handle_.get(), &from, &from_left, &to, &to_left), SIZE_MAX);
    offset_ += input.size() - from_left;
    if (stopped && (errno != EINVAL || is_last)) {
      return fail(
          Errc::bad_input,
          fmt::format("the text is not {} at byte {}. Send the whole file in that character "
                      "set, or change the contract's `encoding`.",
                      encoding_, offset_ + 1));
    }
    // Some character sets hold a letter back in case an accent follows.
    if (is_last) iconv(handle_.get(), nullptr, nullptr, &to, &to_left);
    out.resize(to - out.data());
    return input.size() - from_left;
  }

 private:
  Converter(iconv_t handle, std::string encoding)
      : handle_(handle, &iconv_close), encoding_(std::move(encoding)) {}

  std::unique_ptr<void, decltype(&iconv_close)> handle_;
  std::string encoding_;
  std::uint64_t offset_ = 0;
};

class TranscodedStream final : public ByteStream {
 public:
  TranscodedStream(std::unique_ptr<ByteStream> source, Converter converter)
      : source_(std::move(source)), converter_(std::move(converter)) {}

 protected:
  Result<std::size_t> produce(std::span<char> into) override {
    std::size_t filled = 0;
    while (true) {
      const std::size_t count =
          text_.view().substr(given_).copy(into.data() + filled, into.size() - filled);
      given_ += count;
      filled += count;
      if (filled == into.size() || source_ended_) return filled;
      const std::span<char> input = HG_TRY(source_->peek(character_bytes_max));
      source_ended_ = input.size() < character_bytes_max;
      text_.clear();
      given_ = 0;
      source_->skip(HG_TRY(converter_.convert(input, source_ended_, text_)));
    }
  }

 private:
  std::unique_ptr<ByteStream> source_;
  Converter converter_;
  Buffer<char> text_;
  std::size_t given_ = 0;
  bool source_ended_ = false;
};

}  // namespace

Result<std::unique_ptr<ByteStream>> transcode(std::unique_ptr<ByteStream> source,
                                              const std::string& encoding) {
  Converter converter = HG_TRY(Converter::open(encoding));
  return std::make_unique<TranscodedStream>(std::move(source), std::move(converter));
}

Result<std::string> transcode(std::string_view bytes, const std::string& encoding) {
  Converter converter = HG_TRY(Converter::open(encoding));
  Buffer<char> input(bytes);
  Buffer<char> text;
  HG_TRY(converter.convert(input, true, text));
  return std::string(text.view());
}

}  // namespace headgate
