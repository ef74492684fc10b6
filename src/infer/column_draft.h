#pragma once

#include <string>
#include <vector>

#include "contract/contract.h"
#include "infer/profile.h"

namespace headgate {

/// What a contract should say of one column.
struct ColumnDraft {
  /// Its type and settings; no name.
  Column column;
  /// For a JSON column, the names of its types; none for any.
  std::vector<std::string> json_types;
  /// What the data could not decide, and what to do about it; often empty.
  std::string doubt;
};

/// Whether the column's numbers can only be read with a decimal comma.
[[nodiscard]] bool needs_decimal_comma(const Profile& profile,
                                       const std::vector<Reading>& readings);

/// Picks the narrowest type that changes no value. Where two readings would give different values,
/// it picks neither. `has_decimal_commas` says whether some column needs_decimal_comma().
[[nodiscard]] ColumnDraft draft_column(const Profile& profile, const std::vector<Reading>& readings,
                                       bool has_decimal_commas);

}  // namespace headgate
