#include "query/records.h"

#include <algorithm>
#include <limits>
#include <map>

#include "catalog/audit.h"
#include "catalog/ledger.h"
#include "catalog/ledger_rolls.h"

namespace headgate {

using enum ColumnType;

Result<RowList> ledger_rows(Catalog& catalog, const Caller& caller) {
  RowList rows({{"load", integer},
                {"table"},
                {"file"},
                {"status"},
                {"read", integer},
                {"loaded", integer},
                {"rejected", integer},
                {"superseded", integer},
                {"message"},
                {"arrived", instant},
                {"time", instant},
                {"path"},
                {"bytes", integer},
                {"hash"},
                {"contract_version", integer},
                {"source"},
                {"sender"}});
  std::map<TableId, bool> is_seen;
  HG_TRY(for_each_load(catalog, {}, [&](const LoadRecord& load) -> Status {
    const auto [seen, is_new] = is_seen.try_emplace(load.table);
    if (is_new) {
      const Result<TableName> name = TableName::parse(load.table_name);
      seen->second = caller.is_admin() || (name && caller.sees(*name));
    }
    if (!seen->second) return {};
    rows.add({load.id, load.table_name, load.file, name_of(load.status), load.read, load.loaded,
              load.rejected, load.superseded, load.message, load.arrived, load.time, load.path,
              load.bytes, load.hash.transform(&Digest::hex), load.contract_version,
              RowList::unless_empty(load.source), RowList::unless_empty(load.sender)});
    return {};
  }));
  return rows;
}

Result<RowList> audit_rows(Catalog& catalog) {
  RowList rows({{"time", instant}, {"app"}, {"from"}, {"action"}, {"subject"}, {"outcome"}});
  constexpr auto all = static_cast<std::size_t>(std::numeric_limits<std::int64_t>::max());
  for (const AuditEntry& entry : HG_TRY(list_audit_entries(catalog, std::nullopt, all))) {
    rows.add({entry.time, entry.app, entry.from, entry.action, entry.subject, entry.outcome});
  }
  return rows;
}

Result<RowList> file_name_rows(Catalog& catalog, TableId table,
                               std::span<const FileRecord* const> files) {
  std::vector<std::pair<LoadId, LoadId>> ranges;
  for (const FileRecord* file : files) ranges.emplace_back(file->load_min, file->load_max);
  std::ranges::sort(ranges);
  RowList rows({{"load", integer}, {"file"}});
  const auto add = [&](const LoadRecord& load) {
    rows.add({load.id, load.file});
    return Status();
  };
  LoadId listed = 0;
  for (const auto [first, last] : ranges) {
    if (last <= listed) continue;
    HG_TRY(for_each_load(catalog, {.table = table, .before = last + 1}, add,
                         std::max(listed, first - 1)));
    listed = last;
  }
  return rows;
}

}  // namespace headgate
