#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "base/result.h"
#include "decode/layout.h"
#include "load/export_format.h"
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

  /// What to try for a reject that was read under `layout`; nothing if it is not listed. A row
  /// that nobody changed gives the original bytes, whatever a spreadsheet did to its quotes.
  [[nodiscard]] std::optional<Retry> retry_for(const Reject& reject, const Layout& layout) const;

 private:
  /// Has a whole record, a JSON object's members, or cells.
  struct Row {
    std::optional<std::string> record;
    std::optional<std::string> members;
    std::vector<export_format::Cell> cells;
  };

  explicit Corrections(const Contract& contract) : contract_(&contract) {}
  [[nodiscard]] Status read_csv(std::string_view text);
  [[nodiscard]] Status read_json(std::string_view text);
  [[nodiscard]] Status add(std::string_view load, std::string_view ordinal, Row row);
  [[nodiscard]] std::optional<Retry> changed_cells(const Row& row, const Reject& reject,
                                                   const Layout& layout) const;

  const Contract* contract_;
  /// CSV: the columns after the export's own, and their column_keys().
  std::vector<export_format::Cell> columns_;
  std::vector<std::string> keys_;
  /// By load and ordinal.
  std::map<std::pair<LoadId, std::int64_t>, Row> rows_;
};

}  // namespace headgate
