#pragma once

#include <string_view>

namespace headgate {

/// A `format` that is asserted.
struct Format {
  std::string_view name;
  /// Completes "is not ...", with an example.
  std::string_view description;
  bool (*matches)(std::string_view text);
};

/// Null for any other format.
[[nodiscard]] const Format* find_format(std::string_view name);

}  // namespace headgate
