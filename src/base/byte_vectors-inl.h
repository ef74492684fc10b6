// Work on 64 bytes at a time, for sources that Highway compiles once for every instruction set.
// The guard lets it in again for each set.
#if defined(HEADGATE_BYTE_VECTORS) == defined(HWY_TARGET_TOGGLE)
#ifdef HEADGATE_BYTE_VECTORS
#undef HEADGATE_BYTE_VECTORS
#else
#define HEADGATE_BYTE_VECTORS
#endif

#include <hwy/highway.h>

#include <bit>
#include <cstddef>
#include <cstdint>

HWY_BEFORE_NAMESPACE();
namespace headgate::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;
using Bytes = hn::CappedTag<std::uint8_t, 64>;
inline constexpr std::size_t lanes = hn::MaxLanes(Bytes());

HWY_INLINE auto load(const char* at) {
  return hn::LoadU(Bytes(), reinterpret_cast<const std::uint8_t*>(at));
}

/// A bit for each of the `size` bytes at `at` that is `wanted`.
template <std::size_t size = 64>
HWY_INLINE std::uint64_t find_all(const char* at, char wanted) {
  std::uint64_t bits = 0;
  for (std::size_t part = 0; part < size; part += lanes) {
    bits |= hn::BitsFromMask(Bytes(), hn::Eq(load(at + part), hn::Set(Bytes(), wanted))) << part;
  }
  return bits;
}

/// A bit for each of 64 bytes, set where the two are equal.
HWY_INLINE std::uint64_t equal_bytes(const char* left, const char* right) {
  std::uint64_t bits = 0;
#pragma GCC unroll 4
  for (std::size_t part = 0; part < 64; part += lanes) {
    bits |= hn::BitsFromMask(Bytes(), hn::Eq(load(left + part), load(right + part))) << part;
  }
  return bits;
}

/// Writes `base` plus the place of each bit, and perhaps up to 16 of rubbish after them: a loop
/// that ran exactly as often as there are bits would end on a wrong branch.
HWY_INLINE void write_places(std::uint64_t bits, std::uint32_t base, std::uint32_t* out) {
  const std::uint32_t* const end = out + std::popcount(bits);
#if HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX3_DL
  const hn::Full512<std::uint32_t> words;
  const auto mask = hn::LoadMaskBits(Bytes(), reinterpret_cast<const std::uint8_t*>(&bits));
  auto places = hn::Compress(hn::Iota(Bytes(), 0), mask);
  while (true) {
    const auto first = hn::ResizeBitCast(hn::Full128<std::uint8_t>(), places);
    hn::StoreU(hn::Add(hn::PromoteTo(words, first), hn::Set(words, base)), words, out);
    out += 16;
    if (out >= end) return;
    places = hn::SlideDownBlocks<1>(Bytes(), places);
  }
#else
  while (true) {
#pragma GCC unroll 12
    for (int slot = 0; slot < 12; ++slot, bits &= bits - 1)
      out[slot] = base + std::countr_zero(bits);
    out += 12;
    if (out >= end) return;
  }
#endif
}

}  // namespace headgate::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
