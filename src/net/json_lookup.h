#pragma once

#include <initializer_list>
#include <string>
#include <string_view>
#include <vector>

#include "value/json.h"

// For reading a server's JSON, in which anything may be missing or of another kind.

namespace headgate {

/// The string or number that these names lead to; else empty.
[[nodiscard]] std::string text_at(const JsonNode& root,
                                  std::initializer_list<std::string_view> names);
/// The same for one member of a text that may not even be JSON.
[[nodiscard]] std::string text_in_json(std::string_view json, std::string_view name);

/// The items of the array of that name; else none.
[[nodiscard]] std::vector<const JsonNode*> items_at(const JsonNode& root, std::string_view name);

}  // namespace headgate
