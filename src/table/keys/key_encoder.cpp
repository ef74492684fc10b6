#include "table/keys/key_encoder.h"

#include <algorithm>
#include <bit>
#include <type_traits>

#include "table/keys/index_format.h"
#include "table/short_hash.h"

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
  const auto fixed_part = [](std::uint32_t size) -> std::uint32_t {
    return size == varying_size ? sizeof(std::uint32_t) : size;
  };
  for (const std::size_t column : key_) {
    parts_.push_back({.type = contract.columns[column].type});
    const std::uint32_t size = size_of(contract.columns[column].type);
    // The last part of a key needs no length: it is all that is left.
    if (size != varying_size || column != key_.back()) fixed_bytes_ += fixed_part(size);
  }
  if (order_by_) order_bytes_ = size_of(contract.columns[*order_by_].type);
  fixed_bytes_ += fixed_part(order_bytes_);
}

void KeyEncoder::encode(const Batch& rows, std::size_t first, std::size_t count) {
  sizes_.assign(count, fixed_bytes_);
  packed_.clear();
  for (std::size_t part = 0; part < key_.size(); ++part) {
    take_part(rows.columns[key_[part]], first, parts_[part]);
    add_text_sizes(parts_[part], 0);
  }
  if (order_by_) add_text_sizes(rows.columns[*order_by_], first);
  place_records();
  for (const ColumnValues& part : parts_) write_key_part(part, &part == &parts_.back());

  hashes_.resize(count);
  const char* record = records_.data();
  for (std::size_t row = 0; row < count; ++row) {
    hashes_[row] = short_hash({record, cursors_[row]});
    record += sizes_[row];
  }
  if (order_by_) write_order(rows.columns[*order_by_], first);
}

void KeyEncoder::take_part(const ColumnValues& column, std::size_t first, ColumnValues& part) {
  part.resize(sizes_.size());
  part.visit([&]<class T>(Buffer<T>& to) {
    column.visit([&]<class U>(const Buffer<U>& from) {
      if constexpr (std::is_same_v<T, U>) std::copy_n(&from[first], to.size(), to.data());
    });
  });
  for (std::string_view& text : part.texts) {
    if (text.size() == uuid_bytes && pack_uuid(text.data(), packed_.reserve(packed_uuid_bytes))) {
      text = packed_.commit(packed_uuid_bytes);
    }
  }
}

void KeyEncoder::add_text_sizes(const ColumnValues& column, std::size_t first) {
  if (size_of(column.type) != varying_size) return;
  const std::string_view* text = &column.texts[first];
  for (std::uint32_t& size : sizes_) size += text++->size();
}

void KeyEncoder::place_records() {
  const std::span sizes(sizes_);
  std::size_t total = 0;
  for (const std::uint32_t size : sizes) total += size;
  records_.resize(total);
  cursors_.resize(sizes.size());
  char* record = records_.data();
  char** cursor = cursors_.data();
  for (const std::uint32_t size : sizes) {
    *cursor++ = record;
    record += size;
  }
}

void KeyEncoder::write_key_part(const ColumnValues& part, bool is_last) {
  // A padded copy spills into the next record, which is harmless only while that is still empty.
  const bool may_spill = key_.size() == 1;
  part.visit([&]<class T>(const Buffer<T>& values) {
    const T* value = values.data();
    for (char*& to : cursors_) {
      if constexpr (std::is_same_v<T, std::string_view>) {
        if (!is_last) to = write_unaligned<std::uint32_t>(value->size(), to);
        to = may_spill ? copy_padded(*value, to) : std::ranges::copy(*value, to).out;
      } else {
        to = write_unaligned(*value, to);
      }
      ++value;
    }
  });
}

void KeyEncoder::write_order(const ColumnValues& column, std::size_t first) {
  column.visit([&](const auto& values) {
    const auto* value = values.data() + first;
    for (char*& to : cursors_) to = write_sortable(*value++, to);
  });
}

}  // namespace headgate
