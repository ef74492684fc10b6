#pragma once

#include <array>
#include <string_view>

#include "base/buffer.h"

// A cell is a view of one value's text, without quotes or escapes, followed by `padding_bytes`.
// Two empty views have a meaning of their own.

namespace headgate {

inline constexpr std::array<char, padding_bytes + 1> no_text{};

/// The record has no such field, so the column's default applies.
inline constexpr std::string_view absent_cell{no_text.data(), 0};
inline constexpr std::string_view null_cell{no_text.data() + 1, 0};

[[nodiscard]] inline bool is_absent(std::string_view cell) {
  return cell.data() == absent_cell.data();
}

[[nodiscard]] inline bool has_value(std::string_view cell) {
  return !is_absent(cell) && cell.data() != null_cell.data();
}

}  // namespace headgate
