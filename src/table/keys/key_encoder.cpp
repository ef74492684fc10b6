#include "table/keys/key_encoder.h"

#include <algorithm>
#include <bit>
#include <cstring>
#include <numeric>
#include <type_traits>

#include "table/keys/index_format.h"
#include "table/short_hash.h"
#include "table/vectorized.h"

namespace headgate {
namespace {

constexpr std::uint64_t sign_bit = std::uint64_t{1} << 63;

std::uint32_t size_of(ColumnType type) {
  const ColumnValues column{.type = type};
  return column.visit([]<class T>(const Buffer<T>&) -> std::uint32_t {
    return std::is_same_v<T, std::string_view> ? varying_size : sizeof(T);
  });
}

constexpr std::size_t uuid_bytes = 36;
constexpr std::size_t packed_uuid_bytes = 17;

/// Writes a byte that UTF-8 never has, then the digits, two to a byte. Says whether it is a UUID.
bool pack_uuid(const char* text, char* to) {
  constexpr std::uint64_t ones = 0x0101010101010101;
  std::uint64_t wrong = 0;
  // Takes eight characters at once, and checks them by spelling their values out again.
  const auto digits_at = [&](std::size_t first_four, std::size_t last_four) {
    const std::uint64_t spelling =
        read_unaligned<std::uint32_t>(text + first_four) |
        (std::uint64_t{read_unaligned<std::uint32_t>(text + last_four)} << 32);
    const std::uint64_t digits =
        ((spelling & (15 * ones)) + (9 * ((spelling >> 6) & ones))) & (15 * ones);
    const std::uint64_t letters = ((digits + (6 * ones)) >> 4) & ones;
    wrong |= spelling ^ (digits + ('0' * ones) + (('a' - '0' - 10) * letters));
    return digits;
  };
  *to++ = '\xff';
  to = write_unaligned(digits_at(0, 4) | (digits_at(9, 14) << 4), to);
  write_unaligned(digits_at(19, 24) | (digits_at(28, 32) << 4), to);
  return wrong == 0 && text[8] == '-' && text[13] == '-' && text[18] == '-' && text[23] == '-';
}

/// It follows each text of a key but the last. UTF-8 never has it.
constexpr char text_end = '\xfe';

/// May overwrite the 64 bytes from `to` on.
char* write_key_text(std::string_view text, char* to) {
  if (text.size() == uuid_bytes && pack_uuid(text.data(), to)) return to + packed_uuid_bytes;
  return copy_padded(text, to);
}

/// Mixes the low 40 bits of each number into a hash, by steps that could all be undone, and leaves
/// the other 24. Index files are sorted by this, so it must never change.
HG_VECTORIZED void split_numbers(const std::int64_t* __restrict numbers, std::size_t count,
                                 std::uint64_t* __restrict hashes,
                                 std::uint32_t* __restrict high_bits) {
  constexpr int hash_bits = 64 - position_bits;
  constexpr std::uint64_t hash_mask = ~0ULL << position_bits;
  for (std::size_t row = 0; row < count; ++row) {
    const std::uint64_t number =
        static_cast<std::uint64_t>(numbers[row]) + (1ULL << (hash_bits - 1));
    const std::uint64_t high = number >> hash_bits;
    std::uint64_t hash = ((number << position_bits) ^ (high * 0x9e3779b97f4a7c15)) & hash_mask;
    for (const std::uint64_t odd : {0xbf58476d1ce4e5b9, 0x94d049bb133111eb}) {
      hash *= odd;
      hash ^= (hash >> (hash_bits / 2)) & hash_mask;
    }
    hashes[row] = hash;
    high_bits[row] = static_cast<std::uint32_t>(high);
  }
}

char* write_sortable(std::int64_t value, char* to) {
  return write_unaligned(std::byteswap(static_cast<std::uint64_t>(value) ^ sign_bit), to);
}
char* write_sortable(double value, char* to) {
  // The two zeros are one value.
  const std::uint64_t bits = value == 0 ? 0 : std::bit_cast<std::uint64_t>(value);
  return write_unaligned(std::byteswap((bits & sign_bit) != 0 ? ~bits : bits | sign_bit), to);
}
char* write_sortable(Int128 value, char* to) {
  to = write_sortable(static_cast<std::int64_t>(value >> 64), to);
  return write_unaligned(std::byteswap(static_cast<std::uint64_t>(value)), to);
}
char* write_sortable(std::string_view text, char* to) {
  return write_unaligned<std::uint32_t>(text.size(), std::ranges::copy(text, to).out);
}

}  // namespace

KeyEncoder::KeyEncoder(const Contract& contract)
    : key_(contract.primary_key), order_by_(contract.order_by) {
  if (order_by_) order_bytes_ = size_of(contract.columns[*order_by_].type);
}

void KeyEncoder::encode(const Batch& rows, std::size_t first, std::size_t count) {
  sizes_.assign(count, order_bytes_ == varying_size ? sizeof(std::uint32_t) : order_bytes_);
  if (order_bytes_ == varying_size) {
    const std::string_view* text = &rows.columns[*order_by_].texts[first];
    for (std::uint32_t& size : sizes_) size += text++->size();
  }
  hashes_.resize(count);
  cursors_.resize(count);
  const auto& numbers = rows.columns[key_.front()].integers;
  if (key_.size() == 1 && !numbers.empty()) {
    encode_numbers(&numbers[first]);
  } else {
    encode_parts(rows, first);
  }
  if (order_by_) write_order(rows.columns[*order_by_], first);
}

void KeyEncoder::encode_numbers(const std::int64_t* numbers) {
  const std::size_t count = sizes_.size();
  high_bits_.resize(count);
  split_numbers(numbers, count, hashes_.data(), high_bits_.data());
  if (!order_by_) {
    sizes_.assign(count, sizeof(std::uint32_t));
    records_.clear();
    records_.append(bytes_of(high_bits_.data(), count));
    return;
  }
  records_.resize(std::reduce(sizes_.begin(), sizes_.end(), count * sizeof(std::uint32_t)));
  char* to = records_.data();
  for (std::size_t row = 0; row < count; ++row) {
    cursors_[row] = write_unaligned(high_bits_[row], to);
    to += sizes_[row] += sizeof(std::uint32_t);
  }
}

void KeyEncoder::encode_parts(const Batch& rows, std::size_t first) {
  struct Part {
    /// Null for a column of values that all take `size` bytes.
    const std::string_view* texts = nullptr;
    const char* values = nullptr;
    std::size_t size = 0;
  };
  const std::span sizes(sizes_);
  std::vector<Part> parts;
  std::size_t room = std::reduce(sizes.begin(), sizes.end(), std::size_t{0});
  for (const std::size_t column : key_) {
    rows.columns[column].visit([&]<class T>(const Buffer<T>& values) {
      if constexpr (std::is_same_v<T, std::string_view>) {
        parts.push_back({.texts = &values[first]});
        for (const T text : std::span(values).subspan(first, sizes.size())) room += text.size() + 1;
      } else {
        parts.push_back({.values = bytes_of(&values[first], 1).data(), .size = sizeof(T)});
        room += sizes.size() * sizeof(T);
      }
    });
  }

  // Each copy may spill over what comes after it, so the order values are written last.
  records_.resize(room);
  char* const records = records_.data();
  char** const cursors = cursors_.data();
  const std::size_t needless_bytes = parts.back().texts != nullptr ? sizeof text_end : 0;
  char* to = records;
  for (std::size_t row = 0; row < sizes.size(); ++row) {
    const char* record = to;
    for (const Part part : parts) {
      if (part.texts != nullptr) {
        to = write_unaligned(text_end, write_key_text(part.texts[row], to));
      } else {
        std::memcpy(to, part.values + (row * part.size), sizeof(Int128));
        to += part.size;
      }
    }
    cursors[row] = to - needless_bytes;
    to = cursors[row] + sizes[row];
    sizes[row] = to - record;
  }
  records_.resize(to - records);

  const char* record = records;
  std::uint64_t* const hashes = hashes_.data();
  for (std::size_t row = 0; row < sizes.size(); ++row) {
    hashes[row] = short_hash({record, cursors[row]});
    record += sizes[row];
  }
}

void KeyEncoder::write_order(const ColumnValues& column, std::size_t first) {
  column.visit([&](const auto& values) {
    const auto* value = values.data() + first;
    for (char*& to : cursors_) to = write_sortable(*value++, to);
  });
}

}  // namespace headgate
