#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "base/result.h"
#include "decode/layout.h"
#include "load/export_format.h"
#include "load/open_rejects.h"
#include "load/outcome.h"
#include "storage/file_system.h"

namespace headgate {

/// A record, and how it is to be read.
struct Retry {
  Layout layout;
  std::string record;
};

/// An export of rejects that has come back.
class Corrections {
 public:
  /// Fails with Errc::bad_input, naming the line, unless each row says which reject it is. The
  /// contract must outlive the result.
  [[nodiscard]] static Result<Corrections> read(FileSystem& files, const std::string& path,
                                                const Contract& contract);

  [[nodiscard]] std::uint64_t size() const { return rows_.size(); }
  /// Ascending.
  [[nodiscard]] std::vector<LoadId> loads() const;

  /// What to try for each of some rejects that were read under `layout`; nothing for one that is
  /// not listed. A row that nobody changed gives the original bytes, whatever a spreadsheet did to
  /// its quotes.
  [[nodiscard]] std::vector<std::optional<Retry>> retries_for(std::span<const OpenReject> rejects,
                                                              const Layout& layout,
                                                              std::size_t workers) const;

 private:
  /// Has a whole record, a JSON object's members, or a record of the sheet.
  struct Row {
    std::optional<std::string> record;
    std::optional<std::string> members;
    std::string_view in_sheet;
  };
  /// The columns of a reject's own file.
  struct OwnColumns {
    std::size_t count = 0;
    /// For each of `columns_`, its index among them, or else `count`.
    std::vector<std::size_t> indexes;
  };

  explicit Corrections(const Contract& contract) : contract_(&contract) {}
  [[nodiscard]] Status read_csv(std::string_view text);
  [[nodiscard]] Status read_json(std::string_view text);
  [[nodiscard]] Status add(std::string_view load, std::string_view ordinal, Row row);
  [[nodiscard]] std::optional<Retry> retry_for(const Reject& reject, const Layout& layout,
                                               const OwnColumns& own_columns) const;
  [[nodiscard]] std::optional<Retry> changed_cells(const Row& row, const Reject& reject,
                                                   const Layout& layout,
                                                   const OwnColumns& own_columns) const;

  const Contract* contract_;
  std::unique_ptr<const std::string> text_;
  /// CSV: how the sheet is written, and how many of its columns are the export's own.
  Layout sheet_{.format = FileFormat::csv};
  std::size_t lead_ = 0;
  /// CSV: the columns after those, and their column_keys().
  std::vector<export_format::Cell> columns_;
  std::vector<std::string> keys_;
  /// By load and ordinal.
  std::map<std::pair<LoadId, std::int64_t>, Row> rows_;
};

}  // namespace headgate
