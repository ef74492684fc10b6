#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "contract/contract.h"
#include "value/batch.h"
#include "value/json.h"

namespace headgate {

/// A rule that a value breaks.
struct Violation {
  /// The keyword, such as `minimum`. It views static text.
  std::string_view rule;
  /// The value (and its path, inside JSON), what is wrong with it, and the remedy.
  std::string message;
  /// For a row rule, the field at fault, if there is a single one.
  std::string field;
};

struct RowViolation {
  std::uint32_t row;
  Violation violation;
};

/// Holds values to a contract's rules. Each thread needs its own. A Violation that it returns
/// lasts until the next call.
class Checker {
 public:
  Checker();
  Checker(const Checker&) = delete;
  Checker& operator=(const Checker&) = delete;
  ~Checker();

  /// Checks a value of a JSON column against its `rules`. Null if it passes.
  [[nodiscard]] const Violation* check_json(const Schema& rules, const JsonNode& value);

  /// Checks the values of any other column that has `rules`, from `first_row` on, passing over
  /// nulls. Adds one violation for each row that fails, in row order.
  void check_column(const Column& column, const ColumnValues& values, std::size_t first_row,
                    std::vector<RowViolation>& violations);

  /// Checks the contract's `row_rules` on one row, whose first columns are the contract's. A null
  /// counts as absent. `extra` is the row's other fields as a JSON object, or empty.
  [[nodiscard]] const Violation* check_row(const Contract& contract,
                                           std::span<const ColumnValues> columns, std::size_t row,
                                           std::string_view extra);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace headgate
