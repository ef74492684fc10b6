#pragma once

#include <memory>
#include <optional>
#include <string_view>

#include "decode/record_reader.h"

namespace headgate {

/// Tells one array of objects from a series of them. Nothing if that takes more of the file.
[[nodiscard]] std::optional<FileStart> find_json_start(std::string_view head, bool is_last);

[[nodiscard]] std::unique_ptr<RecordReader> make_json_reader(const Contract& contract,
                                                             const FileStart& start, bool portable);

}  // namespace headgate
