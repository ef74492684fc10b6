#include "base/hash.h"

#include <fmt/format.h>

// xxHash picks its vector instructions when it is compiled, so it is compiled for each set.
#define XXH_INLINE_ALL
#ifdef __x86_64__
#include <immintrin.h>
#define XXH_X86DISPATCH
#define XXH_DISPATCH_AVX2 1
#define XXH_DISPATCH_AVX512 0
#define XXH_TARGET_AVX2 __attribute__((target("avx2")))
#define XXH_ACC_ALIGN 64
#endif
#include <xxhash.h>

namespace headgate {
namespace {

#ifdef __x86_64__
XXH_TARGET_AVX2 XXH128_hash_t hash_long_avx2(std::string_view bytes) {
  return XXH3_hashLong_128b_internal(bytes.data(), bytes.size(), XXH3_kSecret, sizeof XXH3_kSecret,
                                     XXH3_accumulate_avx2, XXH3_scrambleAcc_avx2);
}
#endif

XXH128_hash_t xxh3(std::string_view bytes) {
#ifdef __x86_64__
  if (bytes.size() > XXH3_MIDSIZE_MAX && __builtin_cpu_supports("avx2")) {
    return hash_long_avx2(bytes);
  }
#endif
  return XXH3_128bits(bytes.data(), bytes.size());
}

}  // namespace

std::string Digest::hex() const {
  return fmt::format("{:016x}{:016x}", high, low);
}

Digest hash_block(std::string_view bytes) {
  const XXH128_hash_t hash = xxh3(bytes);
  return {.low = hash.low64, .high = hash.high64};
}

Digest hash_of_blocks(std::span<const Digest> blocks) {
  return hash_block({reinterpret_cast<const char*>(blocks.data()), blocks.size_bytes()});
}

}  // namespace headgate
