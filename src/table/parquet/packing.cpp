#include "table/parquet/packing.h"

#include <algorithm>
#include <array>
#include <bit>
#include <limits>
#include <utility>

#include "table/short_hash.h"
#include "table/vectorized.h"

namespace headgate {
namespace {

constexpr std::size_t varint_bytes_max = 10;
constexpr std::size_t miniblock_values = 64;
constexpr std::size_t block_miniblocks = 4;
constexpr std::size_t block_values = block_miniblocks * miniblock_values;
/// Once DuckDB has stopped inside a bit-packed run, it takes the rest of it one value at a time.
constexpr std::size_t run_values_max = 256;

char* write_varint(std::uint64_t value, char* to) {
  for (; value >= 0x80; value >>= 7) *to++ = static_cast<char>(value | 0x80);
  *to++ = static_cast<char>(value);
  return to;
}

std::uint64_t zigzag(std::int64_t value) {
  return (static_cast<std::uint64_t>(value) << 1) ^ static_cast<std::uint64_t>(value >> 63);
}

/// Packs groups of eight values into `Width` bytes each. With the width known, every shift is a
/// constant and the branches vanish.
template <class T, std::size_t Width>
void pack_groups(const T* values, std::size_t groups, char* to) {
#pragma GCC novector
  for (; groups > 0; --groups, values += 8, to += Width) {
    std::uint64_t word = 0;
#pragma GCC unroll 8
    for (std::size_t index = 0; index < 8; ++index) {
      const std::uint64_t value = values[index];
      const std::size_t shift = index * Width % 64;
      word |= value << shift;
      if (shift + Width >= 64) {
        write_unaligned(word, to + (index * Width / 64 * 8));
        word = value >> 1 >> (63 - shift);
      }
    }
    if (Width % 8 != 0) write_unaligned(word, to + (Width / 8 * 8));
  }
}

template <class T>
char* pack(const T* values, std::size_t groups, std::size_t width, char* to) {
  static constexpr auto packers = []<std::size_t... Widths>(std::index_sequence<Widths...>) {
    return std::array{&pack_groups<T, Widths + 1>...};
  }(std::make_index_sequence<8 * sizeof(T)>());
  if (width > 0) packers[width - 1](values, groups, to);
  return to + (groups * width);
}

/// Cuts `values` into bit-packed runs. `append` packs each, after its header.
template <class T>
void append_packed_runs(std::span<const T> values, Buffer<char>& out, auto append) {
  static_assert(run_values_max / 8 < 64, "a header must fit in one byte");
  while (!values.empty()) {
    const std::span run = values.first(std::min(values.size(), run_values_max));
    out.push_back(static_cast<char>((((run.size() + 7) / 8) << 1) | 1));
    append(run);
    values = values.subspan(run.size());
  }
}

HG_VECTORIZED std::size_t count_runs(const std::uint16_t* values, std::size_t count) {
  std::uint32_t runs = 1;
  for (std::size_t index = 1; index < count; ++index) runs += values[index] != values[index - 1];
  return runs;
}

struct DeltaBlock {
  std::int64_t least = 0;
  std::array<std::uint8_t, block_miniblocks> widths{};
  /// Each delta less the least, then zeros.
  alignas(64) std::array<std::uint64_t, block_values> excess;
};

/// Takes the `count` steps from values[0] on. Differences wrap around, as Parquet's do.
HG_VECTORIZED void take_deltas(const std::int64_t* __restrict values, std::size_t count,
                               DeltaBlock& __restrict block) {
  std::int64_t least = std::numeric_limits<std::int64_t>::max();
  std::int64_t most = std::numeric_limits<std::int64_t>::min();
  for (std::size_t index = 0; index < count; ++index) {
    const std::uint64_t delta =
        static_cast<std::uint64_t>(values[index + 1]) - static_cast<std::uint64_t>(values[index]);
    block.excess[index] = delta;
    least = std::min(least, static_cast<std::int64_t>(delta));
    most = std::max(most, static_cast<std::int64_t>(delta));
  }
  block.least = least;
  block.widths = {};
  if (least == most) return;

  std::fill(block.excess.begin() + count, block.excess.end(), least);
  for (std::size_t miniblock = 0; miniblock < block_miniblocks; ++miniblock) {
    std::uint64_t* excess = block.excess.data() + (miniblock * miniblock_values);
    std::uint64_t bits = 0;
    for (std::size_t index = 0; index < miniblock_values; ++index) {
      excess[index] -= least;
      bits |= excess[index];
    }
    block.widths[miniblock] = std::bit_width(bits);
  }
}

}  // namespace

void append_varint(std::uint64_t value, Buffer<char>& out) {
  out.resize(write_varint(value, out.extend(varint_bytes_max)) - out.data());
}

void append_bits(std::span<const std::uint8_t> flags, Buffer<char>& out) {
  // The product moves the low bit of each byte into the top byte.
  const auto gather = [](std::uint64_t bytes) {
    return static_cast<char>((bytes * 0x0102040810204080) >> 56);
  };
  char* to = out.extend((flags.size() + 7) / 8);
  std::size_t index = 0;
  for (; index + 8 <= flags.size(); index += 8) {
    *to++ = gather(read_unaligned<std::uint64_t>(&flags[index]));
  }
  if (index < flags.size()) {
    std::uint64_t rest = 0;
    std::memcpy(&rest, &flags[index], flags.size() - index);
    *to = gather(rest);
  }
}

void append_levels(std::span<const std::uint8_t> present, std::size_t present_count,
                   Buffer<char>& out) {
  const std::size_t length_at = out.size();
  out.extend(sizeof(std::uint32_t));
  // Each row that differs from most makes at most two runs, of about two bytes each.
  constexpr std::size_t bits_per_rare_row = 32;
  if (std::min(present_count, present.size() - present_count) * bits_per_rare_row <=
      present.size()) {
    for (std::string_view rest = bytes_of(present.data(), present.size()); !rest.empty();) {
      const std::size_t run = std::min(rest.find(static_cast<char>(rest.front() ^ 1)), rest.size());
      append_varint(run << 1, out);
      out.push_back(rest.front());
      rest.remove_prefix(run);
    }
  } else {
    append_packed_runs(present, out, [&](auto run) { append_bits(run, out); });
  }
  const auto length = static_cast<std::uint32_t>(out.size() - length_at - sizeof(std::uint32_t));
  write_unaligned(length, &out[length_at]);
}

void append_indexes(std::span<const std::uint16_t> indexes, std::size_t dictionary_size,
                    Buffer<char>& out) {
  const std::size_t count = indexes.size();
  const std::size_t width = dictionary_size <= 2 ? 1 : std::bit_width(dictionary_size - 1);
  const std::size_t value_bytes = (width + 7) / 8;
  out.push_back(static_cast<char>(width));
  if (count == 0) return;

  if (count_runs(indexes.data(), count) * (1 + value_bytes) * 8 < count * width) {
    for (std::size_t begin = 0, end = 0; begin < count; begin = end) {
      while (end < count && indexes[end] == indexes[begin]) ++end;
      append_varint((end - begin) << 1, out);
      write_unaligned(indexes[begin], out.extend(value_bytes));
    }
    return;
  }
  append_packed_runs(indexes, out, [&](auto run) {
    const std::size_t groups = run.size() / 8;
    pack(run.data(), groups, width, out.extend(groups * width));
    if (run.size() % 8 == 0) return;
    std::array<std::uint16_t, 8> rest{};
    std::ranges::copy(run.subspan(groups * 8), rest.begin());
    pack(rest.data(), 1, width, out.extend(width));
  });
}

void append_deltas(std::span<const std::int64_t> values, Buffer<char>& out) {
  append_varint(block_values, out);
  append_varint(block_miniblocks, out);
  append_varint(values.size(), out);
  append_varint(zigzag(values.empty() ? 0 : values.front()), out);

  DeltaBlock block;
  for (std::size_t done = 0; done + 1 < values.size(); done += block_values) {
    take_deltas(&values[done], std::min(block_values, values.size() - 1 - done), block);
    char* to = out.extend(varint_bytes_max + sizeof block.widths + sizeof block.excess);
    to = write_unaligned(block.widths, write_varint(zigzag(block.least), to));
    for (std::size_t miniblock = 0; miniblock < block_miniblocks; ++miniblock) {
      to = pack(&block.excess[miniblock * miniblock_values], miniblock_values / 8,
                block.widths[miniblock], to);
    }
    out.resize(to - out.data());
  }
}

}  // namespace headgate
