#pragma once

#include <string>
#include <vector>

#include "decode/decode.h"

namespace headgate {

struct Preview {
  Layout layout;
  /// CSV: the header's names.
  std::vector<std::string> names;
};

/// Looks at the start of a file for which there is no contract yet. A CSV header is taken to be
/// the first well-filled line that has as many cells as most lines do. It reads from `input`, so
/// a stream cannot be decoded afterwards.
[[nodiscard]] Result<Preview> preview(InputFile& input, const DecodeOptions& options,
                                      const std::string& encoding);

}  // namespace headgate
