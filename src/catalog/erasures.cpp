#include "catalog/erasures.h"

#include "catalog/database.h"
#include "catalog/schema.h"

namespace headgate {

Status add_erasure(Transaction& transaction, const Erasure& erasure) {
  const std::int64_t id = HG_TRY(advance_counter(transaction, "erasure"));
  return transaction.catalog().database().run(
      "INSERT INTO erasures VALUES ($1, $2, $3, $4, $5, $6, $7)",
      {id, erasure.table, erasure.commit, erasure.key, erasure.rows, erasure.rejects,
       erasure.message});
}

Result<std::vector<Erasure>> list_erasures(Catalog& catalog, TableId table) {
  return catalog.database().all(
      "SELECT table_id, commit_id, key_digest, row_count, reject_count, message FROM erasures "
      "WHERE table_id = $1 ORDER BY id",
      {table}, [](Row& row) {
        return Erasure{.table = row.integer(),
                       .commit = row.integer(),
                       .key = row.digest(),
                       .rows = row.count(),
                       .rejects = row.count(),
                       .message = row.text()};
      });
}

}  // namespace headgate
