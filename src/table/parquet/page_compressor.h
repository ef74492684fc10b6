#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

#include "base/buffer.h"
#include "table/parquet/quick_snappy.h"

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
  void append(const PlainPage& page, std::size_t rows, SizeAllowance& allowance, Buffer<char>& out);

 private:
  struct Method {
    enum class Kind : std::uint8_t { literal, affixes, prefixes, anchors, snappy };
    Kind kind = Kind::snappy;
    AffixKeys affixes;
    Prefixes prefixes;
    Anchors anchors;
    /// What it left of the sample.
    double ratio = 1;

    void append(const PlainPage& page, Buffer<char>& out) const;
  };

  /// Works at the end of `out`, and leaves it as it was.
  void choose_method(const PlainPage& page, std::size_t rows, SizeAllowance& allowance,
                     Buffer<char>& out);

  Method method_;
  /// Its part of the allowance.
  double taken_ = 0;
  std::size_t pages_until_sample_ = 0;
};

}  // namespace headgate
