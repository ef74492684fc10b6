#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "catalog/ledger.h"

namespace headgate {

/// `1 row`, `2 rows`.
[[nodiscard]] std::string counted(std::uint64_t count, std::string_view noun);

/// `load 7 (orders.csv)`.
[[nodiscard]] std::string describe(const LoadRecord& load);

/// Adds a sentence to a message, with a full stop if it lacks one.
void add_sentence(std::string& message, std::string_view sentence);

}  // namespace headgate
