#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "base/result.h"
#include "contract/contract.h"

namespace headgate {

enum class Dialect : std::uint8_t { snowflake, postgres, clickhouse, duckdb };

/// In the order of Dialect.
inline constexpr std::array<std::string_view, 4> dialect_names = {"snowflake", "postgres",
                                                                  "clickhouse", "duckdb"};

/// By one of `dialect_names` or `postgresql`, in any letter case.
[[nodiscard]] std::optional<Dialect> find_dialect(std::string_view name);

/// CREATE TABLE, with any statements that add its comments; each ends in a semicolon and a
/// newline. `table` is the parts of its name, outermost first, unquoted. Fails with
/// Errc::invalid_contract for a name or a default that the database would cut short or refuse.
[[nodiscard]] Result<std::string> create_table_sql(const Contract& contract, Dialect dialect,
                                                   std::span<const std::string> table);

}  // namespace headgate
