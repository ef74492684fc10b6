#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "base/result.h"
#include "catalog/catalog.h"

namespace headgate {

/// Makes the catalog's own tables, as format_version has them.
[[nodiscard]] Status create_schema(Transaction& transaction);

enum class CellKind : std::uint8_t { integer, text, blob };

struct CatalogTable {
  std::string_view name;
  std::vector<CellKind> columns;
};

[[nodiscard]] std::vector<CatalogTable> catalog_tables();

/// Adds `step` to a named counter, which starts at 0, after raising it to `at_least`. Returns the
/// new value.
[[nodiscard]] Result<std::int64_t> advance_counter(Transaction& transaction, std::string_view name,
                                                   std::int64_t step = 1,
                                                   std::int64_t at_least = 0);

[[nodiscard]] Result<std::int64_t> read_counter(Catalog& catalog, std::string_view name);

/// How often a shared home has been scrubbed.
inline constexpr std::string_view scrub_counter = "scrub";
/// See assignment_version().
inline constexpr std::string_view assignment_counter = "assignment";

}  // namespace headgate
