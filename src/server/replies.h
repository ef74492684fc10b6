#pragma once

#include <functional>
#include <optional>
#include <span>

#include "base/result.h"
#include "catalog/ledger.h"
#include "catalog/tables.h"
#include "server/route.h"
#include "service/fields.h"

// What several groups of routes read from a request or reply with.

namespace headgate {

/// The one that `{table}` names. The caller needs `right` on it, or else any right.
[[nodiscard]] Result<Table> table_in_path(const Request& request, const Home& home,
                                          std::optional<Right> right);
/// The same for `{load}`.
[[nodiscard]] Result<LoadRecord> load_in_path(const Request& request, const Home& home,
                                              std::optional<Right> right);

/// to_json() of each item, or of its `fields_of`.
template <class Item, class FieldsOf = std::identity>
[[nodiscard]] std::vector<Json> each_as_json(const std::vector<Item>& items,
                                             FieldsOf fields_of = {}) {
  std::vector<Json> list;
  list.reserve(items.size());
  for (const Item& item : items) list.push_back(to_json(fields_of(item)));
  return list;
}

[[nodiscard]] Reply lines_reply(std::span<const Json> items);
/// A duplicate also says of which load, since that has the outcome which its sender is after.
[[nodiscard]] Result<Reply> load_reply(const Request& request, const LoadRecord& load,
                                       Fields fields);

inline constexpr QueryParameter dry_run_parameter{"dry_run", "boolean",
                                                  "Only say what would change"};

}  // namespace headgate
