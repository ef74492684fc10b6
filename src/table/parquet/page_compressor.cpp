#include "table/parquet/page_compressor.h"

#include <snappy.h>

#include <algorithm>
#include <limits>
#include <utility>

namespace headgate {
namespace {

/// Compression that leaves more than this is done only if the allowance demands it.
constexpr double worthwhile_ratio = 0.88;
/// Where it leaves less than this, Snappy skips through long repeats as fast as anchors can.
constexpr double long_repeats_ratio = 0.33;
/// A page that is this much larger than its sample promised calls for a new sample.
constexpr double drift_allowance = 1.1;
constexpr std::size_t pages_between_samples = 128;
/// A shorter page says little about the next.
constexpr std::size_t sample_bytes_min = 8 << 10;
constexpr std::size_t sample_bytes_max = 128 << 10;
constexpr std::size_t sample_values_max = 8 << 10;

void append_by_snappy(std::string_view bytes, Buffer<char>& out) {
  const std::size_t start = out.size();
  std::size_t size = 0;
  snappy::RawCompress(bytes.data(), bytes.size(),
                      out.extend(snappy::MaxCompressedLength(bytes.size())), &size);
  out.resize(start + size);
}

PlainPage sample_of(const PlainPage& page) {
  if (page.texts.empty()) {
    PlainPage sample = page;
    sample.bytes =
        page.bytes.substr(0, page.values_offset + (sample_values_max * page.value_bytes));
    return sample;
  }
  std::size_t end = page.values_offset;
  std::size_t count = 0;
  while (count < page.texts.size() && end < sample_bytes_max) {
    end += sizeof(std::uint32_t) + page.texts[count++].size();
  }
  return {.bytes = page.bytes.substr(0, end),
          .values_offset = page.values_offset,
          .texts = page.texts.first(count)};
}

double ratio_of(std::size_t compressed, const PlainPage& page) {
  return static_cast<double>(compressed) / static_cast<double>(page.bytes.size());
}

}  // namespace

void PageCompressor::Method::append(const PlainPage& page, Buffer<char>& out) const {
  if (kind == Kind::literal) {
    append_as_literal(page.bytes, out);
  } else if (kind == Kind::affixes) {
    append_by_affixes(page, affixes, out);
  } else if (kind == Kind::prefixes) {
    append_by_prefixes(page, prefixes, out);
  } else if (kind == Kind::anchors) {
    append_by_anchors(page.bytes, anchors, out);
  } else {
    append_by_snappy(page.bytes, out);
  }
}

void PageCompressor::choose_method(const PlainPage& page, std::size_t rows,
                                   SizeAllowance& allowance, Buffer<char>& out) {
  using enum Method::Kind;
  const PlainPage sample = sample_of(page);
  Method best{.ratio = std::numeric_limits<double>::infinity()};
  const auto try_out = [&, start = out.size()](Method method) {
    method.append(sample, out);
    method.ratio = ratio_of(out.size() - start, sample);
    out.resize(start);
    if (method.kind != best.kind || method.ratio < best.ratio) best = method;
  };
  const auto adopt_if_allowed = [&] {
    const double extra = std::max(0.0, best.ratio - method_.ratio) *
                         static_cast<double>(page.bytes.size()) / static_cast<double>(rows);
    if (extra > 0 && allowance.taken + extra > allowance.row_bytes) return false;
    allowance.taken += extra;
    taken_ = extra;
    method_ = best;
    return true;
  };
  pages_until_sample_ = pages_between_samples;
  allowance.taken -= std::exchange(taken_, 0);
  try_out({.kind = snappy});
  method_ = best;

  if (method_.ratio > worthwhile_ratio) {
    try_out({.kind = literal});
    if (adopt_if_allowed()) return;
  }
  if (page.value_bytes != 0) {
    for (const Prefixes rule : {Prefixes{0, 4}, Prefixes{1, 5}})
      try_out({.kind = prefixes, .prefixes = rule});
    adopt_if_allowed();
    return;
  }
  for (const std::uint8_t bytes : {8, 12, 16}) try_out({.kind = affixes, .affixes = {bytes, 6}});
  for (const std::uint8_t bytes : {10, 16}) {
    try_out({.kind = affixes, .affixes = {best.affixes.prefix_bytes, bytes}});
  }
  if (adopt_if_allowed() || method_.ratio < long_repeats_ratio) return;
  for (const std::uint8_t reach : {4, 3, 2}) {
    for (const std::uint8_t bytes : {4, 5, 7})
      try_out({.kind = anchors, .anchors = {reach, bytes}});
    if (adopt_if_allowed()) return;
  }
}

void PageCompressor::append(const PlainPage& page, std::size_t rows, SizeAllowance& allowance,
                            Buffer<char>& out) {
  // There is no allowance on a file's first page, which may well be its last.
  if (page.bytes.size() < sample_bytes_min || allowance.row_bytes == 0 ||
      (page.texts.empty() && page.value_bytes == 0)) {
    append_by_snappy(page.bytes, out);
    return;
  }
  if (pages_until_sample_ == 0) choose_method(page, rows, allowance, out);
  --pages_until_sample_;
  const std::size_t start = out.size();
  method_.append(page, out);
  if (method_.kind != Method::Kind::snappy &&
      ratio_of(out.size() - start, page) > method_.ratio * drift_allowance) {
    pages_until_sample_ = 0;
  }
}

}  // namespace headgate
