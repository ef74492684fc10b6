#pragma once

// Comes before Highway in each source that is compiled once for every instruction set. Left out
// are the sets that add nothing here to one that is kept, and those of no fixed width.
#define HWY_DISABLED_TARGETS \
  (HWY_SSSE3 | HWY_SSE4 | HWY_AVX3_ZEN4 | HWY_AVX3_SPR | HWY_AVX10_2 | HWY_ALL_SVE | HWY_RVV)
