#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "catalog/home.h"
#include "catalog/pins.h"
#include "catalog/tables.h"
#include "support/sandbox.h"
#include "table/file_reader.h"
#include "value/batch.h"

namespace headgate::sandbox {

struct Decimal {
  Int128 scaled = 0;

  auto operator<=>(const Decimal&) const = default;
};

/// A double is held as its bits, so that the two zeros differ.
using Cell = std::variant<std::monostate, std::int64_t, Decimal, std::string>;
using Row = std::vector<Cell>;

[[nodiscard]] Cell double_cell(double value);
/// Adds the lineage columns.
[[nodiscard]] Row stamped(Row own, std::int64_t ordinal, LoadId load = 1, Micros time = 1);

/// A table in a home of its own.
struct ScratchTable {
  /// Takes the members of a contract's root, other than its type.
  explicit ScratchTable(std::string_view contract_members);

  [[nodiscard]] Batch batch_of(std::span<const Row> rows) const;
  [[nodiscard]] std::vector<FileRecord> write(std::span<const Row> rows,
                                              std::size_t batch_rows = 2000,
                                              FileKind kind = FileKind::data) const;
  [[nodiscard]] std::vector<Row> read(const FileRecord& file,
                                      const ReadOptions& options = {}) const;
  [[nodiscard]] std::size_t files_on_disk() const;

  TempFolder folder;
  FakeClock clock;
  Home home;
  Table table;
  std::optional<Pin> pin;
};

}  // namespace headgate::sandbox
