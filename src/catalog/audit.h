#pragma once

#include <cstddef>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/clock.h"
#include "base/result.h"
#include "catalog/catalog.h"

namespace headgate {

/// Who did what. Rows that are sent are not listed here, as the ledger names their sender.
struct AuditEntry {
  Micros time = 0;
  /// Empty if they were not recognised.
  std::string app;
  /// The client's address, or `local`.
  std::string from;
  /// Such as `sql`, `undo` or `token create`.
  std::string action;
  /// The table, load or statement. It is cut at 2,000 bytes, and must hold no secret.
  std::string subject;
  /// `ok`, `denied` or `failed`.
  std::string outcome;
};

/// An unsynced transaction of its own.
[[nodiscard]] Status add_audit_entry(Catalog& catalog, const AuditEntry& entry);
/// The newest `last`, oldest first.
[[nodiscard]] Result<std::vector<AuditEntry>> list_audit_entries(
    Catalog& catalog, std::optional<std::string_view> app, std::size_t last);
/// Takes the text out of the entries of SQL that `names_key`. Who ran it, and when, stays.
[[nodiscard]] Status erase_audited_sql(Transaction& transaction,
                                       const std::function<bool(std::string_view)>& names_key);
[[nodiscard]] Status forget_audit_entries(Transaction& transaction, Micros before);

/// `ok`, `denied` or `failed`.
[[nodiscard]] std::string audit_outcome(const Error* error);

}  // namespace headgate
