#pragma once

#include <cstddef>
#include <initializer_list>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <unordered_set>
#include <vector>

#include "base/result.h"
#include "contract/contract.h"
#include "query/sql_column.h"
#include "value/batch.h"

namespace headgate {

/// Some of a view's groups: those in which certain columns each have one of their listed values.
class GroupScope {
 public:
  /// Whether stored values of this result column tell its groups apart exactly as SQL does.
  [[nodiscard]] static bool can_select_by(const Contract& stored, const ResultColumn& column);

  /// `values` are JSON. Fails with Errc::bad_input if the column cannot hold one.
  [[nodiscard]] Status add(const Contract& stored, const ResultColumn& column,
                           const std::vector<std::string>& values);

  /// The same for values as they are stored.
  [[nodiscard]] Status add(const Contract& stored, const ResultColumn& column,
                           std::initializer_list<const ColumnValues*> values);

  /// The stored columns that contains() reads.
  [[nodiscard]] std::vector<std::size_t> columns() const;
  [[nodiscard]] bool contains(const Batch& rows, std::size_t row) const;
  /// The same for a row of the result as JSON, which is how a reject holds it.
  [[nodiscard]] bool contains(std::string_view record) const;

 private:
  struct Choice {
    std::size_t column;
    /// Reads that column alone, with no rules.
    std::shared_ptr<const Contract> reader;
    std::unordered_set<std::string> values;

    [[nodiscard]] bool has(const ColumnValues& stored, std::size_t row) const;
  };

  std::vector<Choice> choices_;
};

}  // namespace headgate
