#include "load/compacting.h"

#include <fmt/format.h>

#include "catalog/child_tables.h"
#include "catalog/home.h"
#include "catalog/snapshot.h"

namespace headgate {

void compact_if_due(const Home& home, TableId table, const CompactOptions& options,
                    const std::function<void(const std::string&)>& on_warning) {
  const Status compacted = [&]() -> Status {
    if (!is_compaction_due(HG_TRY(read_snapshot(home.catalog(), table)), options)) return {};
    // Of two workers that merged the same files, only one could commit.
    const auto claim = HG_TRY(home.try_claim(fmt::format("compaction of {}", table)));
    if (!claim) return {};
    HG_TRY(compact(home, table, options));
    // A child gains files only when its parent does.
    for (const Child& child :
         HG_TRY(children_of(home.catalog(), HG_TRY(get_table(home.catalog(), table))))) {
      compact_if_due(home, child.table.id, options, on_warning);
    }
    return {};
  }();
  if (compacted || !on_warning || options.stop.stop_requested()) return;
  if (compacted.error().code == Errc::conflict) return;
  on_warning(fmt::format("the rows are stored, but the table's files could not be merged: {}",
                         compacted.error().message));
}

}  // namespace headgate
