#include "table/parquet/affix_compressor.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>

#include "table/parquet/packing.h"
#include "table/short_hash.h"

// Left out: sets that add nothing here to one that is kept, and those of no fixed width.
#define HWY_DISABLED_TARGETS                                                                       \
  (HWY_SSSE3 | HWY_SSE4 | HWY_AVX3_DL | HWY_AVX3_ZEN4 | HWY_AVX3_SPR | HWY_AVX10_2 | HWY_ALL_SVE | \
   HWY_RVV)
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "table/parquet/affix_compressor.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace headgate::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

/// The longest copy that one of Snappy's tags can hold.
constexpr std::size_t copy_bytes_max = 64;
constexpr std::size_t copy_tag_bytes = 3;
constexpr std::size_t short_literal_bytes_max = 60;
constexpr std::size_t long_literal_tag_bytes = 5;

/// A bit for each of 64 bytes, set where the two are equal.
HWY_INLINE std::uint64_t equal_bytes(const char* left, const char* right) {
  const hn::CappedTag<std::uint8_t, copy_bytes_max> tag;
  const auto* one = reinterpret_cast<const std::uint8_t*>(left);
  const auto* other = reinterpret_cast<const std::uint8_t*>(right);
  std::uint64_t bits = 0;
#pragma GCC unroll 4
  for (std::size_t at = 0; at < copy_bytes_max; at += hn::Lanes(tag)) {
    bits |= hn::BitsFromMask(tag, hn::Eq(hn::LoadU(tag, one + at), hn::LoadU(tag, other + at)))
            << at;
  }
  return bits;
}

/// Remembers where each run of 16 bytes, some of them masked, was last seen.
class Sightings {
 public:
  Sightings(std::size_t masked_before, std::size_t kept) {
    std::memset(reinterpret_cast<char*>(mask_.data()) + masked_before, 0xff, kept);
  }

  /// The distance back to the last like it. It may be wrong or 0, but is at most `position`.
  std::size_t exchange(const char* bytes, std::size_t position) {
    const std::uint64_t hash =
        ((read_unaligned<std::uint64_t>(bytes) & mask_[0]) * 0x9e3779b97f4a7c15) +
        ((read_unaligned<std::uint64_t>(bytes + 8) & mask_[1]) * 0xd6e8feb86659fd93);
    std::uint16_t& last = positions_[hash >> (64 - position_bits)];
    const std::uint16_t distance = position - last;
    last = position;
    return distance;
  }

 private:
  static constexpr int position_bits = 14;

  std::array<std::uint64_t, 2> mask_{};
  /// Their low bits, since a copy reaches no further back.
  std::array<std::uint16_t, 1 << position_bits> positions_{};
};

/// All ones if `condition` holds. The compiler would turn a conditional into a branch.
std::size_t mask_if(bool condition) {
  return -static_cast<std::size_t>(condition);
}

/// Both write nothing for no bytes.
char* write_copy(std::size_t bytes, std::size_t distance, char* to) {
  write_unaligned<std::uint32_t>((((bytes - 1) << 2) | 2) | (distance << 8), to);
  return to + (copy_tag_bytes & mask_if(bytes != 0));
}

HWY_INLINE char* write_literal(const char* from, std::size_t bytes, char* to) {
  if (bytes > short_literal_bytes_max) {
    *to++ = static_cast<char>(63 << 2);
    return std::copy_n(from, bytes, write_unaligned<std::uint32_t>(bytes - 1, to));
  }
  *to = static_cast<char>((bytes - 1) << 2);
  std::memcpy(to + 1, from, 64);
  return to + bytes + (bytes != 0 ? 1 : 0);
}

/// How one value is written.
struct Affixes {
  std::uint32_t size;
  std::uint16_t prefix_distance;
  std::uint16_t suffix_distance;
  std::uint8_t prefix;
  std::uint8_t suffix;
};

/// Takes the values from `begin` on, whose sizes and distances are known.
void measure(const char* begin, std::span<Affixes> values) {
  for (Affixes& value : values) {
    const char* window = begin + value.size - copy_bytes_max;
    std::size_t prefix = std::min<std::size_t>(
        value.size, std::countr_one(equal_bytes(begin, begin - value.prefix_distance)));
    prefix &= mask_if(prefix > copy_tag_bytes) & mask_if(value.prefix_distance != 0);
    std::size_t suffix = std::min<std::size_t>(
        value.size - prefix,
        std::countl_zero(~equal_bytes(window, window - value.suffix_distance) | 1));
    suffix &= mask_if(suffix > copy_tag_bytes) & mask_if(value.suffix_distance != 0);
    value.prefix = prefix;
    value.suffix = suffix;
    begin += value.size;
  }
}

char* write_values(const char* begin, std::span<const Affixes> values, char* to) {
  for (const Affixes value : values) {
    to = write_copy(value.prefix, value.prefix_distance, to);
    to = write_literal(begin + value.prefix, value.size - value.prefix - value.suffix, to);
    to = write_copy(value.suffix, value.suffix_distance, to);
    begin += value.size;
  }
  return to;
}

/// Three short loops over a few values keep far more of them in flight than one long loop.
char* write_texts(const char* data, std::size_t begin, std::span<const std::string_view> texts,
                  AffixKeys keys, char* to) {
  Sightings prefixes(0, keys.prefix_bytes);
  Sightings suffixes(16 - keys.suffix_bytes, keys.suffix_bytes);
  std::array<Affixes, 128> all;
  for (const std::string_view* text = texts.data(); !texts.empty();) {
    const std::span values = std::span(all).first(std::min(all.size(), texts.size()));
    const char* first = data + begin;
    for (Affixes& value : values) {
      value.size = sizeof(std::uint32_t) + text++->size();
      value.prefix_distance = prefixes.exchange(data + begin, begin);
      begin += value.size;
      value.suffix_distance = suffixes.exchange(data + begin - 16, begin - copy_bytes_max);
    }
    measure(first, values);
    to = write_values(first, values, to);
    texts = texts.subspan(values.size());
  }
  return to;
}

void compress_affixes(const TextPage& page, AffixKeys keys, Buffer<char>& out) {
  append_varint(page.bytes.size(), out);
  // A copy is never longer than what it stands for.
  char* to = out.extend(page.bytes.size() + ((page.texts.size() + 1) * long_literal_tag_bytes));

  // Suffixes are compared backwards, so the first bytes cannot have any.
  std::size_t begin = page.texts_offset;
  std::span texts = page.texts;
  for (; !texts.empty() && begin < copy_bytes_max; texts = texts.subspan(1)) {
    begin += sizeof(std::uint32_t) + texts.front().size();
  }
  to = write_literal(page.bytes.data(), begin, to);
  if (!texts.empty()) to = write_texts(page.bytes.data(), begin, texts, keys, to);
  out.resize(to - out.data());
}

}  // namespace
}  // namespace headgate::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace headgate {

HWY_EXPORT(compress_affixes);

void append_by_affixes(const TextPage& page, AffixKeys keys, Buffer<char>& out) {
  HWY_DYNAMIC_DISPATCH(compress_affixes)(page, keys, out);
}

void append_as_literal(std::string_view bytes, Buffer<char>& out) {
  append_by_affixes({.bytes = bytes, .texts_offset = bytes.size()}, {}, out);
}

}  // namespace headgate
#endif
