#include "table/parquet/extremes.h"

#include <algorithm>
#include <array>
#include <bit>
#include <utility>

#include "table/short_hash.h"
#include "table/vectorized.h"

namespace headgate {
namespace {

constexpr std::size_t text_bytes_max = 64;

/// Turns the bits of a double into an integer of the same order, and back.
std::int64_t flip_negative(std::int64_t bits) {
  return bits ^ static_cast<std::int64_t>(static_cast<std::uint64_t>(bits >> 63) >> 1);
}

HG_VECTORIZED std::pair<std::int64_t, std::int64_t> range_of(const std::int64_t* values,
                                                             std::size_t count, bool are_doubles) {
  std::int64_t least = are_doubles ? flip_negative(values[0]) : values[0];
  std::int64_t most = least;
  for (std::size_t index = 0; index < count; ++index) {
    const std::int64_t value = are_doubles ? flip_negative(values[index]) : values[index];
    least = std::min(least, value);
    most = std::max(most, value);
  }
  return {least, most};
}

/// The first sixteen bytes, as a number that sorts as they do.
unsigned __int128 prefix_of(std::string_view text) {
  const ShortText prefix = ShortText::of(text.substr(0, ShortText::bytes_max));
  return (static_cast<unsigned __int128>(std::byteswap(prefix.low)) << 64) |
         std::byteswap(prefix.high);
}

std::string encode_number(const Field& field, Int128 value, double zero) {
  std::array<char, sizeof(Int128)> bytes{};
  char* end = bytes.data();
  switch (field.physical()) {
    case Physical::boolean:
      end = write_unaligned(static_cast<std::int8_t>(value), end);
      break;
    case Physical::int32:
      end = write_unaligned(static_cast<std::int32_t>(value), end);
      break;
    case Physical::float64: {
      const auto number = std::bit_cast<double>(flip_negative(static_cast<std::int64_t>(value)));
      end = write_unaligned(number == 0 ? zero : number, end);
      break;
    }
    case Physical::fixed:
      end = write_fixed(value, field.fixed_bytes(), end);
      break;
    default:
      end = write_unaligned(static_cast<std::int64_t>(value), end);
  }
  return {bytes.data(), end};
}

}  // namespace

char* write_fixed(Int128 value, int bytes, char* to) {
  const auto leftmost = static_cast<unsigned __int128>(value) << (128 - (8 * bytes));
  write_unaligned(std::byteswap(static_cast<std::uint64_t>(leftmost >> 64)), to);
  write_unaligned(std::byteswap(static_cast<std::uint64_t>(leftmost)), to + 8);
  return to + bytes;
}

void Extremes::add_range(Int128 least, Int128 most) {
  least_ = has_number_ ? std::min(least_, least) : least;
  most_ = has_number_ ? std::max(most_, most) : most;
  has_number_ = true;
}

void Extremes::add_integers(std::span<const std::int64_t> values) {
  if (values.empty()) return;
  const auto [least, most] = range_of(values.data(), values.size(), false);
  add_range(least, most);
}

void Extremes::add_doubles(std::span<const std::int64_t> values) {
  if (values.empty()) return;
  const auto [least, most] = range_of(values.data(), values.size(), true);
  add_range(least, most);
}

void Extremes::add_decimals(std::span<const Int128> values) {
  if (values.empty()) return;
  add_range(std::ranges::min(values), std::ranges::max(values));
}

void Extremes::add_text(std::string_view text) {
  text = text.substr(0, text_bytes_max + 1);
  if (!has_text_ || text < least_text_) least_text_ = text;
  if (!has_text_ || text > most_text_) most_text_ = text;
  has_text_ = true;
}

void Extremes::add_texts(std::span<const std::string_view> values) {
  if (values.empty()) return;
  std::string_view least = values.front();
  std::string_view most = least;
  auto least_prefix = prefix_of(least);
  auto most_prefix = least_prefix;
  for (const std::string_view text : values) {
    const auto prefix = prefix_of(text);
    if (prefix <= least_prefix && text < least) {
      least = text;
      least_prefix = prefix;
    }
    if (prefix >= most_prefix && text > most) {
      most = text;
      most_prefix = prefix;
    }
  }
  add_text(least);
  add_text(most);
}

void Extremes::merge(const Extremes& other) {
  if (other.has_number_) add_range(other.least_, other.most_);
  if (other.has_text_) {
    add_text(other.least_text_);
    add_text(other.most_text_);
  }
}

std::optional<ColumnBounds> Extremes::bounds(const Field& field) const {
  if (has_number_) {
    // Parquet asks that a bound of zero cover both zeros.
    return ColumnBounds{.field = field.id,
                        .min = encode_number(field, least_, -0.0),
                        .max = encode_number(field, most_, 0.0)};
  }
  if (!has_text_ || std::max(least_text_.size(), most_text_.size()) > text_bytes_max) return {};
  return ColumnBounds{.field = field.id, .min = least_text_, .max = most_text_};
}

}  // namespace headgate
