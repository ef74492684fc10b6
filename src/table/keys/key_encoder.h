#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "base/buffer.h"
#include "contract/contract.h"
#include "value/batch.h"

namespace headgate {

/// Makes each row's record: its key, in bytes that are equal only for equal keys, and then its
/// `orderBy` value, in bytes that sort as the values do. A UUID in lower case takes 17 bytes.
class KeyEncoder {
 public:
  /// The contract must have a key.
  explicit KeyEncoder(const Contract& contract);

  /// Encodes rows [first, first + count). What it gives lasts until the next call.
  void encode(const Batch& rows, std::size_t first, std::size_t count);

  /// One after another.
  [[nodiscard]] std::string_view records() const { return records_.view(); }
  [[nodiscard]] std::span<const std::uint32_t> record_sizes() const { return sizes_; }
  /// Of the keys alone.
  [[nodiscard]] std::span<const std::uint64_t> hashes() const { return hashes_; }
  /// As IndexFooter::order_bytes.
  [[nodiscard]] std::uint32_t order_bytes() const { return order_bytes_; }

 private:
  void take_part(const ColumnValues& column, std::size_t first, ColumnValues& part);
  void add_text_sizes(const ColumnValues& column, std::size_t first);
  void place_records();
  void write_key_part(const ColumnValues& part, bool is_last);
  void write_order(const ColumnValues& column, std::size_t first);

  std::vector<std::size_t> key_;
  std::optional<std::size_t> order_by_;
  std::uint32_t order_bytes_ = 0;
  /// Of a record, without the bytes of its texts.
  std::uint32_t fixed_bytes_ = 0;

  /// The rows' key columns, with their UUIDs packed.
  std::vector<ColumnValues> parts_;
  TextArena packed_;
  Buffer<char> records_;
  Buffer<std::uint32_t> sizes_;
  Buffer<std::uint64_t> hashes_;
  /// Where each record goes on.
  Buffer<char*> cursors_;
};

}  // namespace headgate
