#pragma once

#include <string>
#include <vector>

#include "base/result.h"
#include "catalog/definitions.h"
#include "catalog/home.h"
#include "catalog/table_name.h"

// The files that a source has put away outlast it, and `erase` must still reach them. So its
// definition is kept when it is removed, or is given another table or server.

namespace headgate {

/// Call it before `wanted` take the place of the stored sources.
[[nodiscard]] Status keep_former_sources(const Home& home, const std::vector<Definition>& wanted);

/// The sources of a table, present and former, that have put files away.
[[nodiscard]] Result<std::vector<Definition>> sources_with_copies(Catalog& catalog,
                                                                  const TableName& table);

}  // namespace headgate
