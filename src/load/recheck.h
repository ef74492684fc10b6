#pragma once

#include <cstddef>
#include <optional>
#include <vector>

#include "contract/checker.h"
#include "contract/contract.h"
#include "load/outcome.h"
#include "value/batch.h"
#include "value/json_document.h"

namespace headgate {

/// The first thing found wrong with each row of a batch.
using Faults = std::vector<std::optional<Violation>>;

/// A stored row's fault as a reject, without its file. `rows` must have its lineage.
[[nodiscard]] Reject reject_for(const Batch& rows, std::size_t row, const Violation& fault);

/// Holds stored rows to a contract, with the checker that loads use. For one thread.
class Recheck {
 public:
  /// Checks `columns` and, with `whole_rows`, the rules across columns and on extra fields.
  Recheck(const Contract& contract, std::vector<std::size_t> columns, bool whole_rows);
  /// Checks everything.
  explicit Recheck(const Contract& contract);

  /// `rows` is laid out as row_types(), and `faults` has an entry for each.
  void check(const Batch& rows, Faults& faults);

 private:
  void check_column(const Column& column, const ColumnValues& values, Faults& faults);
  void check_row(const Batch& rows, std::size_t row, std::optional<Violation>& fault);

  const Contract& contract_;
  std::vector<std::size_t> columns_;
  bool whole_rows_;
  Checker checker_;
  JsonDocument document_;
};

}  // namespace headgate
