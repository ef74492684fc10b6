#include "table/bounds.h"

#include <fmt/format.h>

#include <charconv>
#include <cstdint>
#include <optional>
#include <ranges>

namespace headgate {
namespace {

void append_hex(std::string_view bytes, std::string& text) {
  for (const char byte : bytes) text += fmt::format("{:02x}", static_cast<std::uint8_t>(byte));
}

template <class T>
bool parse_whole(std::string_view text, T& value, int base) {
  const auto [end, error] = std::from_chars(text.begin(), text.end(), value, base);
  return error == std::errc() && end == text.end();
}

bool parse_hex(std::string_view text, std::string& bytes) {
  for (; text.size() >= 2; text.remove_prefix(2)) {
    std::uint8_t byte = 0;
    if (!parse_whole(text.substr(0, 2), byte, 16)) return false;
    bytes += static_cast<char>(byte);
  }
  return text.empty();
}

}  // namespace

std::string format_bounds(const std::vector<ColumnBounds>& bounds) {
  std::string text;
  for (const ColumnBounds& column : bounds) {
    text += fmt::format("{}{}:", text.empty() ? "" : " ", column.field);
    append_hex(column.min, text);
    text += ':';
    append_hex(column.max, text);
  }
  return text;
}

Result<std::vector<ColumnBounds>> parse_bounds(std::string_view text) {
  std::vector<ColumnBounds> bounds;
  for (const auto item : std::views::split(text, ' ')) {
    std::vector<std::string_view> parts;
    for (const auto part : std::views::split(item, ':')) parts.emplace_back(part);
    ColumnBounds& column = bounds.emplace_back();
    if (parts.size() != 3 || !parse_whole(parts[0], column.field, 10) ||
        !parse_hex(parts[1], column.min) || !parse_hex(parts[2], column.max)) {
      return fail(Errc::corrupt, "a file's bounds in the catalog are damaged");
    }
  }
  return bounds;
}

}  // namespace headgate
