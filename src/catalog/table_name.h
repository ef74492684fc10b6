#pragma once

#include <compare>
#include <cstddef>
#include <string>
#include <string_view>

#include "base/result.h"

namespace headgate {

inline constexpr std::size_t name_part_bytes_max = 128;

/// Each part is in lower case, and holds only letters, digits, `_` and `-`.
struct TableName {
  std::string database = "local";
  std::string schema = "public";
  std::string table;

  /// Reads `[[database.]schema.]table` in any letter case. Fails with Errc::usage.
  [[nodiscard]] static Result<TableName> parse(std::string_view text);

  /// `local.public.orders`.
  [[nodiscard]] std::string full() const;
  /// Without the parts that are the default: `orders`.
  [[nodiscard]] std::string brief() const;

  auto operator<=>(const TableName&) const = default;
};

}  // namespace headgate
