#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "base/buffer.h"

// Parquet's encodings of integers. Each appends to `out`, and may read the padding of its input.

namespace headgate {

void append_varint(std::uint64_t value, Buffer<char>& out);

/// PLAIN booleans, from bytes that are 0 or 1.
void append_bits(std::span<const std::uint8_t> flags, Buffer<char>& out);

/// The definition levels of a v1 page, with their length in front.
void append_levels(std::span<const std::uint8_t> present, std::size_t present_count,
                   Buffer<char>& out);

/// RLE_DICTIONARY: the bit width, then the indexes as runs or bit-packed, whichever is shorter.
void append_indexes(std::span<const std::uint16_t> indexes, std::size_t dictionary_size,
                    Buffer<char>& out);

/// DELTA_BINARY_PACKED. For INT32, the values must be less than 2^31 apart.
void append_deltas(std::span<const std::int64_t> values, Buffer<char>& out);

}  // namespace headgate
