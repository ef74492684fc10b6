#include "table/parquet/page_compressor.h"

#include <snappy.h>

#include <cstdint>

#include "table/parquet/packing.h"
#include "table/short_hash.h"

namespace headgate {
namespace {

/// Compression that saves less than this is not worth its time, here or in every reader.
constexpr std::size_t saving_percent_min = 15;
constexpr std::size_t pages_between_samples = 63;
/// A shorter page says little about the next.
constexpr std::size_t sample_bytes_min = 4096;

}  // namespace

void append_as_literal(std::string_view bytes, Buffer<char>& out) {
  constexpr char literal_with_four_length_bytes = static_cast<char>(63 << 2);
  append_varint(bytes.size(), out);
  if (bytes.empty()) return;
  out.push_back(literal_with_four_length_bytes);
  write_unaligned<std::uint32_t>(bytes.size() - 1, out.extend(sizeof(std::uint32_t)));
  out.append(bytes);
}

void PageCompressor::append(std::string_view page, Buffer<char>& out) {
  if (pages_to_skip_ > 0) {
    --pages_to_skip_;
    append_as_literal(page, out);
    return;
  }
  const std::size_t start = out.size();
  std::size_t size = 0;
  snappy::RawCompress(page.data(), page.size(),
                      out.extend(snappy::MaxCompressedLength(page.size())), &size);
  out.resize(start + size);
  if (page.size() >= sample_bytes_min && size * 100 > page.size() * (100 - saving_percent_min)) {
    pages_to_skip_ = pages_between_samples;
  }
}

}  // namespace headgate
