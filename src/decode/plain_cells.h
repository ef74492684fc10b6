#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>

#include "value/batch.h"

namespace headgate {

/// How many cells read_plain_cells() takes at once.
inline constexpr std::size_t plain_cell_count = 64;
/// The most digits after the point that it reads.
inline constexpr int plain_scale_max = 8;

struct PlainSpelling {
  /// Neither text nor JSON.
  ColumnType type;
  char decimal_mark = '.';
  int scale = 0;
};

/// A short cut for the commonest spellings of each type, with vector instructions chosen at run
/// time. It writes each value as eight bytes (a decimal's as a scaled integer, whose precision is
/// not checked), and returns a bit for each cell that it leaves to the CellReader.
[[nodiscard]] std::uint64_t read_plain_cells(PlainSpelling spelling,
                                             std::span<const std::string_view> cells, void* values);

}  // namespace headgate
