#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "value/json.h"
#include "value/json_scanner.h"

namespace headgate::fuzz {

[[nodiscard]] bool is_well_formed_utf8(std::string_view text);

/// A value's structure, names and strings, spelled so that equal shapes are equal texts.
[[nodiscard]] std::string shape_of(const JsonNode& value);

/// The shape of `text` as simdjson reads it, under our own limits: no repeated names, no
/// byte-order mark, `depth_max` levels, and numbers of any size. Nothing if it is not such JSON.
[[nodiscard]] std::optional<std::string> reference_shape(std::string_view text,
                                                         int depth_max = json_depth_max);

}  // namespace headgate::fuzz
