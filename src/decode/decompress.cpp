#include <fmt/format.h>
#include <isa-l/igzip_lib.h>
#include <zstd.h>
#include <zstd_errors.h>

#include <algorithm>
#include <new>

#include "decode/byte_stream.h"
#include "decode/input_limits.h"

namespace headgate {
namespace {

std::unexpected<Error> damaged(std::string_view format, std::string_view how) {
  return fail(Errc::bad_input,
              fmt::format("the {} data {}. Send the whole file again.", format, how));
}

class GzipStream final : public ByteStream {
 public:
  explicit GzipStream(std::unique_ptr<ByteStream> source) : source_(std::move(source)) {
    start_member();
  }

 protected:
  Result<std::size_t> produce(std::span<char> into) override {
    std::size_t filled = 0;
    while (filled < into.size()) {
      if (state_.block_state == ISAL_BLOCK_FINISH) {
        if (!HG_TRY(find_next_member())) break;
        start_member();
      }
      // A whole header in view spares ISA-L from having to resume one.
      const std::span<char> input = HG_TRY(source_->peek(in_header_ ? 128 << 10 : 1));
      in_header_ = false;
      state_.next_in = reinterpret_cast<std::uint8_t*>(input.data());
      state_.avail_in = input.size();
      state_.next_out = reinterpret_cast<std::uint8_t*>(into.data() + filled);
      state_.avail_out = into.size() - filled;
      if (const int code = isal_inflate(&state_); code != ISAL_DECOMP_OK) {
        return damaged("gzip",
                       code == ISAL_INCORRECT_CHECKSUM ? "fails its checksum" : "is damaged");
      }
      source_->skip(input.size() - state_.avail_in);
      filled = into.size() - state_.avail_out;
      if (input.empty() && filled < into.size() && state_.block_state != ISAL_BLOCK_FINISH) {
        return damaged("gzip", "is cut short");
      }
    }
    return filled;
  }

 private:
  void start_member() {
    isal_inflate_init(&state_);
    state_.crc_flag = ISAL_GZIP;
    in_header_ = true;
  }

  /// Passes over the zeros with which some tools pad a file.
  Result<bool> find_next_member() {
    while (true) {
      const std::span<char> input = HG_TRY(source_->peek());
      if (input.empty()) return false;
      const auto data = std::ranges::find_if(input, [](char byte) { return byte != 0; });
      source_->skip(data - input.begin());
      if (data != input.end()) return true;
    }
  }

  std::unique_ptr<ByteStream> source_;
  inflate_state state_{};
  bool in_header_ = false;
};

class ZstdStream final : public ByteStream {
 public:
  explicit ZstdStream(std::unique_ptr<ByteStream> source) : source_(std::move(source)) {
    if (!context_) throw std::bad_alloc();
  }

 protected:
  Result<std::size_t> produce(std::span<char> into) override {
    ZSTD_outBuffer out{.dst = into.data(), .size = into.size(), .pos = 0};
    while (out.pos < out.size) {
      const std::span<char> input = HG_TRY(source_->peek());
      if (between_frames_) {
        if (input.empty()) break;
        const auto declared = ZSTD_getFrameContentSize(input.data(), input.size());
        if (declared > file_bytes_max && declared < ZSTD_CONTENTSIZE_ERROR) return file_too_large();
      }
      ZSTD_inBuffer in{.src = input.data(), .size = input.size(), .pos = 0};
      const std::size_t code = ZSTD_decompressStream(context_.get(), &out, &in);
      if (ZSTD_getErrorCode(code) == ZSTD_error_memory_allocation) throw std::bad_alloc();
      if (ZSTD_isError(code) != 0) {
        return damaged("zstd", fmt::format("cannot be read ({})", ZSTD_getErrorName(code)));
      }
      source_->skip(in.pos);
      between_frames_ = code == 0;
      if (input.empty() && out.pos < out.size && !between_frames_) {
        return damaged("zstd", "is cut short");
      }
    }
    return out.pos;
  }

 private:
  std::unique_ptr<ByteStream> source_;
  std::unique_ptr<ZSTD_DCtx, decltype(&ZSTD_freeDCtx)> context_{ZSTD_createDCtx(), &ZSTD_freeDCtx};
  bool between_frames_ = true;
};

}  // namespace

std::unique_ptr<ByteStream> decompress_gzip(std::unique_ptr<ByteStream> source) {
  return std::make_unique<GzipStream>(std::move(source));
}

std::unique_ptr<ByteStream> decompress_zstd(std::unique_ptr<ByteStream> source) {
  return std::make_unique<ZstdStream>(std::move(source));
}

}  // namespace headgate
