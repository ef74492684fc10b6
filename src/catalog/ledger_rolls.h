#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <stop_token>
#include <string_view>

#include "catalog/ledger.h"

// Requests and messages can fill the ledger by the million. Once only their counts can still
// change, their entries are packed into rolls, where get_load() and list_loads() find them as they
// were.

namespace headgate {

/// The source of records that are posted. The path of such a load is its idempotency key.
inline constexpr std::string_view request_source = "records";
inline constexpr Micros idempotency_key_lifetime = 7 * micros_in_day;

/// Rolls a table's loads that are no files, had no rejects, can no longer be undone and are older
/// than an idempotency key. A few stay until they make a full roll. Not in a transaction.
[[nodiscard]] Status roll_up_ledger(Catalog& catalog, TableId table, Micros now,
                                    const std::stop_token& stop);

using LoadVisitor = std::function<Status(const LoadRecord&)>;

/// Gives what list_loads() would, without holding it all. Only those above `after`, if that is set.
[[nodiscard]] Status for_each_load(Catalog& catalog, const LoadFilter& filter,
                                   const LoadVisitor& visit, LoadId after = 0);
/// The same for the entries of a table that are in no roll.
[[nodiscard]] Status for_each_unrolled_load(Catalog& catalog, TableId table,
                                            const LoadVisitor& visit);

struct Dropped {
  std::uint64_t rows = 0;
  std::uint64_t rejects = 0;
};
using DroppedCounts = std::map<LoadId, Dropped>;

/// Adds to the `rows_dropped` and `rejects_dropped` of a table's loads.
[[nodiscard]] Status count_dropped(Transaction& transaction, TableId table,
                                   const DroppedCounts& counts);

}  // namespace headgate
