#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "contract/contract.h"
#include "infer/column_draft.h"

namespace headgate {

/// A contract that is still being worked out.
struct TableDraft {
  std::vector<ColumnDraft> columns;
  /// Indexes into `columns`.
  std::vector<std::size_t> key;
  std::optional<FileFormat> format;
  std::string encoding;

  /// Names the columns after the files' `fields`, one for each. A field whose name no column can
  /// have becomes the alias of another name.
  void name_columns(std::span<const std::string> fields);

  /// As indented JSON, one column a line.
  [[nodiscard]] std::string text() const;
};

}  // namespace headgate
