#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

#include "base/buffer.h"

// CSV work that is done 64 bytes at a time, with vector instructions chosen at run time. Texts
// must be followed by `padding_bytes`.

namespace headgate {

/// Counts from the start of the text up to and including one record.
struct CsvRecordEnd {
  std::uint32_t cells;
  std::uint32_t line_breaks;
};

/// Finds the records at the front of `text` that end in a line break and whose quotes are
/// regular. Stops soon after `records_wanted`, or sooner if they have very many cells. Appends
/// the end of each of their cells, plus `base`, to `cell_ends`, and replaces `records`. Returns
/// whether any of them may have a doubled quote.
bool index_csv(std::string_view text, char separator, std::size_t records_wanted,
               std::uint32_t base, Buffer<std::uint32_t>& cell_ends, Buffer<CsvRecordEnd>& records);

/// As undouble_quotes(), but `out` needs `padding_bytes` to spare.
using UndoubleQuotes = std::size_t (*)(std::string_view inside, char* out);
[[nodiscard]] UndoubleQuotes vector_undouble_quotes();

}  // namespace headgate
