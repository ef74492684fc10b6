#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <numeric>

#include "base/buffer.h"

namespace headgate {

/// Sorts items that agree above bit `Low + Bits`, and that already ascend wherever they agree
/// from bit `Low` up. It may swap the two buffers.
template <int Low, int Bits, class T>
void radix_sort(Buffer<T>& items, Buffer<T>& spare) {
  constexpr std::size_t worthwhile_count = 256;
  if (items.size() < worthwhile_count) {
    std::ranges::sort(items);
    return;
  }
  constexpr int passes = 3;
  constexpr int digit_bits = (Bits + passes - 1) / passes;
  const auto digit = [](T item, int pass) {
    return (item >> (Low + (pass * digit_bits))) & ((1U << digit_bits) - 1);
  };

  std::array<std::array<std::uint32_t, 1U << digit_bits>, passes> starts{};
  for (const T item : items) {
    for (int pass = 0; pass < passes; ++pass) ++starts[pass][digit(item, pass)];
  }
  spare.resize(items.size());
  for (int pass = 0; pass < passes; ++pass) {
    auto& next = starts[pass];
    std::exclusive_scan(next.begin(), next.end(), next.begin(), 0U);
    T* to = spare.data();
    for (const T item : items) to[next[digit(item, pass)]++] = item;
    items.swap(spare);
  }
}

}  // namespace headgate
