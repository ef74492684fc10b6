#include "catalog/table_name.h"

#include <fmt/format.h>

#include <absl/strings/ascii.h>
#include <algorithm>
#include <vector>

#include "value/text.h"

namespace headgate {
namespace {

bool is_name_byte(unsigned char byte) {
  return absl::ascii_isalnum(byte) || byte == '_' || byte == '-';
}

/// Names that SQL, or `headgate.loads`, would take for something else.
bool is_reserved_schema(std::string_view name) {
  return name == "headgate" || name == "information_schema" || name == "pg_catalog";
}

bool is_reserved_database(std::string_view name) {
  return name == "main" || name == "temp" || name == "system" || name == "memory" ||
         is_reserved_schema(name);
}

}  // namespace

Result<TableName> TableName::parse(std::string_view text) {
  const auto refuse = [text](std::string_view reason) {
    return fail(Errc::usage, fmt::format("{} cannot name a table: {}.", enquote(text), reason));
  };
  std::vector<std::string> parts(1);
  for (const char byte : text) {
    if (byte == '.') {
      parts.emplace_back();
    } else if (is_name_byte(byte)) {
      parts.back() += absl::ascii_tolower(byte);
    } else {
      return refuse("use only the letters a to z, digits, _ and -");
    }
  }
  if (parts.size() > 3 || std::ranges::any_of(parts, &std::string::empty)) {
    return refuse("write table, schema.table or database.schema.table");
  }
  if (std::ranges::any_of(parts, [](auto& part) { return part.size() > name_part_bytes_max; })) {
    return refuse(fmt::format("each part may have {} characters at most", name_part_bytes_max));
  }
  TableName name{.table = parts.back()};
  if (parts.size() >= 2) name.schema = parts[parts.size() - 2];
  if (parts.size() == 3) name.database = parts.front();
  if (is_reserved_database(name.database)) {
    return refuse(fmt::format("the database name {} is reserved; choose another", name.database));
  }
  if (is_reserved_schema(name.schema)) {
    return refuse(fmt::format("the schema name {} is reserved; choose another", name.schema));
  }
  return name;
}

std::string TableName::full() const {
  return fmt::format("{}.{}.{}", database, schema, table);
}

std::string TableName::brief() const {
  const TableName defaults;
  if (database != defaults.database) return full();
  return schema == defaults.schema ? table : fmt::format("{}.{}", schema, table);
}

}  // namespace headgate
