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

/// Makes each row's hash and record. The record begins with bytes that tell its key from every
/// other with the same hash_in(), and ends in its `orderBy` value, in bytes that sort as the values
/// do. A UUID in lower case takes 17 bytes. A key that is one whole number takes 4, which are the
/// same for all numbers below 2^39, since the hash holds the rest.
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
  void encode_numbers(const std::int64_t* numbers);
  void encode_parts(const Batch& rows, std::size_t first);
  void write_order(const ColumnValues& column, std::size_t first);

  std::vector<std::size_t> key_;
  std::optional<std::size_t> order_by_;
  std::uint32_t order_bytes_ = 0;
  Buffer<char> records_;
  Buffer<std::uint32_t> sizes_;
  Buffer<std::uint64_t> hashes_;
  Buffer<std::uint32_t> high_bits_;
  /// Where each record's key ends.
  Buffer<char*> cursors_;
};

}  // namespace headgate
