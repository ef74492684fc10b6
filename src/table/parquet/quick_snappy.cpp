#include "table/parquet/quick_snappy.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>
#include <utility>

#include "base/vector_targets.h"
#include "table/parquet/packing.h"
#include "table/short_hash.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "table/parquet/quick_snappy.cpp"
#include <hwy/foreach_target.h>

#include "base/byte_vectors-inl.h"

HWY_BEFORE_NAMESPACE();
namespace headgate::HWY_NAMESPACE {
namespace {

/// The longest copy that one of Snappy's tags can hold.
constexpr std::size_t copy_bytes_max = 64;
constexpr std::size_t copy_tag_bytes = 3;
constexpr std::size_t short_literal_bytes_max = 60;
constexpr std::size_t long_literal_tag_bytes = 5;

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

/// Hashes the first bytes of a word. Its low zeros push the others out of the product.
std::uint64_t multiplier_for(std::size_t key_bytes) {
  return 0x9e3779b97f4a7c15U << (64 - (8 * key_bytes));
}

/// All ones if `condition` holds. The compiler would turn a conditional into a branch.
std::size_t mask_if(bool condition) {
  return -static_cast<std::size_t>(condition);
}

/// All three write nothing for no bytes.
char* write_copy(std::size_t bytes, std::size_t distance, char* to) {
  write_unaligned<std::uint32_t>((((bytes - 1) << 2) | 2) | (distance << 8), to);
  return to + (copy_tag_bytes & mask_if(bytes != 0));
}

/// A few bytes from nearby have a tag that is one byte shorter.
HWY_INLINE char* write_shortest_copy(std::size_t bytes, std::size_t distance, char* to) {
  const std::size_t is_near = mask_if((((bytes - 4) >> 3) | (distance >> 11)) == 0);
  const std::size_t near = (((bytes - 4) << 2) | 1) | ((distance >> 8) << 5);
  const std::size_t far = ((bytes - 1) << 2) | 2;
  write_unaligned<std::uint32_t>((far ^ ((far ^ near) & is_near)) | (distance << 8), to);
  return to + ((copy_tag_bytes + is_near) & mask_if(bytes != 0));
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

void compress_affixes(const PlainPage& page, AffixKeys keys, Buffer<char>& out) {
  append_varint(page.bytes.size(), out);
  // A copy is never longer than what it stands for.
  char* to = out.extend(page.bytes.size() + ((page.texts.size() + 1) * long_literal_tag_bytes));

  // Suffixes are compared backwards, so the first bytes cannot have any.
  std::size_t begin = page.values_offset;
  std::span texts = page.texts;
  for (; !texts.empty() && begin < copy_bytes_max; texts = texts.subspan(1)) {
    begin += sizeof(std::uint32_t) + texts.front().size();
  }
  to = write_literal(page.bytes.data(), begin, to);
  if (!texts.empty()) to = write_texts(page.bytes.data(), begin, texts, keys, to);
  out.resize(to - out.data());
}

void compress_prefixes(const PlainPage& page, Prefixes rule, Buffer<char>& out) {
  constexpr int position_bits = 13;
  const char* const data = page.bytes.data();
  const std::size_t size = page.value_bytes;
  const std::size_t total = page.bytes.size();
  const std::size_t begin = std::min(total, page.values_offset + ((size - rule.lead_bytes) % size));
  const std::size_t end = total - ((total - begin) % size);
  append_varint(total, out);
  char* to = out.extend(total + (total / size) + (2 * long_literal_tag_bytes));
  to = write_literal(data, begin, to);

  const hn::Full128<std::uint8_t> tag;
  const auto load_value = [&](std::size_t at) {
    return hn::LoadU(tag, reinterpret_cast<const std::uint8_t*>(data + at));
  };
  const std::uint64_t multiplier = multiplier_for(rule.key_bytes);
  const std::uint64_t whole_value = (std::uint64_t{1} << size) - 1;
  std::array<std::uint16_t, 1 << position_bits> positions{};
  std::array<std::uint8_t, 256> prefixes;
  std::array<std::uint16_t, prefixes.size()> distances;
  for (std::size_t first = begin; first < end; first += prefixes.size() * size) {
    const std::size_t count = std::min(prefixes.size(), (end - first) / size);
    for (std::size_t index = 0, at = first; index < count; ++index, at += size) {
      const std::uint64_t hash = read_unaligned<std::uint64_t>(data + at) * multiplier;
      distances[index] = at - std::exchange(positions[hash >> (64 - position_bits)], at);
    }
    for (std::size_t index = 0, at = first; index < count; ++index, at += size) {
      const auto equal = hn::Eq(load_value(at), load_value(at - distances[index]));
      const std::size_t prefix = std::countr_one(hn::BitsFromMask(tag, equal) & whole_value);
      prefixes[index] = prefix & mask_if(prefix > copy_tag_bytes) & mask_if(distances[index] != 0);
    }
    for (std::size_t index = 0, at = first; index < count; ++index, at += size) {
      const std::size_t rest = size - prefixes[index];
      to = write_shortest_copy(prefixes[index], distances[index], to);
      *to = static_cast<char>((rest - 1) << 2);
      std::memcpy(to + 1, data + at + size - rest, 16);
      to += rest + (rest != 0 ? 1 : 0);
    }
  }
  to = write_literal(data + end, total - end, to);
  out.resize(to - out.data());
}

/// A match is looked for in 64 bytes, which begin this far before its anchor.
constexpr std::size_t bytes_before_anchor = 8;
/// So much is taken through each step at a time, which keeps the steps' lists in the cache.
constexpr std::size_t stretch_bytes = 2048;

/// A bit for each of 64 bytes that is the least within `reach` of it. As that depends only on the
/// bytes around, a text has the same anchors wherever it stands. In prose they are mostly spaces.
HWY_INLINE std::uint64_t find_anchors(const char* at, std::size_t reach) {
  std::uint64_t bits = 0;
  for (std::size_t part = 0; part < 64; part += lanes, at += lanes) {
    auto before = load(at - 1);
    auto after = load(at + 1);
    for (std::size_t step = 2; step <= reach; ++step) {
      before = hn::Min(before, load(at - step));
      after = hn::Min(after, load(at + step));
    }
    const auto is_least = hn::And(hn::Lt(load(at), before), hn::Le(load(at), after));
    bits |= hn::BitsFromMask(Bytes(), is_least) << part;
  }
  return bits;
}

/// Takes a page through several short loops with no branch on its bytes. Snappy has one loop, in
/// which each step waits for the last and every other branch goes wrong.
class AnchorCoder {
 public:
  AnchorCoder(const char* page, Anchors anchors) : page_(page), rule_(anchors) {}

  /// Codes the matches of the windows that begin in [begin, end), at most a stretch.
  char* write_stretch(std::size_t begin, std::size_t end, char* to) {
    const std::size_t count = list_windows(begin, end);
    look_up(count);
    compare(count);
    measure(count);
    return write_matches(choose(count), to);
  }
  [[nodiscard]] std::size_t coded_bytes() const { return coded_; }

 private:
  static constexpr int position_bits = 14;
  /// Loops over the windows go on to the next multiple of this.
  static constexpr std::size_t group = 16;
  /// One for each window. No two anchors are neighbours.
  template <class T>
  using List = std::array<T, (stretch_bytes / 2) + (2 * group)>;

  std::size_t list_windows(std::size_t begin, std::size_t end) {
    std::uint32_t* next = windows_.data();
    std::array<std::uint64_t, stretch_bytes / 64> anchors;
    const std::size_t steps = (end - begin) / 64;
    for (std::size_t step = 0; step < steps; ++step) {
      const char* const at = page_ + begin + (step * 64) + bytes_before_anchor;
      anchors[step] = find_anchors(at, rule_.reach);
    }
    for (std::size_t step = 0; step < steps; ++step) {
      write_places(anchors[step], begin + (step * 64), next);
      next += std::popcount(anchors[step]);
    }
    return next - windows_.data();
  }

  void look_up(std::size_t count) {
    const char* const keys = page_ + bytes_before_anchor;
    const std::uint64_t multiplier = multiplier_for(rule_.key_bytes);
#pragma GCC unroll 4
    for (std::size_t index = 0; index < count; ++index) {
      distances_[index] = (read_unaligned<std::uint64_t>(keys + windows_[index]) * multiplier) >>
                          (64 - position_bits);
    }
#pragma GCC unroll 4
    for (std::size_t index = 0; index < count; ++index) {
      const std::uint32_t window = windows_[index];
      std::uint16_t& last = positions_[distances_[index]];
      distances_[index] = static_cast<std::uint16_t>(window - last);
      last = window;
    }
  }

  void compare(std::size_t count) {
    const char* const page = page_;
#pragma GCC unroll 4
    for (std::size_t index = 0; index < count; ++index) {
      const char* const window = page + windows_[index];
      equal_[index] = equal_bytes(window, window - distances_[index]);
    }
  }

  void measure(std::size_t count) {
    const hn::CappedTag<std::uint64_t, group> wide;
    const hn::Rebind<std::uint32_t, decltype(wide)> tag;
    for (std::size_t index = 0; index < count; index += hn::Lanes(wide)) {
      const auto equal = hn::LoadU(wide, &equal_[index]);
      const auto after = hn::TruncateTo(
          tag, hn::TrailingZeroCount(hn::Not(hn::ShiftRight<bytes_before_anchor>(equal))));
      const auto before = hn::TruncateTo(
          tag, hn::LeadingZeroCount(hn::Not(hn::ShiftLeft<64 - bytes_before_anchor>(equal))));
      const auto anchor =
          hn::Add(hn::LoadU(tag, &windows_[index]), hn::Set(tag, bytes_before_anchor));
      hn::StoreU(hn::Sub(anchor, before), tag, &begins_[index]);
      hn::StoreU(hn::Add(anchor, after), tag, &ends_[index]);
      const auto serves = hn::And(hn::Gt(after, hn::Set(tag, copy_tag_bytes)),
                                  hn::Ne(hn::LoadU(tag, &distances_[index]), hn::Zero(tag)));
      hn::StoreU(hn::IfThenElseZero(serves, hn::Add(anchor, hn::ShiftRight<1>(after))), tag,
                 &limits_[index]);
    }
  }

  /// Lists the matches to use, and returns how many there are.
  std::size_t choose(std::size_t count) {
    std::uint32_t covered = covered_[0] = coded_;
#pragma GCC unroll 4
    for (std::size_t index = 0; index < count; ++index) {
      const std::uint32_t end = ends_[index];
      covered += (end - covered) & mask_if(covered < limits_[index]);
      covered_[index + 1] = covered;
    }
    std::fill_n(&covered_[count + 1], group, covered);
    const hn::CappedTag<std::uint32_t, group> tag;
    std::uint32_t* next = chosen_.data();
    for (std::size_t index = 0; index < count; index += hn::Lanes(tag)) {
      const auto adds =
          hn::Ne(hn::LoadU(tag, &covered_[index]), hn::LoadU(tag, &covered_[index + 1]));
      hn::StoreU(hn::Compress(hn::Iota(tag, index), adds), tag, next);
      next += hn::CountTrue(tag, adds);
    }
    return next - chosen_.data();
  }

  char* write_matches(std::size_t count, char* to) {
    const char* const page = page_;
    std::size_t coded = coded_;
    for (const std::size_t index : std::span(chosen_).first(count)) {
      const std::size_t begin = std::max<std::size_t>(begins_[index], coded);
      const std::size_t end = ends_[index];
      const std::size_t distance = distances_[index];
      to = write_literal(page + coded, begin - coded, to);
      to = write_shortest_copy(end - begin, distance, to);
      coded = end;
    }
    coded_ = coded;
    return to;
  }

  const char* page_;
  Anchors rule_;
  std::size_t coded_ = 0;
  /// Where each key was last seen. Their low bits, since a copy reaches no further back.
  std::array<std::uint16_t, 1 << position_bits> positions_{};
  List<std::uint32_t> windows_{};
  List<std::uint32_t> distances_{};
  List<std::uint64_t> equal_{};
  List<std::uint32_t> begins_;
  List<std::uint32_t> ends_;
  /// A match serves only while less than this is covered. One that adds little to the match before
  /// would cut a long repeat into many short copies.
  List<std::uint32_t> limits_;
  List<std::uint32_t> covered_;
  List<std::uint32_t> chosen_;
};

void compress_anchors(std::string_view bytes, Anchors anchors, Buffer<char>& out) {
  append_varint(bytes.size(), out);
  // Only a long literal's tag costs more than the copy after it saves.
  char* to = out.extend(bytes.size() + (bytes.size() / 16) + long_literal_tag_bytes);
  AnchorCoder coder(bytes.data(), anchors);
  // Every window lies within the page.
  const std::size_t end = (std::max<std::size_t>(bytes.size(), 64) - 64) / 64 * 64;
  for (std::size_t begin = 0; begin < end; begin += stretch_bytes) {
    to = coder.write_stretch(begin, std::min(begin + stretch_bytes, end), to);
  }
  const std::size_t coded = coder.coded_bytes();
  to = write_literal(bytes.data() + coded, bytes.size() - coded, to);
  out.resize(to - out.data());
}

}  // namespace
}  // namespace headgate::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace headgate {

HWY_EXPORT(compress_affixes);
HWY_EXPORT(compress_prefixes);
HWY_EXPORT(compress_anchors);

void append_by_prefixes(const PlainPage& page, Prefixes rule, Buffer<char>& out) {
  HWY_DYNAMIC_DISPATCH(compress_prefixes)(page, rule, out);
}

void append_by_anchors(std::string_view bytes, Anchors anchors, Buffer<char>& out) {
  HWY_DYNAMIC_DISPATCH(compress_anchors)(bytes, anchors, out);
}

void append_by_affixes(const PlainPage& page, AffixKeys keys, Buffer<char>& out) {
  HWY_DYNAMIC_DISPATCH(compress_affixes)(page, keys, out);
}

void append_as_literal(std::string_view bytes, Buffer<char>& out) {
  append_by_affixes({.bytes = bytes, .values_offset = bytes.size()}, {}, out);
}

}  // namespace headgate
#endif
