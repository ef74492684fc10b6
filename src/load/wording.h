#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "catalog/ledger.h"

namespace headgate {

/// `1,234`, whatever the locale.
[[nodiscard]] std::string grouped(std::uint64_t count);
/// `1 row`, `1,234 rows`.
[[nodiscard]] std::string counted(std::uint64_t count, std::string_view noun);

/// `load 7 (orders.csv)`.
[[nodiscard]] std::string describe(const LoadRecord& load);

/// Adds a sentence to a message, with a full stop if it lacks one.
void add_sentence(std::string& message, std::string_view sentence);

}  // namespace headgate
