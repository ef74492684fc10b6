#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "base/buffer.h"
#include "base/text_arena.h"
#include "value/numbers.h"

namespace headgate {

enum class ColumnType : std::uint8_t {
  integer,
  number,
  decimal,
  boolean,
  text,
  date,
  instant,
  json,
  binary,  ///< Only for the original bytes of a reject; no contract has it.
};

/// Some rows of one column. The type picks the one array that is in use. Every row has a slot in
/// it, and the slot of a null holds zero or the empty text.
struct ColumnValues {
  ColumnType type = ColumnType::text;
  /// 1 for a value and 0 for a null.
  Buffer<std::uint8_t> present;
  /// integer; boolean as 0 or 1; date as days and instant as microseconds since 1970, UTC.
  Buffer<std::int64_t> integers;
  /// number; always finite.
  Buffer<double> numbers;
  /// decimal, times ten to the column's scale.
  Buffer<Int128> decimals;
  /// text, json and binary. Each that is not empty is followed by `padding_bytes` of readable
  /// memory, as in a Buffer or a TextArena.
  Buffer<std::string_view> texts;

  [[nodiscard]] std::size_t size() const { return present.size(); }

  /// Calls `use` with the array that the type picks.
  template <class Self, class Use>
  decltype(auto) visit(this Self& self, Use&& use) {
    switch (self.type) {
      case ColumnType::number:
        return use(self.numbers);
      case ColumnType::decimal:
        return use(self.decimals);
      case ColumnType::text:
      case ColumnType::json:
      case ColumnType::binary:
        return use(self.texts);
      default:
        return use(self.integers);
    }
  }

  /// New rows are left uninitialised.
  void resize(std::size_t rows);
  void assign_nulls(std::size_t rows);
  void assign_integer(std::size_t rows, std::int64_t value);
  /// Adds the given rows of `from`. Texts stay views of what `from` viewed.
  void append(const ColumnValues& from, std::span<const std::uint32_t> rows);
  /// Of the rows from `first` on, keeps only `rows`, which ascend.
  void keep(std::span<const std::uint32_t> rows, std::size_t first = 0);
};

/// Rows, a column at a time. Texts are views, into `arena` or into the input being read.
struct Batch {
  std::vector<ColumnValues> columns;
  TextArena arena;

  Batch() = default;
  explicit Batch(std::span<const ColumnType> types);

  [[nodiscard]] std::size_t size() const { return columns.empty() ? 0 : columns.front().size(); }
  void clear();
  /// Of the rows from `first` on, keeps only `rows`, which ascend.
  void keep(std::span<const std::uint32_t> rows, std::size_t first = 0);
  /// Adds copies of the given rows of `from`, which has the same columns and may go away.
  void append_copy(const Batch& from, std::span<const std::uint32_t> rows);
  void append_copy(const Batch& from);
};

}  // namespace headgate
