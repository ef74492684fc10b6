#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/hash.h"
#include "base/result.h"
#include "catalog/tables.h"
#include "load/erased_keys.h"

namespace headgate {

/// A key that a person typed.
struct GivenKey {
  Digest digest;
  /// One for each of its columns, as typed.
  std::vector<std::string> values;

  /// Whether each value stands in `text`, other than as part of a longer word or number.
  [[nodiscard]] bool appears_in(std::string_view text) const;
};

struct GivenKeys {
  KeyColumns columns;
  /// Distinct.
  std::vector<GivenKey> keys;
};

/// Reads arguments as erase() describes them. Fails with Errc::usage.
[[nodiscard]] Result<GivenKeys> parse_keys(const Table& table,
                                           std::span<const std::string> arguments);

}  // namespace headgate
