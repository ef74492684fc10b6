#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/hash.h"
#include "base/result.h"
#include "contract/contract.h"
#include "decode/decoded.h"
#include "decode/input_limits.h"
#include "decode/layout.h"
#include "storage/input_file.h"

namespace headgate {

/// What a file's name says of it: `.csv`, `.tsv`, `.json`, `.jsonl` or `.ndjson`, in any case and
/// perhaps before `.gz` or `.zst`. Nothing for any other name.
[[nodiscard]] std::optional<FileFormat> format_of_name(std::string_view name);

struct DecodeOptions {
  /// Its extension picks the format; else `format` does, and else the contract's `fileFormat`.
  std::string name;
  std::optional<FileFormat> format;
  std::size_t workers = 1;
  /// Told of each block's size as it is read, before decompression, on any worker's thread.
  std::function<void(std::size_t bytes)> on_progress;

  /// The rest is for tests; none of it may change the outcome.
  /// Scan CSV a byte at a time, and read every cell without the short cuts.
  bool portable = false;
  std::size_t block_bytes = hash_block_bytes;
};

struct DecodeReport {
  Layout layout;
  /// Of the input as it was sent. The hash is the one that hash_input() gives.
  Digest hash;
  std::uint64_t bytes = 0;
  /// Rows, tombstones and rejects.
  std::uint64_t read = 0;
  std::uint64_t rejected = 0;
  /// What the producer should know, a sentence each: lines skipped, fields kept in `_extra`.
  std::vector<std::string> notes;
};

/// Takes what a worker has decoded, on that worker's thread. One worker's calls are in file
/// order. The sink may change `decoded`, whose texts last only until it returns.
using DecodedSink = std::function<Status(std::size_t worker, Decoded& decoded)>;

/// Reads a whole CSV or JSON input, plain, gzip or zstd, and holds each record to the contract.
/// Bad records become rejects. An input that is damaged, cut short, past a limit, changed while
/// it was read or without a usable header fails with Errc::bad_input, and the caller must then
/// discard what the sink was given. Error messages name the line but not the file.
[[nodiscard]] Result<DecodeReport> decode(const Contract& contract, InputFile& input,
                                          const DecodeOptions& options, const DecodedSink& sink);

/// The hash of an input that has a size, without decoding it.
[[nodiscard]] Result<Digest> hash_input(InputFile& input, std::size_t workers);

}  // namespace headgate
