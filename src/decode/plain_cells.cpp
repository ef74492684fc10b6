#include "decode/plain_cells.h"

#include <array>
#include <bit>

#include "decode/vector_targets.h"
#include "value/times.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "decode/plain_cells.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

// Each reader first copies a few words of every cell, reading past its end. It then works on
// eight bytes at a time with no branch, in a loop that the compiler turns into vector code.

HWY_BEFORE_NAMESPACE();
namespace headgate::HWY_NAMESPACE {
namespace {

using Word = std::uint64_t;
using Words = std::array<Word, plain_cell_count>;

constexpr Word each_byte = 0x0101'0101'0101'0101U;
constexpr Word zeros = each_byte * '0';

/// Years are counted from there, so that none is negative and each ends in its leap day.
constexpr Word days_from_march_of_year_minus_400 = 865'565;

/// A cell's words, and then its value in `first`. `fault` is zero if it is plain.
struct alignas(64) Lanes {
  Words first;
  Words second;
  Words size;
  Words other;
  Words fault;
};

HWY_INLINE Word word_at(std::string_view cell, std::size_t offset) {
  return read_unaligned<Word>(std::to_address(cell.begin()) + offset);
}

HWY_INLINE Word as_word(bool condition) {
  return condition ? 1 : 0;
}

/// The top bit of each byte above nine. Bytes after the first such may be wrong.
HWY_INLINE Word non_digits(Word digits) {
  return (digits | (digits + (each_byte * 0x76))) & (each_byte * 0x80);
}

/// Of eight digits, the most significant first.
HWY_INLINE Word value_of(Word digits) {
  digits = ((digits * 10) + (digits >> 8)) & 0x00FF'00FF'00FF'00FFU;
  digits = ((digits * 100) + (digits >> 16)) & 0x0000'FFFF'0000'FFFFU;
  return ((digits * 10'000) + (digits >> 32)) & 0xFFFF'FFFFU;
}

/// Shifts of zero to eight bytes. One shift cannot move all 64 bits.
HWY_INLINE Word bytes_up(Word word, Word bytes) {
  return word << ((bytes * 4) & 63) << ((bytes * 4) & 63);
}
HWY_INLINE Word bytes_down(Word word, Word bytes) {
  return word >> ((bytes * 4) & 63) >> ((bytes * 4) & 63);
}

/// `other` becomes all ones for a minus, which is left out of the rest.
HWY_INLINE void copy_numbers(std::span<const std::string_view> cells, Lanes& lanes) {
  for (std::size_t lane = 0; lane < cells.size(); ++lane) {
    const std::string_view cell = cells[lane];
    const Word minus = as_word(*std::to_address(cell.begin()) == '-');
    lanes.first[lane] = word_at(cell, minus);
    lanes.second[lane] = word_at(cell, minus + 8);
    lanes.size[lane] = cell.size() - minus;
    lanes.other[lane] = -minus;
  }
}

/// Up to sixteen digits.
HWY_INLINE void read_integers(Lanes& lanes) {
  for (std::size_t lane = 0; lane < plain_cell_count; ++lane) {
    const Word size = lanes.size[lane];
    const Word first = lanes.first[lane] ^ zeros;
    const Word second = lanes.second[lane] ^ zeros;
    const Word high = size > 8 ? bytes_up(first, 16 - size) : 0;
    const Word low = size > 8 ? bytes_down(first, size - 8) | bytes_up(second, 16 - size)
                              : bytes_up(first, 8 - size);
    lanes.fault[lane] = non_digits(high) | non_digits(low) | ((size - 1) >> 4);
    lanes.first[lane] =
        (((value_of(high) * 100'000'000) + value_of(low)) ^ lanes.other[lane]) - lanes.other[lane];
  }
}

/// Up to seven digits, then perhaps the mark and up to `scale` more. Leaves the size of each
/// number, times ten to the scale: at most fifteen digits, which a double holds exactly.
HWY_INLINE void read_scaled(Lanes& lanes, char mark, Word scale) {
  Word unit = 1;
  for (Word digit = 0; digit < scale; ++digit) unit *= 10;
  const Word mark_digit = static_cast<unsigned char>(mark ^ '0');
  for (std::size_t lane = 0; lane < plain_cell_count; ++lane) {
    const Word size = lanes.size[lane];
    const Word first = lanes.first[lane] ^ zeros;
    const Word stops = non_digits(first);
    const Word whole = ((((stops - 1) & ~stops) >> 7 & each_byte) * each_byte) >> 56;
    const Word rest =
        bytes_down(first, whole + 1) | bytes_up(lanes.second[lane] ^ zeros, 7 - whole);
    const Word places = size == whole ? 0 : size - whole - 1;
    const Word fraction = bytes_down(bytes_up(rest, 8 - places), scale - places);
    const Word wrong_mark = size == whole ? 0 : (bytes_down(first, whole) & 0xFF) ^ mark_digit;
    lanes.fault[lane] =
        as_word(whole - 1 >= 7) | as_word(places > scale) | wrong_mark | non_digits(fraction);
    lanes.first[lane] = (value_of(bytes_up(first, 8 - whole)) * unit) + value_of(fraction);
  }
}

HWY_INLINE void read_doubles(Lanes& lanes, char mark) {
  read_scaled(lanes, mark, plain_scale_max);
  for (std::size_t lane = 0; lane < plain_cell_count; ++lane) {
    // Both are exact, so the quotient is correctly rounded.
    const double size = static_cast<double>(static_cast<std::int64_t>(lanes.first[lane])) / 1e8;
    lanes.first[lane] = std::bit_cast<Word>(size) | (lanes.other[lane] << 63);
  }
}

HWY_INLINE void read_decimals(Lanes& lanes, PlainSpelling spelling) {
  read_scaled(lanes, spelling.decimal_mark, spelling.scale);
  for (std::size_t lane = 0; lane < plain_cell_count; ++lane) {
    lanes.first[lane] = (lanes.first[lane] ^ lanes.other[lane]) - lanes.other[lane];
  }
}

/// `true` and `false` in any case, and `1` and `0`.
HWY_INLINE void read_booleans(std::span<const std::string_view> cells, Lanes& lanes) {
  for (std::size_t lane = 0; lane < cells.size(); ++lane) {
    lanes.first[lane] = word_at(cells[lane], 0);
    lanes.size[lane] = cells[lane].size();
  }
  for (std::size_t lane = 0; lane < plain_cell_count; ++lane) {
    const Word size = lanes.size[lane];
    const Word digit = (lanes.first[lane] & 0xFF) ^ '0';
    const Word lower = lanes.first[lane] | (each_byte * ' ');
    const Word not_true = ((lower & 0xFFFF'FFFFU) ^ 0x6575'7274U) | (size ^ 4);
    const Word not_false = ((lower & 0xFF'FFFF'FFFFU) ^ 0x65'736C'6166U) | (size ^ 5);
    lanes.fault[lane] = size == 1 ? digit >> 1 : std::min(not_true, not_false);
    lanes.first[lane] = size == 1 ? digit : as_word(not_true == 0);
  }
}

/// Three numbers of two digits with a separator between them, in bytes 0, 3 and 6 of the result.
HWY_INLINE Word digit_pairs(Word text, char separator, Word& fault) {
  const Word digits = text ^ (0x3030'0030'3000'3030U + (separator * 0x0000'0100'0001'0000U));
  fault |= non_digits(digits) | (digits & 0x0000'FF00'00FF'0000U);
  return (digits * 10) + (digits >> 8);
}

/// From the century in `size` and the rest of the date in `first`. 29 February is not plain.
HWY_INLINE void read_days(Lanes& lanes) {
  for (std::size_t lane = 0; lane < plain_cell_count; ++lane) {
    const Word century = (lanes.size[lane] ^ zeros) & 0xFFFF;
    Word fault = lanes.fault[lane] | non_digits(century);
    const Word pairs = digit_pairs(lanes.first[lane], '-', fault);
    const Word month = (pairs >> 24) & 0xFF;
    const Word day = ((pairs >> 48) & 0xFF) - 1;
    const Word from_march = month > 2 ? month - 3 : month + 9;
    const Word years = ((century & 0xFF) * 1000) + ((century >> 8) * 100) + (pairs & 0xFF) +
                       (month > 2 ? 400 : 399);
    const Word centuries = (years * 5243) >> 19;
    const Word start = ((from_march * 979) + 15) >> 5;
    const Word end = month == 2 ? 365 : ((from_march * 979) + 994) >> 5;
    lanes.fault[lane] = fault | as_word(month - 1 >= 12) | as_word(day >= end - start);
    lanes.first[lane] = (years * 365) + (years / 4) - centuries + (centuries / 4) + start + day -
                        days_from_march_of_year_minus_400;
  }
}

HWY_INLINE void read_dates(std::span<const std::string_view> cells, Lanes& lanes) {
  for (std::size_t lane = 0; lane < cells.size(); ++lane) {
    lanes.size[lane] = word_at(cells[lane], 0);
    lanes.first[lane] = word_at(cells[lane], 2);
    lanes.fault[lane] = cells[lane].size() ^ 10;
  }
  read_days(lanes);
}

/// RFC 3339 with an offset.
HWY_INLINE void read_instants(std::span<const std::string_view> cells, Lanes& lanes) {
  for (std::size_t lane = 0; lane < cells.size(); ++lane) {
    const std::string_view cell = cells[lane];
    lanes.size[lane] = word_at(cell, 0);
    lanes.first[lane] = word_at(cell, 2);
    lanes.second[lane] = word_at(cell, 11);
    lanes.other[lane] = 0;
    bool is_plain = cell.size() >= 20 && (cell[10] == 'T' || cell[10] == ' ');
    if (is_plain && (cell.size() > 20 || cell[19] != 'Z')) {
      TimeOfDay rest;
      is_plain =
          rest.add_fraction_and_offset(cell.substr(19)) && rest.offset && !rest.finer_than_micros;
      lanes.other[lane] = rest.micros - (rest.offset.value_or(0) * micros_per_second);
    }
    lanes.fault[lane] = as_word(!is_plain);
  }
  read_days(lanes);
  for (std::size_t lane = 0; lane < plain_cell_count; ++lane) {
    Word fault = lanes.fault[lane];
    const Word pairs = digit_pairs(lanes.second[lane], ':', fault);
    const Word hour = pairs & 0xFF;
    const Word minute = (pairs >> 24) & 0xFF;
    const Word second = (pairs >> 48) & 0xFF;
    lanes.fault[lane] = fault | as_word(hour > 23) | as_word(minute > 59) | as_word(second > 59);
    const Word seconds = (lanes.first[lane] * 86'400) + (hour * 3600) + (minute * 60) + second;
    lanes.first[lane] = (seconds * micros_per_second) + lanes.other[lane];
  }
}

Word read_cells(PlainSpelling spelling, std::span<const std::string_view> cells, void* values) {
  Lanes lanes;
  if (cells.size() < plain_cell_count) lanes = {};
  if (spelling.type == ColumnType::boolean) {
    read_booleans(cells, lanes);
  } else if (spelling.type == ColumnType::date) {
    read_dates(cells, lanes);
  } else if (spelling.type == ColumnType::instant) {
    read_instants(cells, lanes);
  } else {
    copy_numbers(cells, lanes);
    if (spelling.type == ColumnType::integer) read_integers(lanes);
    if (spelling.type == ColumnType::number) read_doubles(lanes, spelling.decimal_mark);
    if (spelling.type == ColumnType::decimal) read_decimals(lanes, spelling);
  }
  std::memcpy(values, lanes.first.data(), cells.size() * sizeof(Word));
  Word others = 0;
  for (Word lane = 0; lane < plain_cell_count; ++lane)
    others |= as_word(lanes.fault[lane] != 0) << lane;
  return others & (~Word{0} >> (plain_cell_count - cells.size()));
}

}  // namespace
}  // namespace headgate::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace headgate {

HWY_EXPORT(read_cells);

std::uint64_t read_plain_cells(PlainSpelling spelling, std::span<const std::string_view> cells,
                               void* values) {
  return HWY_DYNAMIC_DISPATCH(read_cells)(spelling, cells, values);
}

}  // namespace headgate
#endif
