#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "base/result.h"
#include "contract/contract.h"
#include "storage/input_file.h"

namespace headgate {

/// A file to learn from.
struct Sample {
  /// Its extension picks the format, and messages name it.
  std::string name;
  /// Opens it afresh. It is read more than once.
  std::function<Result<std::unique_ptr<InputFile>>()> open;
};

struct InferOptions {
  /// For files whose names give no format; written out as `fileFormat`.
  std::optional<FileFormat> format;
  /// Written out as `encoding`. It is never guessed, so files that are not UTF-8 need it.
  std::string encoding;
  /// The zone of timestamps written without one. If empty, UTC is assumed and a note says so.
  std::string timezone;
  std::size_t workers = 1;
};

struct Draft {
  /// Indented JSON, ending in a newline.
  std::string contract;
  /// What was assumed and what the data could not decide, a printable sentence each.
  std::vector<std::string> notes;
  /// Records that no contract could take, such as broken JSON. The notes name the first.
  std::size_t rejected = 0;
};

/// Drafts a contract from the whole of every sample, and proves it by decoding them under it.
/// Fails with Errc::bad_input, naming the file, if one cannot be read or none has a column.
[[nodiscard]] Result<Draft> infer_contract(std::span<const Sample> samples,
                                           const InferOptions& options);

}  // namespace headgate
