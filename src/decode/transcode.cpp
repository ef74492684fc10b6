#include <fmt/format.h>
#include <iconv.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstring>
#include <ranges>

#include "decode/byte_stream.h"
#include "value/text.h"

namespace headgate {
namespace {

/// More than any character set takes for one character.
constexpr std::size_t character_bytes_max = 16;

/// Finds and copies the stretches of ASCII in a character set that writes it as single bytes, or as
/// UTF-16LE does. iconv takes 3 ns a character, and only one thread can run it on a file.
class AsciiStretches {
 public:
  AsciiStretches(iconv_t converter, std::string_view encoding) {
    if (equals_ascii_lower(encoding, "utf-16le")) {
      unit_bytes_ = 2;
      high_bits_ = 0xFF80'FF80'FF80'FF80U;
    } else if (is_plain_table(converter)) {
      unit_bytes_ = 1;
      high_bits_ = 0x8080'8080'8080'8080U;
    }
  }

  [[nodiscard]] std::size_t unit_bytes() const { return unit_bytes_; }

  /// Returns how many characters it copied from the front.
  std::size_t copy(std::string_view text, char* to) const {
    std::size_t size = 0;
    for (; is_ascii_at(text, size); size += piece_bytes) {
      if (unit_bytes_ == 1) {
        std::memcpy(to + size, &text[size], piece_bytes);
      } else {
        const auto units = read_unaligned<std::array<std::uint16_t, piece_bytes / 2>>(&text[size]);
        std::ranges::copy(units, to + (size / 2));
      }
    }
    return size == 0 ? 0 : size / unit_bytes_;
  }

  [[nodiscard]] std::size_t distance_to_next(std::string_view text) const {
    std::size_t at = unit_bytes_ == 0 ? text.size() : 0;
    while (at < text.size() && !is_ascii_at(text, at)) at += piece_bytes;
    return std::min(at, text.size());
  }

 private:
  static constexpr std::size_t piece_bytes = 16;

  /// Whether each byte by itself is at once a character or an error, and ASCII is itself.
  static bool is_plain_table(iconv_t converter) {
    return std::ranges::all_of(std::views::iota(0, 256), [converter](int code) {
      char byte = static_cast<char>(code);
      std::array<char, character_bytes_max> text{};
      char* from = &byte;
      char* to = text.data();
      std::size_t from_left = 1;
      std::size_t to_left = text.size();
      const bool is_error =
          std::cmp_equal(iconv(converter, &from, &from_left, &to, &to_left), SIZE_MAX) &&
          errno == EILSEQ;
      iconv(converter, nullptr, nullptr, nullptr, nullptr);
      const std::string_view made(text.data(), to);
      return code < 0x80 ? made == std::string_view(&byte, 1) : is_error || !made.empty();
    });
  }

  [[nodiscard]] bool is_ascii_at(std::string_view text, std::size_t at) const {
    return unit_bytes_ != 0 && at + piece_bytes <= text.size() &&
           ((read_unaligned<std::uint64_t>(&text[at]) |
             read_unaligned<std::uint64_t>(&text[at + 8])) &
            high_bits_) == 0;
  }

  /// Zero in any other character set.
  std::size_t unit_bytes_ = 0;
  std::uint64_t high_bits_ = 0;
};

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
    bool stopped = false;
    while (from_left > 0 && !stopped) {
      const std::size_t copied = ascii_.copy({from, from_left}, to);
      from += copied * ascii_.unit_bytes();
      from_left -= copied * ascii_.unit_bytes();
      to += copied;
      to_left -= copied;
      const std::size_t given = ascii_.distance_to_next({from, from_left});
      std::size_t left = given;
      stopped = std::cmp_equal(iconv(handle_.get(), &from, &left, &to, &to_left), SIZE_MAX);
      from_left -= given - left;
      // Only the input's last character may be cut short.
      if (stopped && left < from_left) errno = EILSEQ;
    }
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
      : handle_(handle, &iconv_close), encoding_(std::move(encoding)), ascii_(handle, encoding_) {}

  std::unique_ptr<void, decltype(&iconv_close)> handle_;
  std::string encoding_;
  AsciiStretches ascii_;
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
