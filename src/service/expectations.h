#pragma once

#include <map>
#include <optional>
#include <string>

#include "base/clock.h"
#include "base/result.h"
#include "catalog/definitions.h"
#include "catalog/table_name.h"
#include "work/job.h"

namespace headgate {

/// How often a table should get data, and whom to tell of its trouble.
struct Expectation {
  TableName table;
  std::optional<Micros> every;
  /// The owning team's webhook; empty for none.
  std::string notify;

  /// Of the kind `alerting`, named as the table is in full.
  [[nodiscard]] Definition to_definition(std::string origin) const;
  [[nodiscard]] static Result<Expectation> read(const Definition& definition);
};

[[nodiscard]] DefinitionKind expectation_kind();
[[nodiscard]] Result<std::map<TableName, Expectation>> read_expectations(Catalog& catalog);

}  // namespace headgate
