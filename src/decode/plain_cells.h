#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>

#include "value/batch.h"

namespace headgate {

/// How many cells read_plain_cells() takes at once.
inline constexpr std::size_t plain_cell_count = 64;

/// A bit for each of from one to `plain_cell_count` cells.
[[nodiscard]] inline std::uint64_t bits_of(std::span<const std::string_view> cells) {
  return ~std::uint64_t{0} >> (plain_cell_count - cells.size());
}

struct PlainSpelling {
  /// Neither text nor JSON.
  ColumnType type;
  bool is_csv = false;
  char decimal_mark = '.';
  int precision = 0;
  int scale = 0;
};

/// A bit for each cell.
struct PlainOutcome {
  /// Those that are left to the CellReader.
  std::uint64_t others = 0;
  /// Those of the others that are timestamps with no offset. Their value is their local time.
  std::uint64_t local = 0;
};

/// A short cut for the commonest spellings of each type, with vector instructions chosen at run
/// time. It writes each value as ColumnValues holds it.
[[nodiscard]] PlainOutcome read_plain_cells(PlainSpelling spelling,
                                            std::span<const std::string_view> cells, void* values);

/// A bit for each cell that is absent or null, or also empty. The cells lie in a Buffer.
[[nodiscard]] std::uint64_t find_blank_cells(std::span<const std::string_view> cells,
                                             bool is_empty_blank);

}  // namespace headgate
