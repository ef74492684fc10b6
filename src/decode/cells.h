#pragma once

#include <string_view>

// A cell is a view of one value's text, without quotes or escapes, followed by `padding_bytes`.
// Two empty views have a meaning of their own.

namespace headgate {

/// The record has no such field, so the column's default applies.
inline constexpr std::string_view absent_cell{};

inline constexpr char null_cell_address = 0;
inline constexpr std::string_view null_cell{&null_cell_address, 0};

[[nodiscard]] inline bool is_absent(std::string_view cell) {
  return cell.data() == nullptr;
}

[[nodiscard]] inline bool has_value(std::string_view cell) {
  return !cell.empty() || (!is_absent(cell) && cell.data() != null_cell.data());
}

}  // namespace headgate
