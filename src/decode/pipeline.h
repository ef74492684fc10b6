#pragma once

#include "decode/decode.h"
#include "decode/file_head.h"

namespace headgate {

/// Decodes the records in `head` and in the rest of `blocks` on all workers, and gives the sink
/// the rows and rejects that one reader would find in the whole text.
[[nodiscard]] Status run_pipeline(const Contract& contract, const DecodeOptions& options,
                                  TextBlocks& blocks, FileHead head, const DecodedSink& sink);

}  // namespace headgate
