#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

#include "base/buffer.h"
#include "table/parquet/affix_compressor.h"

namespace headgate {

/// What a file's columns may together add to each row, over Snappy, by compressing sooner.
struct SizeAllowance {
  double row_bytes = 0;
  double taken = 0;
};

/// Puts one column's pages into Snappy's format, in the quickest way that a recent sample showed
/// to be nearly as small as Snappy's own.
class PageCompressor {
 public:
  /// A page that is not of texts has none.
  void append(const TextPage& page, std::size_t rows, SizeAllowance& allowance, Buffer<char>& out);

 private:
  enum class Method : std::uint8_t { literal, affixes, snappy };

  /// Works at the end of `out`, and leaves it as it was.
  void choose_method(const TextPage& page, std::size_t rows, SizeAllowance& allowance,
                     Buffer<char>& out);

  Method method_ = Method::snappy;
  /// Its part of the allowance.
  double taken_ = 0;
  AffixKeys keys_;
  /// What the method left of the sample.
  double sample_ratio_ = 1;
  std::size_t pages_until_sample_ = 0;
};

}  // namespace headgate
