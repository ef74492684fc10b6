#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"
#include "contract/contract.h"
#include "decode/record_reader.h"

namespace headgate {

inline constexpr int header_line_max = 100;
inline constexpr std::string_view csv_separators = ",;\t|";

/// Finds the line, among the first 100 of `head`, that names most of the contract's columns, and
/// the separator that makes it do so. Nothing if that takes more of the file.
[[nodiscard]] Result<std::optional<FileStart>> find_csv_header(const Contract& contract,
                                                               std::string_view head, bool is_last,
                                                               char likeliest_separator);

/// The names in a header, without the unnamed cells at its end. One elsewhere is named by its
/// place, as `column 3`.
[[nodiscard]] std::vector<std::string> csv_header_names(const Layout& layout);

/// What each cell of a record is.
struct CsvHeader {
  struct Field {
    std::string name;
    /// Nothing for a field that the contract lacks.
    std::optional<std::size_t> column;
  };

  /// Fails with Errc::bad_input if a column is named twice or a required one is missing.
  [[nodiscard]] static Result<CsvHeader> match(const Contract& contract, const Layout& layout);

  std::vector<Field> fields;
  /// The fields and the unnamed cells after them, which a record may leave out or leave empty.
  std::size_t cell_count = 0;
};

}  // namespace headgate
