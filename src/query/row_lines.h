#pragma once

#include <functional>
#include <span>
#include <string>

#include "base/result.h"
#include "query/arrow_cells.h"
#include "query/result_writer.h"
#include "query/rows.h"

namespace headgate {

/// Appends a row's line. Any number of threads may call it at once.
using LineMaker = std::function<void(std::string& out, std::span<const Cell> row)>;

/// Gives `sink` a line for each remaining row, in order. A long result is printed on all cores,
/// but the rows are fetched, and the sink is called, only on the caller's thread.
[[nodiscard]] Status print_rows(Rows& rows, std::span<const CellReader> readers,
                                const LineMaker& make_line, const TextSink& sink);

}  // namespace headgate
