#pragma once

#include <string>
#include <vector>

#include "base/result.h"
#include "catalog/catalog.h"
#include "catalog/table_name.h"
#include "follow/destination/settings.h"
#include "follow/destination/warehouse.h"

// A warehouse keeps its table when deliveries to it end. So the home remembers for good where it
// has sent each table, and `erase` names those places.

namespace headgate {

/// Call it before any row goes there, and not in a transaction.
[[nodiscard]] Status note_copy(Catalog& catalog, const Destination& destination,
                               const TableName& table, const Target& target);

/// Where warehouses may hold rows that have just been erased from `tables`, a sentence each.
[[nodiscard]] Result<std::vector<std::string>> describe_copies(
    Catalog& catalog, const std::vector<TableName>& tables);

}  // namespace headgate
