#pragma once

#include <cstddef>
#include <cstdint>

#include "base/result.h"
#include "catalog/home.h"
#include "catalog/ledger.h"

namespace headgate {

struct UndoReport {
  /// The load's entry, now `undone`.
  LoadRecord record;
  /// Rows that have left the table, and rows that have come back.
  std::uint64_t rows_removed = 0;
  std::uint64_t rows_restored = 0;
  std::uint64_t rejects_removed = 0;
  std::uint64_t rejects_reopened = 0;
};

/// Makes the table what it would be had the load never come. Errc::refused if the load did not
/// land, landed before its history begins, or would bring back rows that the contract now forbids.
[[nodiscard]] Result<UndoReport> undo(const Home& home, LoadId id, std::size_t workers);

}  // namespace headgate
