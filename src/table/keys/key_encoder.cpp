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
    const std::uint32_t size = size_of(contract.columns[column].type);
    // The last part of a key needs no length: it is all that is left.
    if (size != varying_size || column != key_.back()) fixed_bytes_ += fixed_part(size);
  }
  if (order_by_) order_bytes_ = size_of(contract.columns[*order_by_].type);
  fixed_bytes_ += fixed_part(order_bytes_);
}

void KeyEncoder::encode(const Batch& rows, std::size_t first, std::size_t count) {
  sizes_.assign(count, fixed_bytes_);
  measure(rows, first);
  for (const std::size_t column : key_) {
    write_key_part(rows.columns[column], first, column == key_.back());
  }

  hashes_.resize(count);
  const char* record = records_.data();
  for (std::size_t row = 0; row < count; ++row) {
    hashes_[row] = short_hash({record, cursors_[row]});
    record += sizes_[row];
  }
  if (order_by_) write_order(rows.columns[*order_by_], first);
}

void KeyEncoder::measure(const Batch& rows, std::size_t first) {
  const std::span sizes(sizes_);
  const auto add_texts = [&](const ColumnValues& column) {
    if (size_of(column.type) != varying_size) return;
    for (std::size_t row = 0; row < sizes.size(); ++row) {
      sizes[row] += column.texts[first + row].size();
    }
  };
  for (const std::size_t column : key_) add_texts(rows.columns[column]);
  if (order_by_) add_texts(rows.columns[*order_by_]);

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

void KeyEncoder::write_key_part(const ColumnValues& column, std::size_t first, bool is_last) {
  // A padded copy spills into the next record, which is harmless only while that is still empty.
  const bool may_spill = key_.size() == 1;
  column.visit([&]<class T>(const Buffer<T>& values) {
    const T* value = values.data() + first;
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
