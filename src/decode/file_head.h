#pragma once

#include <functional>
#include <optional>
#include <string_view>

#include "decode/record_reader.h"
#include "decode/text_blocks.h"

namespace headgate {

/// The first blocks of a file, joined, and what was found in them.
struct FileHead {
  /// It has the index of the last block in it.
  TextBlock block;
  FileStart start;
};

/// Given the text so far, without a byte-order mark, and whether that is all of it, returns
/// nothing if it needs more. It must decide within a bounded length.
using FindCsvStart = std::function<Result<std::optional<FileStart>>(std::string_view, bool)>;

/// Opens `blocks` and reads until it is known where the records start.
[[nodiscard]] Result<FileHead> read_file_head(TextBlocks& blocks, const DecodeOptions& options,
                                              std::optional<FileFormat> default_format,
                                              const std::string& encoding,
                                              const FindCsvStart& find_csv_start);

}  // namespace headgate
