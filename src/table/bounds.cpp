#include "table/bounds.h"
#include "base/whole_number.h"

#include <fmt/format.h>

#include <absl/strings/escaping.h>
#include <cstdint>
#include <optional>
#include <ranges>

namespace headgate {

std::string format_bounds(const std::vector<ColumnBounds>& bounds) {
  std::string text;
  for (const ColumnBounds& column : bounds) {
    text += fmt::format("{}{}:{}:{}", text.empty() ? "" : " ", column.field,
                        absl::BytesToHexString(column.min), absl::BytesToHexString(column.max));
  }
  return text;
}

Result<std::vector<ColumnBounds>> parse_bounds(std::string_view text) {
  std::vector<ColumnBounds> bounds;
  for (const auto item : std::views::split(text, ' ')) {
    std::vector<std::string_view> parts;
    for (const auto part : std::views::split(item, ':')) parts.emplace_back(part);
    ColumnBounds& column = bounds.emplace_back();
    const auto field = parts.size() == 3 ? parse_whole<FieldId>(parts[0]) : std::nullopt;
    if (!field || !absl::HexStringToBytes(parts[1], &column.min) ||
        !absl::HexStringToBytes(parts[2], &column.max)) {
      return fail(Errc::corrupt, "a file's bounds in the catalog are damaged");
    }
    column.field = *field;
  }
  return bounds;
}

}  // namespace headgate
