#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/hash.h"
#include "base/result.h"
#include "catalog/tables.h"

namespace headgate {

/// A key that a person typed.
struct GivenKey {
  Digest digest;
  /// One for each column of the primary key, as typed.
  std::vector<std::string> values;

  /// Whether each value stands in `text`, other than as part of a longer word or number.
  [[nodiscard]] bool appears_in(std::string_view text) const;
};

/// Reads arguments as erase() describes them, into distinct keys. Fails with Errc::usage.
[[nodiscard]] Result<std::vector<GivenKey>> parse_keys(const Table& table,
                                                       std::span<const std::string> arguments);

}  // namespace headgate
