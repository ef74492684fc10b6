#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

namespace headgate {

/// The text of `SELECT ... FROM ... GROUP BY ...`, cut at its clauses so that some can be added to.
/// The user's own words are kept as they are: printing a parsed query can change its types.
class GroupedText {
 public:
  /// Nothing if it is written another way.
  [[nodiscard]] static std::optional<GroupedText> cut(std::string_view sql);

  /// The query with more columns at the end. Each begins with a comma.
  [[nodiscard]] std::string with_columns(std::string_view more_columns) const;
  /// The same without HAVING or ORDER BY.
  [[nodiscard]] std::string all_groups(std::string_view more_columns) const;
  /// The query over only the rows that meet `condition`.
  [[nodiscard]] std::string over_rows(std::string_view condition) const;

 private:
  std::string select_;
  std::string from_;
  /// Without its keyword; empty for none.
  std::string where_;
  std::string group_by_;
  std::string rest_;
};

}  // namespace headgate
