#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "base/buffer.h"
#include "contract/checker.h"
#include "decode/column_converter.h"
#include "decode/decoded.h"

namespace headgate {

class ItemReader;

/// Where the next record stands in its file.
struct RecordPlace {
  std::int64_t line = 0;
  std::int64_t ordinal = 0;
};

/// Turns records of either format into rows, tombstones and rejects. A reader fills in a window
/// of cells that fits the cache; flush() converts and checks them a column at a time. A row with
/// several faults is rejected for that of its first column, the key's coming before the others.
class RowBuilder final : public CellFaults {
 public:
  RowBuilder(const Contract& contract, FileFormat format, bool portable);

  /// What is flushed from now on is appended to `decoded`.
  void start(Decoded& decoded) { decoded_ = &decoded; }
  /// For texts that must last as long as the rows.
  [[nodiscard]] TextArena& arena() { return decoded_->rows.arena; }

  /// Rows in the window, which is also the index of the next.
  [[nodiscard]] std::size_t size() const { return size_; }
  [[nodiscard]] std::size_t room() const { return capacity_ - std::max(size_, broken_.size()); }
  /// The window's cells of one column. The reader must set them all before flush().
  [[nodiscard]] std::string_view* cells(std::size_t column) { return &cells_[column * stride_]; }
  void make_cells_absent();

  /// The next row's cells and faults may be set before it is added, and then taken back.
  void add_row(std::string_view record, RecordPlace& place) {
    records_[size_] = record;
    lines_[size_] = place.line;
    ordinals_[size_++] = place.ordinal++;
  }
  /// Many records of one line each, which follow each other, are set here and then added at once.
  [[nodiscard]] std::span<std::string_view> next_records() { return {&records_[size_], room()}; }
  void add_lines(std::size_t count, RecordPlace& place);
  void take_back_next_row();
  /// A record that cannot be split into cells.
  void add_broken(std::string_view record, RecordPlace& place, std::string_view rule,
                  std::string_view message);

  /// `object` is the JSON text of the fields that the contract lacks.
  void set_extra(std::size_t row, std::string_view object, std::string_view first_name);
  /// Holds the value of a JSON column to its rules.
  void check_json(std::size_t row, std::size_t column, const JsonNode& value) {
    const Schema* const rules = contract_.columns[column].rules;
    if (rules == nullptr || is_computed(column)) return;
    if (const Violation* violation = checker_.check_json(*rules, value)) [[unlikely]] {
      add_fault(row, column, violation->rule, violation->message);
    }
  }
  [[nodiscard]] bool wants_fault(std::size_t row, std::size_t column) const override {
    return ranks_[column] < faults_[row].rank;
  }
  void add_fault(std::size_t row, std::size_t column, std::string_view rule,
                 std::string_view message) override;
  /// A fault of the record as a whole, which comes before those of its columns.
  void add_record_fault(std::size_t row, std::string_view field, std::string_view rule,
                        std::string_view message);

  void flush();
  /// Whether enough has been decoded that it should be handed on, to keep memory bounded.
  [[nodiscard]] bool is_output_full() const;

 private:
  /// The fault of the lowest rank is the one reported.
  static constexpr int encoding_rank = -2;
  static constexpr int record_rank = -1;
  static constexpr int row_rule_rank = column_count_max;
  static constexpr int no_fault = column_count_max + 1;

  struct Fault {
    int rank = no_fault;
    std::string_view column;
    std::string_view rule;
    std::string_view message;
  };
  struct Broken {
    std::string_view record;
    RecordPlace place;
    Fault fault;
  };

  void set_fault(std::size_t row, Fault fault);
  void check_encoding();
  void convert_columns(std::size_t first);
  [[nodiscard]] bool is_computed(std::size_t column) const {
    return contract_.computer != nullptr && !contract_.columns[column].expression.empty();
  }
  void compute_columns(std::size_t first);
  void check_computed(std::size_t first, std::size_t column);
  void add_computed_fault(std::size_t row, std::size_t column, std::string_view rule,
                          std::string_view message);
  void add_lineage(std::size_t first);
  void check_rows(std::size_t first);
  [[nodiscard]] bool is_tombstone(std::size_t first, std::size_t row) const;
  void set_aside(std::size_t first);
  void add_tombstones(std::span<const std::uint32_t> rows);
  void add_reject(const Broken& reject);

  const Contract& contract_;
  std::vector<ColumnConverter> converters_;
  /// Each column's rank. Those below `tombstone_ranks_` are all that a tombstone needs.
  std::vector<int> ranks_;
  std::vector<std::size_t> columns_by_rank_;
  int tombstone_ranks_ = 0;
  Checker checker_;
  std::vector<RowViolation> violations_;
  /// For each column; null unless it feeds a child table.
  std::vector<std::shared_ptr<ItemReader>> item_readers_;

  Decoded* decoded_ = nullptr;
  std::size_t capacity_;
  std::size_t stride_;
  std::size_t size_ = 0;
  Buffer<std::string_view> cells_;
  Buffer<std::string_view> records_;
  Buffer<std::int64_t> lines_;
  Buffer<std::int64_t> ordinals_;
  Buffer<std::string_view> extras_;
  Buffer<Fault> faults_;
  bool has_extras_ = false;
  bool has_faults_ = false;
  std::vector<Broken> broken_;
  Buffer<std::uint32_t> kept_;
  Buffer<std::uint32_t> deleted_;
};

}  // namespace headgate
