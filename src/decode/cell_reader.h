#pragma once

#include <cstdint>
#include <expected>
#include <string>
#include <string_view>

#include "contract/contract.h"
#include "value/numbers.h"
#include "value/times.h"

namespace headgate {

/// The column's type picks the member, as in ColumnValues.
struct CellValue {
  bool is_null = false;
  std::int64_t integer = 0;
  double number = 0;
  Int128 decimal = 0;
};

struct CellFault {
  std::string_view rule;
  /// The value, what is wrong with it, and the remedy.
  std::string message;
};

/// Whether a CSV cell outside a text column, with no spaces around it, stands for null.
[[nodiscard]] inline bool is_null_spelling(std::string_view text) {
  return text.empty() || text == "NULL" || text == "\\N";
}

/// Reads one value of a column that is neither text nor JSON, in every spelling that the format
/// allows. `text` has no quotes or escapes. The column must outlive the reader.
class CellReader {
 public:
  using Outcome = std::expected<CellValue, CellFault>;

  CellReader(const Column& column, FileFormat format)
      : column_(column), is_csv_(format == FileFormat::csv) {}

  [[nodiscard]] Outcome read(std::string_view text) const;

 private:
  [[nodiscard]] Outcome read_numeric(std::string_view text) const;
  [[nodiscard]] Outcome read_exact(std::string_view text, const NumberText& number) const;
  [[nodiscard]] Outcome read_moment(std::string_view text) const;
  [[nodiscard]] Outcome to_instant(std::string_view text, const Timestamp& timestamp) const;
  [[nodiscard]] std::optional<Timestamp> parse_moment(std::string_view text) const;
  [[nodiscard]] std::string remedy_for_number(std::string_view text) const;
  [[nodiscard]] std::string remedy_for_moment(std::string_view text) const;

  const Column& column_;
  bool is_csv_;
};

}  // namespace headgate
