#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "base/result.h"
#include "contract/contract.h"
#include "decode/csv_scanner.h"
#include "decode/decoded.h"
#include "decode/layout.h"

namespace headgate {

/// Reads single records again, such as a load's rejects, under `contract`, which may be newer
/// than the one that first read them. Replaces the content of `decoded`, which owns its texts.
/// Each record gives exactly one row, tombstone or reject, whose `ordinal` is the record's index
/// in `records` and whose `line` is zero. Fails with Errc::bad_input if the layout's header does
/// not suit the contract.
[[nodiscard]] Status reread(const Contract& contract, const Layout& layout,
                            std::span<const std::string_view> records, Decoded& decoded);

/// The cells of one CSV record or header as they were written, quotes included, so that joining
/// them with the layout's separator (and space) gives the record back. If its quotes do not pair
/// up, the last cell runs to the end.
[[nodiscard]] std::vector<std::string_view> split_csv_record(const Layout& layout,
                                                             std::string_view record);

}  // namespace headgate
