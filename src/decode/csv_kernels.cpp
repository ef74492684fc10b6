#include "decode/csv_kernels.h"

#include <bit>

#include "base/vector_targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "decode/csv_kernels.cpp"
#include <hwy/foreach_target.h>

#include "base/byte_vectors-inl.h"

HWY_BEFORE_NAMESPACE();
namespace headgate::HWY_NAMESPACE {
namespace {

/// Each bit becomes the parity of itself and those below it.
HWY_INLINE std::uint64_t running_parity(std::uint64_t bits) {
#if HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX2
  const hn::Full128<std::uint64_t> words;
  return hn::GetLane(hn::CLMulLower(hn::Set(words, bits), hn::Set(words, ~std::uint64_t{0})));
#else
  for (int shift = 1; shift < 64; shift *= 2) bits ^= bits << shift;
  return bits;
#endif
}

HWY_INLINE std::uint64_t spread_top_bit(std::uint64_t bits) {
  return static_cast<std::uint64_t>(static_cast<std::int64_t>(bits) >> 63);
}

HWY_INLINE std::uint64_t low_bits(std::size_t count) {
  return count >= 64 ? ~std::uint64_t{0} : (std::uint64_t{1} << count) - 1;
}

bool index_records(std::string_view text, char separator, std::size_t records_wanted,
                   std::uint32_t base, Buffer<std::uint32_t>& cell_ends,
                   Buffer<CsvRecordEnd>& records) {
  constexpr std::size_t cells_max = 32 << 10;
  const std::size_t cells_before = cell_ends.size();
  std::uint32_t* const ends = cell_ends.extend(cells_max + 64);
  records.resize(records_wanted + 64 + 1);
  CsvRecordEnd* const first_record = records.data();
  CsvRecordEnd* record = first_record;
  CsvRecordEnd total{};
  std::uint64_t doubled = 0;
  // What the last byte of the step before was.
  std::uint64_t was_inside = 0;
  std::uint64_t was_edge = 1;
  std::uint64_t was_closing = 0;
  std::uint64_t was_return = 0;

  for (std::size_t at = 0; at < text.size(); at += 64) {
    const char* const step = &text[at];
    const std::uint64_t quotes = find_all(step, '"');
    const std::uint64_t feeds = find_all(step, '\n');
    const std::uint64_t returns = find_all(step, '\r');
    const std::uint64_t inside = running_parity(quotes) ^ was_inside;
    const std::uint64_t edges = (find_all(step, separator) | feeds | returns) & ~inside;
    const std::uint64_t opening = quotes & inside;
    const std::uint64_t closing = quotes & ~inside;
    const std::uint64_t after_closing = (closing << 1) | was_closing;
    const std::uint64_t second_halves = feeds & ((returns << 1) | was_return);
    const std::uint64_t line_breaks = (feeds | returns) & ~second_halves;
    const std::uint64_t stops = (opening & ~((edges << 1) | was_edge | after_closing)) |
                                (after_closing & ~(edges | quotes)) | ~low_bits(text.size() - at);
    const std::uint64_t cells = edges & ~second_halves & (stops - 1) & ~stops;
    doubled |= opening & after_closing;

    write_places(cells, base + at, ends + total.cells);
    std::uint64_t record_ends = cells & line_breaks;
    // A record is written whether or not it exists, which spares branches.
    const auto write_record = [&]() HWY_ATTR {
      const std::uint64_t up_to = record_ends ^ (record_ends - 1);
      *record = {.cells = total.cells + std::popcount(cells & up_to),
                 .line_breaks = total.line_breaks + std::popcount(line_breaks & up_to)};
      record += static_cast<int>(record_ends != 0);
      record_ends &= record_ends - 1;
    };
    write_record();
    while (record_ends != 0) {
#pragma GCC unroll 4
      for (int more = 0; more < 4; ++more) write_record();
    }
    total.cells += std::popcount(cells);
    total.line_breaks += std::popcount(line_breaks);
    if (stops != 0 || record >= first_record + records_wanted || total.cells >= cells_max) break;

    was_inside = spread_top_bit(inside);
    was_edge = edges >> 63;
    was_closing = closing >> 63;
    was_return = returns >> 63;
  }
  records.resize(record - first_record);
  cell_ends.resize(cells_before + (records.empty() ? 0 : records.back().cells));
  return doubled != 0;
}

std::size_t undouble(std::string_view inside, char* out) {
  std::size_t size = 0;
  std::uint64_t was_odd = 0;
  for (std::size_t at = 0; at < inside.size(); at += lanes) {
    const std::uint64_t quotes = find_all<lanes>(&inside[at], '"');
    const std::uint64_t odd = running_parity(quotes) ^ was_odd;
    const std::uint64_t kept = ~(quotes & odd) & low_bits(std::min(lanes, inside.size() - at));
    const auto mask = hn::LoadMaskBits(Bytes(), reinterpret_cast<const std::uint8_t*>(&kept));
    hn::StoreU(hn::Compress(load(&inside[at]), mask), Bytes(),
               reinterpret_cast<std::uint8_t*>(out + size));
    size += std::popcount(kept);
    was_odd = spread_top_bit(odd);
  }
  return size;
}

UndoubleQuotes undouble_kernel() {
  return &undouble;
}

}  // namespace
}  // namespace headgate::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace headgate {

HWY_EXPORT(index_records);
HWY_EXPORT(undouble_kernel);

bool index_csv(std::string_view text, char separator, std::size_t records_wanted,
               std::uint32_t base, Buffer<std::uint32_t>& cell_ends,
               Buffer<CsvRecordEnd>& records) {
  return HWY_DYNAMIC_DISPATCH(index_records)(text, separator, records_wanted, base, cell_ends,
                                             records);
}

UndoubleQuotes vector_undouble_quotes() {
  return HWY_DYNAMIC_DISPATCH(undouble_kernel)();
}

}  // namespace headgate
#endif
