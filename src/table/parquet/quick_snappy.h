#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>

#include "base/buffer.h"

// Ways to append a page in Snappy's format that each find only one kind of repeat, and are for that
// two to five times as fast as Snappy. Every page must be followed by `padding_bytes`.

namespace headgate {

/// A page in the PLAIN encoding: anything, then either texts or values of one size.
struct PlainPage {
  std::string_view bytes;
  std::size_t values_offset = 0;
  /// Each stands behind its length. Only their sizes are used.
  std::span<const std::string_view> texts;
  /// From 4 to 16, or 0 if the values are not of one size.
  std::size_t value_bytes = 0;
};

/// How many bytes at each end of a value pick the earlier value to compare it with. The first
/// four bytes of a value are its length.
struct AffixKeys {
  std::uint8_t prefix_bytes = 12;
  std::uint8_t suffix_bytes = 8;
};

/// Writes each text as the beginning of an earlier one, a literal, and the end of an earlier one.
/// That is all there is to find in most names, addresses and small documents.
void append_by_affixes(const PlainPage& page, AffixKeys keys, Buffer<char>& out);

/// A value is taken to begin `lead_bytes` (0 or 1) early, since a double's last byte hardly varies.
/// The `key_bytes` (up to 8) from there on pick the earlier value to compare it with.
struct Prefixes {
  std::uint8_t lead_bytes = 0;
  std::uint8_t key_bytes = 4;
};

/// Writes each value of one size as the beginning of an earlier one, and a literal. Amounts share a
/// double's low bytes, and decimals their zeros.
void append_by_prefixes(const PlainPage& page, Prefixes rule, Buffer<char>& out);

/// An anchor is a byte that is the least within `reach` (up to 8) on both sides. The `key_bytes`
/// (up to 8) from there on pick the earlier anchor to compare it with.
struct Anchors {
  std::uint8_t reach = 2;
  std::uint8_t key_bytes = 5;
};

/// Looks for repeats only around anchors, which suits prose in any script.
void append_by_anchors(std::string_view bytes, Anchors anchors, Buffer<char>& out);

/// Does not compress. A column chunk has one codec, and this lets each of its pages choose.
void append_as_literal(std::string_view bytes, Buffer<char>& out);

}  // namespace headgate
