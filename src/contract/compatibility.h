#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "contract/contract.h"

namespace headgate {

/// Whether two contracts differ only in white space, escapes, the spelling of numbers and the
/// order of keywords. The order of the columns counts.
[[nodiscard]] bool is_same_contract(const Contract& left, const Contract& right);

/// What it takes to move a table from one version of its contract to the next.
struct ContractChange {
  /// For each new column, the old one that it continues: the one with its name, or else one
  /// that an alias ties to it. Nothing for a column that was added.
  std::vector<std::optional<std::size_t>> previous;
  /// Indexes of new columns that continue none, and of old columns that none continues.
  std::vector<std::size_t> added;
  std::vector<std::size_t> removed;

  /// Why the move cannot be made, whatever is stored, each with its remedy: a change of key,
  /// `orderBy` or a column's type. A decimal may gain precision at the same scale. Empty if it can.
  std::vector<std::string> refusals;

  /// New columns whose stored values may no longer pass: they have become required, or have
  /// `rules` that are not known to be looser. It includes added columns that are required.
  std::vector<std::size_t> columns_to_recheck;
  /// Stored rows may fail the new `row_rules` or `rejects_extra_fields`.
  bool rechecks_rows = false;
  /// A file that loaded before may no longer load, or not to the same columns and values.
  bool is_breaking = false;

  /// The difference for a person, one printable line for each change, such as
  /// `total: minimum changes from 0 to -100`. Empty only if is_same_contract().
  std::vector<std::string> lines;

  [[nodiscard]] bool needs_recheck() const { return rechecks_rows || !columns_to_recheck.empty(); }
};

[[nodiscard]] ContractChange compare_contracts(const Contract& before, const Contract& after);

}  // namespace headgate
