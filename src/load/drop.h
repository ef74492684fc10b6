#pragma once

#include <cstdint>

#include "base/result.h"
#include "catalog/home.h"

namespace headgate {

/// Deletes a table with its history, rejects and held loads, for good. Its name is free again, and
/// the ledger keeps its loads. Returns how many rows it had.
[[nodiscard]] Result<std::uint64_t> drop(const Home& home, TableId table);

}  // namespace headgate
