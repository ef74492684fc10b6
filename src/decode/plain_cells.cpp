#include "decode/plain_cells.h"

#include <algorithm>
#include <array>
#include <bit>

#include "base/vector_targets.h"
#include "decode/cells.h"
#include "value/digit_words.h"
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

namespace hn = hwy::HWY_NAMESPACE;

using Word = std::uint64_t;
using Words = std::array<Word, plain_cell_count>;

constexpr hn::CappedTag<Word, 8> word_tag;

using digit_words::each_byte;
using digit_words::non_digits;
using digit_words::value_of;
using digit_words::zeros;

constexpr auto powers_of_ten = [] {
  std::array<Word, 17> powers{1};
  for (std::size_t index = 1; index < powers.size(); ++index)
    powers[index] = powers[index - 1] * 10;
  return powers;
}();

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

/// Shifts of zero to eight bytes. One shift cannot move all 64 bits.
HWY_INLINE Word bytes_up(Word word, Word bytes) {
  return word << ((bytes * 4) & 63) << ((bytes * 4) & 63);
}
HWY_INLINE Word bytes_down(Word word, Word bytes) {
  return word >> ((bytes * 4) & 63) >> ((bytes * 4) & 63);
}

HWY_INLINE Word leading_digits(Word digits) {
  const Word stops = non_digits(digits);
  return ((((stops - 1) & ~stops) >> 7 & each_byte) * each_byte) >> 56;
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

/// Up to seven digits, then perhaps the mark and up to eight more: at most fifteen, which a double
/// holds exactly.
HWY_INLINE void read_doubles(Lanes& lanes, char mark) {
  const Word mark_digit = static_cast<unsigned char>(mark ^ '0');
  for (std::size_t lane = 0; lane < plain_cell_count; ++lane) {
    const Word size = lanes.size[lane];
    const Word first = lanes.first[lane] ^ zeros;
    const Word whole = leading_digits(first);
    const Word rest =
        bytes_down(first, whole + 1) | bytes_up(lanes.second[lane] ^ zeros, 7 - whole);
    const Word places = size == whole ? 0 : size - whole - 1;
    const Word fraction = bytes_down(bytes_up(rest, 8 - places), 8 - places);
    const Word wrong_mark = size == whole ? 0 : (bytes_down(first, whole) & 0xFF) ^ mark_digit;
    lanes.fault[lane] =
        as_word(whole - 1 >= 7) | as_word(places > 8) | wrong_mark | non_digits(fraction);
    const Word scaled = (value_of(bytes_up(first, 8 - whole)) * 100'000'000) + value_of(fraction);
    // Both are exact, so the quotient is correctly rounded.
    const double value = static_cast<double>(static_cast<std::int64_t>(scaled)) / 1e8;
    lanes.first[lane] = std::bit_cast<Word>(value) | (lanes.other[lane] << 63);
  }
}

/// Up to sixteen digits, then perhaps the mark and up to `scale` more, which are read eight at a
/// time.
HWY_INLINE void read_decimals(std::span<const std::string_view> cells, PlainSpelling spelling,
                              Lanes& lanes, Int128* values) {
  const auto scale = static_cast<Word>(spelling.scale);
  const Word whole_end = powers_of_ten[std::min(spelling.precision - spelling.scale, 16)];
  alignas(64) Words places;
  alignas(64) Words fraction_at;
  for (std::size_t lane = 0; lane < plain_cell_count; ++lane) {
    const Word size = lanes.size[lane];
    const Word first = leading_digits(lanes.first[lane] ^ zeros);
    const Word whole = first + (first == 8 ? leading_digits(lanes.second[lane] ^ zeros) : 0);
    lanes.size[lane] = whole < size ? whole : size;
    places[lane] = whole < size ? size - whole - 1 : 0;
    // Past the minus, and the mark if there is one.
    fraction_at[lane] = (whole < size ? whole + 1 : 0) - lanes.other[lane];
  }
  read_integers(lanes);
  for (std::size_t lane = 0; lane < cells.size(); ++lane) {
    const Word minus = lanes.other[lane];
    const Word whole = (lanes.first[lane] ^ minus) - minus;
    const bool has_mark = fraction_at[lane] + minus != 0;
    const char mark =
        *(std::to_address(cells[lane].begin()) + fraction_at[lane] - as_word(has_mark));
    lanes.fault[lane] |= as_word(whole >= whole_end) | as_word(places[lane] > scale) |
                         (as_word(has_mark) & as_word(mark != spelling.decimal_mark));
    values[lane] = static_cast<std::int64_t>(lanes.first[lane]);
  }
  for (Word done = 0; done < scale; done += 8) {
    const Word wanted = std::min<Word>(scale - done, 8);
    for (std::size_t lane = 0; lane < cells.size(); ++lane) {
      lanes.first[lane] = word_at(cells[lane], fraction_at[lane] + done);
    }
    for (std::size_t lane = 0; lane < plain_cell_count; ++lane) {
      const Word left = places[lane] > done ? places[lane] - done : 0;
      const Word count = left < wanted ? left : wanted;
      const Word digits =
          bytes_down(bytes_up(lanes.first[lane] ^ zeros, 8 - count), wanted - count);
      lanes.fault[lane] |= non_digits(digits);
      lanes.first[lane] = (value_of(digits) ^ lanes.other[lane]) - lanes.other[lane];
    }
    // Unsigned, since the value of a cell at fault may overflow.
    for (std::size_t lane = 0; lane < cells.size(); ++lane) {
      const auto shifted = static_cast<unsigned __int128>(values[lane]) * powers_of_ten[wanted];
      values[lane] = static_cast<Int128>(shifted + static_cast<std::int64_t>(lanes.first[lane]));
    }
  }
}

/// A word of up to eight letters, as a number.
consteval Word word_of(std::string_view letters) {
  Word word = 0;
  for (std::size_t at = 0; at < letters.size(); ++at) word |= Word{1} * letters[at] << (8 * at);
  return word;
}

HWY_INLINE void read_booleans(std::span<const std::string_view> cells, Lanes& lanes) {
  for (std::size_t lane = 0; lane < cells.size(); ++lane) {
    lanes.first[lane] = word_at(cells[lane], 0);
    lanes.size[lane] = cells[lane].size();
  }
  const auto all = [](Word word) HWY_ATTR { return hn::Set(word_tag, word); };
  for (std::size_t lane = 0; lane < plain_cell_count; lane += hn::Lanes(word_tag)) {
    const auto size = hn::Load(word_tag, &lanes.size[lane]);
    const auto within = hn::Sub(hn::Shl(all(1), hn::ShiftLeft<3>(hn::Min(size, all(7)))), all(1));
    const auto written = hn::And(hn::Load(word_tag, &lanes.first[lane]), within);
    const auto lower = hn::OrAnd(written, within, all(each_byte * ' '));
    const auto is_any = [&](Word digit, auto... words) HWY_ATTR {
      auto found = hn::And(hn::Eq(written, all(digit)), hn::Eq(size, all(1)));
      ((found = hn::Or(found, hn::Eq(lower, all(words)))), ...);
      return found;
    };
    const auto is_true = is_any('1', word_of("true"), word_of("t"), word_of("yes"), word_of("y"));
    const auto is_false = is_any('0', word_of("false"), word_of("f"), word_of("no"), word_of("n"));
    hn::Store(hn::IfThenZeroElse(hn::Or(is_true, is_false), all(1)), word_tag, &lanes.fault[lane]);
    hn::Store(hn::IfThenElseZero(is_true, all(1)), word_tag, &lanes.first[lane]);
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

/// An offset as `+05:30`, or in CSV as `+0530` or `+05`, in microseconds.
HWY_INLINE Word read_offset(Word text, Word size, bool is_csv, Word& fault) {
  const Word sign = text & 0xFF;
  const Word minutes_text = size == 6 ? text >> 32 : size == 5 ? text >> 24 : zeros;
  const Word digits = (((text >> 8) & 0xFFFF) | ((minutes_text & 0xFFFF) << 16)) ^ (zeros >> 32);
  const Word pairs = (digits * 10) + (digits >> 8);
  const Word hours = pairs & 0xFF;
  const Word minutes = (pairs >> 16) & 0xFF;
  const bool has_shape =
      size == 6 ? ((text >> 24) & 0xFF) == ':' : is_csv && (size == 5 || size == 3);
  fault |= non_digits(digits) | as_word(!has_shape) | as_word(((sign - '+') & ~Word{2}) != 0) |
           as_word(hours > 23) | as_word(minutes > 59);
  return ((hours * 60) + minutes) * 60 * micros_per_second * (',' - sign);
}

/// RFC 3339, with up to six digits of fraction. Returns a bit for each that has no offset.
HWY_INLINE Word read_instants(std::span<const std::string_view> cells, bool is_csv, Lanes& lanes) {
  Word local = 0;
  for (std::size_t lane = 0; lane < cells.size(); ++lane) {
    const std::string_view cell = cells[lane];
    const char* const text = std::to_address(cell.begin());
    lanes.size[lane] = word_at(cell, 0);
    lanes.first[lane] = word_at(cell, 2);
    lanes.second[lane] = word_at(cell, 11);
    Word fault = as_word(cell.size() < 19) | (as_word(text[10] != 'T') & as_word(text[10] != ' '));
    Word micros = 0;
    // No branch tells a null from a whole second in UTC.
    if ((as_word(cell.size() >= 19) & (as_word(cell.size() != 20) | as_word(text[19] != 'Z'))) !=
        0) {
      Word end = 19;
      if (cell.size() > end && text[end] == '.') {
        const Word digits = word_at(cell, 20) ^ zeros;
        const Word count = std::min(leading_digits(digits), cell.size() - 20);
        fault |= as_word(count - 1 >= 6);
        micros = value_of(bytes_down(bytes_up(digits, 8 - count), 6 - count));
        end = 20 + count;
      }
      if (cell.size() == end) {
        local |= Word{1} << lane;
      } else if (cell.size() > end + 1 || text[end] != 'Z') {
        micros -= read_offset(word_at(cell, end), cell.size() - end, is_csv, fault);
      }
    }
    lanes.other[lane] = micros;
    lanes.fault[lane] = fault;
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
  return local;
}

PlainOutcome read_cells(PlainSpelling spelling, std::span<const std::string_view> cells,
                        void* values) {
  Lanes lanes;
  Word local = 0;
  if (cells.size() < plain_cell_count) lanes = {};
  if (spelling.type == ColumnType::boolean) {
    read_booleans(cells, lanes);
  } else if (spelling.type == ColumnType::date) {
    read_dates(cells, lanes);
  } else if (spelling.type == ColumnType::instant) {
    local = read_instants(cells, spelling.is_csv, lanes);
  } else {
    copy_numbers(cells, lanes);
    if (spelling.type == ColumnType::integer) read_integers(lanes);
    if (spelling.type == ColumnType::number) read_doubles(lanes, spelling.decimal_mark);
    if (spelling.type == ColumnType::decimal)
      read_decimals(cells, spelling, lanes, static_cast<Int128*>(values));
  }
  if (spelling.type != ColumnType::decimal) {
    std::memcpy(values, lanes.first.data(), cells.size() * sizeof(Word));
  }
  Word others = 0;
  for (Word lane = 0; lane < plain_cell_count; ++lane)
    others |= as_word(lanes.fault[lane] != 0) << lane;
  others &= bits_of(cells);
  return {.others = others | local, .local = local & ~others};
}

/// A view is an address and a size, in either order, and neither can be taken for the other.
Word find_blanks(std::span<const std::string_view> cells, bool is_empty_blank) {
  static_assert(sizeof(std::string_view) == 2 * sizeof(Word));
  const auto absent = hn::Set(word_tag, std::bit_cast<std::uintptr_t>(absent_cell.data()));
  const auto null = hn::Set(word_tag, std::bit_cast<std::uintptr_t>(null_cell.data()));
  const auto empty = is_empty_blank ? hn::Zero(word_tag) : null;
  const auto is_blank = [&](auto word) HWY_ATTR {
    return hn::Or(hn::Or(hn::Eq(word, absent), hn::Eq(word, null)), hn::Eq(word, empty));
  };
  Word blanks = 0;
  for (std::size_t lane = 0; lane < cells.size(); lane += hn::Lanes(word_tag)) {
    auto one = absent;
    auto other = absent;
    hn::LoadInterleaved2(word_tag, reinterpret_cast<const Word*>(&cells[lane]), one, other);
    blanks |= hn::BitsFromMask(word_tag, hn::Or(is_blank(one), is_blank(other))) << lane;
  }
  return blanks & bits_of(cells);
}

}  // namespace
}  // namespace headgate::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace headgate {

HWY_EXPORT(read_cells);
HWY_EXPORT(find_blanks);

std::uint64_t find_blank_cells(std::span<const std::string_view> cells, bool is_empty_blank) {
  return HWY_DYNAMIC_DISPATCH(find_blanks)(cells, is_empty_blank);
}

PlainOutcome read_plain_cells(PlainSpelling spelling, std::span<const std::string_view> cells,
                              void* values) {
  return HWY_DYNAMIC_DISPATCH(read_cells)(spelling, cells, values);
}

}  // namespace headgate
#endif
