#pragma once

#include <functional>
#include <string>

#include "catalog/home.h"
#include "table/compaction.h"

namespace headgate {

/// Merges the files of a table and its children if there have come to be too many. Call it with no
/// lock or pin. Trouble goes to `on_warning`, which may be empty: the rows are safe either way.
void compact_if_due(const Home& home, TableId table, const CompactOptions& options,
                    const std::function<void(const std::string&)>& on_warning = {});

}  // namespace headgate
