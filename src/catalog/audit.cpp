#include "catalog/audit.h"

#include <algorithm>

#include "base/secrets.h"
#include "catalog/database.h"
#include "catalog/schema.h"
#include "value/text.h"

namespace headgate {

Status add_audit_entry(Catalog& catalog, const AuditEntry& entry) {
  constexpr std::size_t subject_bytes_max = 2000;
  const std::string subject = printable(redact(entry.subject), subject_bytes_max);
  Transaction transaction = HG_TRY(Transaction::begin(catalog, Durability::unsynced));
  HG_TRY(catalog.database().run("INSERT INTO audit VALUES ($1, $2, $3, $4, $5, $6, $7)",
                                {HG_TRY(advance_counter(transaction, "audit")), entry.time,
                                 entry.app, entry.from, entry.action, subject, entry.outcome}));
  return transaction.commit();
}

Result<std::vector<AuditEntry>> list_audit_entries(Catalog& catalog,
                                                   std::optional<std::string_view> app,
                                                   std::size_t last) {
  auto entries = HG_TRY(
      catalog.database().all("SELECT made_at, app, address, action, subject, outcome FROM audit "
                             "WHERE app = coalesce($1, app) ORDER BY id DESC LIMIT $2",
                             {app, std::min<std::size_t>(last, INT64_MAX)}, [](Row& row) {
                               return AuditEntry{.time = row.integer(),
                                                 .app = row.text(),
                                                 .from = row.text(),
                                                 .action = row.text(),
                                                 .subject = row.text(),
                                                 .outcome = row.text()};
                             }));
  std::ranges::reverse(entries);
  return entries;
}

Status erase_audited_sql(Transaction& transaction,
                         const std::function<bool(std::string_view)>& names_key) {
  Database& database = transaction.catalog().database();
  std::vector<std::int64_t> ids;
  HG_TRY(database.for_each("SELECT id, subject FROM audit WHERE action = 'sql'", {}, [&](Row& row) {
    const std::int64_t id = row.integer();
    if (names_key(row.bytes())) ids.push_back(id);
    return Status();
  }));
  for (const std::int64_t id : ids) {
    HG_TRY(
        database.run("UPDATE audit SET subject = '(It named an erased key.)' WHERE id = $1", {id}));
  }
  return {};
}

Status forget_audit_entries(Transaction& transaction, Micros before) {
  return transaction.catalog().database().run(
      "DELETE FROM audit WHERE id < (SELECT id FROM audit WHERE made_at >= $1 ORDER BY id LIMIT 1)",
      {before});
}

std::string audit_outcome(const Error* error) {
  if (error == nullptr) return "ok";
  return error->code == Errc::forbidden ? "denied" : "failed";
}

}  // namespace headgate
