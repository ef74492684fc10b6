#pragma once

#include <span>

#include "base/result.h"
#include "catalog/access.h"
#include "catalog/catalog.h"
#include "catalog/files.h"
#include "catalog/ids.h"
#include "query/row_list.h"

// The catalog's own records, as rows for SQL.

namespace headgate {

/// The loads of the tables on which the caller has any right.
[[nodiscard]] Result<RowList> ledger_rows(Catalog& catalog, const Caller& caller);
[[nodiscard]] Result<RowList> audit_rows(Catalog& catalog);
/// `load` and `file`, for each of a table's loads that may have rows in these files.
[[nodiscard]] Result<RowList> file_name_rows(Catalog& catalog, TableId table,
                                             std::span<const FileRecord* const> files);

}  // namespace headgate
