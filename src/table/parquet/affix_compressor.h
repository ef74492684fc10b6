#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>

#include "base/buffer.h"

namespace headgate {

/// How many bytes at each end of a value pick the earlier value to compare it with. The first
/// four bytes of a value are its length.
struct AffixKeys {
  std::uint8_t prefix_bytes = 12;
  std::uint8_t suffix_bytes = 8;
};

/// A PLAIN page of texts: anything, then each text behind its length. It is followed by padding.
struct TextPage {
  std::string_view bytes;
  /// Where the first length stands.
  std::size_t texts_offset = 0;
  /// Only their sizes are used.
  std::span<const std::string_view> texts;
};

/// Appends a page in Snappy's format, writing each value as the beginning of an earlier one, a
/// literal, and the end of an earlier one. That is all there is to find in most names, addresses
/// and small documents, and as it needs no search it is several times as fast as Snappy.
void append_by_affixes(const TextPage& page, AffixKeys keys, Buffer<char>& out);

/// Appends padded `bytes` in Snappy's format without compressing them. A column chunk has one
/// codec, and this lets each of its pages choose.
void append_as_literal(std::string_view bytes, Buffer<char>& out);

}  // namespace headgate
