#include "table/parquet/page_compressor.h"

#include <snappy.h>

#include <algorithm>
#include <limits>
#include <utility>

namespace headgate {
namespace {

/// Compression that leaves more than this is done only if the allowance demands it.
constexpr double worthwhile_ratio = 0.88;
/// A page that is this much larger than its sample promised calls for a new sample.
constexpr double drift_allowance = 1.1;
constexpr std::size_t pages_between_samples = 128;
/// A shorter page says little about the next.
constexpr std::size_t sample_bytes_min = 8 << 10;
constexpr std::size_t sample_bytes_max = 256 << 10;

void append_by_snappy(std::string_view bytes, Buffer<char>& out) {
  const std::size_t start = out.size();
  std::size_t size = 0;
  snappy::RawCompress(bytes.data(), bytes.size(),
                      out.extend(snappy::MaxCompressedLength(bytes.size())), &size);
  out.resize(start + size);
}

TextPage sample_of(const TextPage& page) {
  if (page.texts.empty()) return {.bytes = page.bytes.substr(0, sample_bytes_max)};
  std::size_t end = page.texts_offset;
  std::size_t count = 0;
  while (count < page.texts.size() && end < sample_bytes_max) {
    end += sizeof(std::uint32_t) + page.texts[count++].size();
  }
  return {.bytes = page.bytes.substr(0, end),
          .texts_offset = page.texts_offset,
          .texts = page.texts.first(count)};
}

double ratio_of(std::size_t compressed, const TextPage& page) {
  return static_cast<double>(compressed) / static_cast<double>(page.bytes.size());
}

}  // namespace

void PageCompressor::choose_method(const TextPage& page, std::size_t rows, SizeAllowance& allowance,
                                   Buffer<char>& out) {
  const TextPage sample = sample_of(page);
  const auto take_ratio = [&, start = out.size()] {
    const double ratio = ratio_of(out.size() - start, sample);
    out.resize(start);
    return ratio;
  };
  pages_until_sample_ = pages_between_samples;
  allowance.taken -= std::exchange(taken_, 0);
  append_by_snappy(sample.bytes, out);
  sample_ratio_ = take_ratio();
  method_ = Method::snappy;
  const auto adopt_if_allowed = [&](Method method, double ratio) {
    const double extra = std::max(0.0, ratio - sample_ratio_) *
                         static_cast<double>(page.bytes.size()) / static_cast<double>(rows);
    if (allowance.taken + extra > allowance.row_bytes) return;
    allowance.taken += extra;
    taken_ = extra;
    method_ = method;
    sample_ratio_ = ratio;
  };
  if (sample_ratio_ > worthwhile_ratio) {
    adopt_if_allowed(Method::literal, 1);
    return;
  }
  if (sample.texts.empty()) return;

  double best = std::numeric_limits<double>::max();
  const auto try_keys = [&](AffixKeys keys) {
    append_by_affixes(sample, keys, out);
    if (const double ratio = take_ratio(); ratio < best) {
      keys_ = keys;
      best = ratio;
    }
  };
  for (const std::uint8_t bytes : {8, 12, 16}) try_keys({.prefix_bytes = bytes, .suffix_bytes = 6});
  for (const std::uint8_t bytes : {10, 16})
    try_keys({.prefix_bytes = keys_.prefix_bytes, .suffix_bytes = bytes});
  adopt_if_allowed(Method::affixes, best);
}

void PageCompressor::append(const TextPage& page, std::size_t rows, SizeAllowance& allowance,
                            Buffer<char>& out) {
  // There is no allowance on a file's first page, which may well be its last.
  if (page.bytes.size() < sample_bytes_min || allowance.row_bytes == 0) {
    append_by_snappy(page.bytes, out);
    return;
  }
  if (pages_until_sample_ == 0) choose_method(page, rows, allowance, out);
  --pages_until_sample_;
  const std::size_t start = out.size();
  if (method_ == Method::literal) {
    append_as_literal(page.bytes, out);
  } else if (method_ == Method::snappy || page.texts.empty()) {
    append_by_snappy(page.bytes, out);
  } else {
    append_by_affixes(page, keys_, out);
    if (ratio_of(out.size() - start, page) > sample_ratio_ * drift_allowance)
      pages_until_sample_ = 0;
  }
}

}  // namespace headgate
