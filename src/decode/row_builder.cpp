#include "decode/row_builder.h"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>
#include <numeric>

#include "contract/row_layout.h"
#include "decode/cells.h"
#include "decode/item_reader.h"
#include "decode/row_computer.h"
#include "value/json_document.h"
#include "value/text.h"

namespace headgate {
namespace {

constexpr std::size_t window_rows_max = 256;
constexpr std::size_t window_cells_max = 16 << 10;
/// Each window is then one run of a query, which costs more than missing the cache does.
constexpr std::size_t computed_window_factor = 32;
constexpr std::size_t output_cells_max = 2 << 20;

std::size_t window_rows_of(const Contract& contract) {
  const std::size_t rows = std::clamp<std::size_t>(window_cells_max / (contract.columns.size() + 1),
                                                   16, window_rows_max);
  if (contract.computer != nullptr) return rows * computed_window_factor;
  return std::max(rows - (rows % plain_cell_count), plain_cell_count);
}

void push_text(ColumnValues& values, std::string_view text, bool present = true) {
  values.present.push_back(static_cast<std::uint8_t>(present));
  values.texts.push_back(text);
}

void append_integers(ColumnValues& values, std::span<const std::int64_t> integers) {
  std::memset(values.present.extend(integers.size()), 1, integers.size());
  values.integers.append(integers);
}

void make_null_from(ColumnValues& values, std::size_t first, std::size_t rows) {
  values.resize(rows);
  std::memset(values.present.data() + first, 0, rows - first);
  values.visit([&]<class T>(Buffer<T>& slots) {
    std::memset(static_cast<void*>(slots.data() + first), 0, (rows - first) * sizeof(T));
  });
}

/// Makes room for what Decoded::stamp() fills in.
void resize_stamps(Batch& batch) {
  for (const Lineage stamp : {Lineage::load, Lineage::time, Lineage::replay}) {
    column_of(batch, stamp).resize(column_of(batch, Lineage::line).size());
  }
}

}  // namespace

RowBuilder::RowBuilder(const Contract& contract, FileFormat format, bool portable)
    : contract_(contract),
      ranks_(contract.columns.size(), no_fault),
      capacity_(window_rows_of(contract)),
      // Columns that begin a power of two apart would evict each other from the cache.
      stride_(capacity_ + 4) {
  const auto rank_next = [&](std::size_t column) {
    if (ranks_[column] != no_fault) return;
    ranks_[column] = static_cast<int>(columns_by_rank_.size());
    columns_by_rank_.push_back(column);
  };
  for (const std::size_t column : contract.primary_key) rank_next(column);
  if (contract.order_by) rank_next(*contract.order_by);
  if (contract.delete_flag) rank_next(*contract.delete_flag);
  tombstone_ranks_ = static_cast<int>(columns_by_rank_.size());
  converters_.reserve(contract.columns.size());
  for (std::size_t column = 0; column < contract.columns.size(); ++column) {
    rank_next(column);
    converters_.emplace_back(contract, column, format, portable);
    const auto& child = contract.columns[column].child;
    item_readers_.push_back(child ? std::make_shared<ItemReader>(*child) : nullptr);
  }
  cells_.assign(contract.columns.size() * stride_, absent_cell);
  records_.resize(capacity_);
  lines_.resize(capacity_);
  ordinals_.resize(capacity_);
  extras_.assign(capacity_, {});
  faults_.assign(capacity_, {});
}

void RowBuilder::make_cells_absent() {
  std::ranges::fill(cells_, absent_cell);
}

void RowBuilder::add_lines(std::size_t count, RecordPlace& place) {
  std::ranges::iota(std::span(lines_).subspan(size_, count), place.line);
  std::ranges::iota(std::span(ordinals_).subspan(size_, count), place.ordinal);
  size_ += count;
  place.line += static_cast<std::int64_t>(count);
  place.ordinal += static_cast<std::int64_t>(count);
}

void RowBuilder::take_back_next_row() {
  for (std::size_t column = 0; column < converters_.size(); ++column)
    cells(column)[size_] = absent_cell;
  extras_[size_] = {};
  faults_[size_] = {};
}

void RowBuilder::add_broken(std::string_view record, RecordPlace& place, std::string_view rule,
                            std::string_view message) {
  broken_.push_back({.record = record,
                     .place = place,
                     .fault = {.rule = rule, .message = decoded_->rejects.arena.copy(message)}});
  ++place.ordinal;
}

void RowBuilder::set_extra(std::size_t row, std::string_view object, std::string_view first_name) {
  if (contract_.rejects_extra_fields) {
    add_record_fault(row, first_name, "additionalProperties",
                     "the contract has no such column, and allows no others. Leave the field out, "
                     "or add it to the contract.");
    return;
  }
  extras_[row] = arena().copy(object);
  has_extras_ = true;
}

void RowBuilder::add_fault(std::size_t row, std::size_t column, std::string_view rule,
                           std::string_view message) {
  if (is_computed(column) && (rule == "required" || !contract_.computer->reads_sent(column)))
    return;
  set_fault(row, {.rank = ranks_[column],
                  .column = contract_.columns[column].name,
                  .rule = rule,
                  .message = message});
}

void RowBuilder::add_record_fault(std::size_t row, std::string_view field, std::string_view rule,
                                  std::string_view message) {
  set_fault(row, {.rank = record_rank, .column = field, .rule = rule, .message = message});
}

void RowBuilder::set_fault(std::size_t row, Fault fault) {
  if (fault.rank >= faults_[row].rank) return;
  TextArena& texts = decoded_->rejects.arena;
  fault.column = texts.copy(fault.column);
  fault.message = texts.copy(fault.message);
  faults_[row] = fault;
  has_faults_ = true;
}

void RowBuilder::flush() {
  const std::size_t first = column_of(decoded_->rows, Lineage::line).size();
  if (size_ > 0) {
    check_encoding();
    convert_columns(first);
    if (contract_.computer != nullptr) compute_columns(first);
    add_lineage(first);
    if (contract_.row_rules != nullptr) check_rows(first);
  }
  if (has_faults_ || !broken_.empty() || contract_.delete_flag) set_aside(first);
  if (has_faults_) faults_.assign(capacity_, {});
  if (has_extras_) extras_.assign(capacity_, {});
  has_faults_ = has_extras_ = false;
  broken_.clear();
  size_ = 0;
}

bool RowBuilder::is_output_full() const {
  constexpr std::size_t cells_in_a_reject = 24;  // Its message counts too.
  return ((decoded_->rows.size() + decoded_->tombstones.size()) * decoded_->rows.columns.size()) +
             (decoded_->rejects.size() * cells_in_a_reject) >=
         output_cells_max;
}

void RowBuilder::check_encoding() {
  if (is_utf8({records_[0].begin(), records_[size_ - 1].end()})) return;
  for (std::size_t row = 0; row < size_; ++row) {
    if (is_utf8(records_[row])) continue;
    std::string_view name;
    std::string_view text = records_[row];
    for (std::size_t column = 0; column < converters_.size() && name.empty(); ++column) {
      if (const std::string_view cell = cells(column)[row]; !is_utf8(cell)) {
        name = contract_.columns[column].name;
        text = cell;
      }
    }
    const std::string message = enquote(text) +
                                " is not UTF-8. Save the file as UTF-8, or set the contract's "
                                "`encoding`, such as windows-1252.";
    set_fault(row, {.rank = encoding_rank, .column = name, .rule = "encoding", .message = message});
  }
}

void RowBuilder::convert_columns(std::size_t first) {
  for (const std::size_t index : columns_by_rank_) {
    const Column& column = contract_.columns[index];
    ColumnValues& values = decoded_->rows.columns[index];
    converters_[index].convert({cells(index), size_}, values, *this);
    if (const auto& items = item_readers_[index]) {
      violations_.clear();
      items->check(std::span(values.texts).subspan(first), violations_);
      for (const auto& [row, violation] : violations_) {
        add_fault(row, index, violation.rule, violation.message);
      }
    }
    if (column.rules == nullptr || column.type == ColumnType::json || is_computed(index)) continue;
    violations_.clear();
    checker_.check_column(column, values, first, violations_);
    for (const auto& [row, violation] : violations_) {
      add_fault(row - first, index, violation.rule, violation.message);
    }
  }
}

void RowBuilder::compute_columns(std::size_t first) {
  RowComputer& computer = *contract_.computer;
  for (const auto& [row, column, message] : computer.compute(decoded_->rows, first, size_)) {
    add_computed_fault(row, column, "expression", message);
  }
  for (const std::size_t column : computer.columns()) check_computed(first, column);
}

void RowBuilder::check_computed(std::size_t first, std::size_t column) {
  const Column& rules = contract_.columns[column];
  const ColumnValues& values = decoded_->rows.columns[column];
  JsonDocument document;
  for (std::size_t row = 0; row < size_; ++row) {
    if (values.present[first + row] == 0) {
      if (!rules.required) continue;
      add_computed_fault(row, column, "required", "its expression gives null, but it is required.");
    } else if (rules.type == ColumnType::json) {
      if (const Status parsed = document.parse(values.texts[first + row]); !parsed) {
        add_computed_fault(row, column, "expression", parsed.error().message);
      } else if (const Violation* violation =
                     rules.rules == nullptr ? nullptr
                                            : checker_.check_json(*rules.rules, document.root())) {
        add_computed_fault(row, column, violation->rule, violation->message);
      }
    }
  }
  if (rules.rules == nullptr || rules.type == ColumnType::json) return;
  violations_.clear();
  checker_.check_column(rules, values, first, violations_);
  for (const auto& [row, violation] : violations_) {
    add_computed_fault(row - first, column, violation.rule, violation.message);
  }
}

void RowBuilder::add_computed_fault(std::size_t row, std::size_t column, std::string_view rule,
                                    std::string_view message) {
  const bool is_known = column != RowComputer::no_column;
  const int rank = is_known ? ranks_[column] : row_rule_rank;
  if (faults_[row].rank != no_fault) {
    // The earlier fault is the likely cause, but a delete must not pass without a computed key.
    faults_[row].rank = std::min(faults_[row].rank, rank);
    return;
  }
  const std::string_view name = is_known ? std::string_view(contract_.columns[column].name) : "";
  set_fault(row, {.rank = rank, .column = name, .rule = rule, .message = message});
}

void RowBuilder::add_lineage(std::size_t first) {
  Batch& rows = decoded_->rows;
  ColumnValues& extra = column_of(rows, Lineage::extra);
  make_null_from(extra, first, first + size_);
  for (std::size_t row = 0; has_extras_ && row < size_; ++row) {
    extra.texts[first + row] = extras_[row];
    extra.present[first + row] = static_cast<std::uint8_t>(!extras_[row].empty());
  }
  append_integers(column_of(rows, Lineage::line), {lines_.data(), size_});
  append_integers(column_of(rows, Lineage::ordinal), {ordinals_.data(), size_});
  resize_stamps(rows);
}

void RowBuilder::check_rows(std::size_t first) {
  for (std::size_t row = 0; row < size_; ++row) {
    if (faults_[row].rank != no_fault || is_tombstone(first, row)) continue;
    if (const Violation* violation =
            checker_.check_row(contract_, decoded_->rows.columns, first + row, extras_[row])) {
      set_fault(row, {.rank = row_rule_rank,
                      .column = violation->field,
                      .rule = violation->rule,
                      .message = violation->message});
    }
  }
}

bool RowBuilder::is_tombstone(std::size_t first, std::size_t row) const {
  return contract_.delete_flag && faults_[row].rank >= tombstone_ranks_ &&
         decoded_->rows.columns[*contract_.delete_flag].integers[first + row] != 0;
}

void RowBuilder::set_aside(std::size_t first) {
  kept_.clear();
  deleted_.clear();
  // The rows before the first that leaves need not move.
  std::size_t unmoved = first;
  auto broken = broken_.begin();
  for (std::size_t row = 0; row < size_; ++row) {
    if (is_tombstone(first, row)) {
      deleted_.push_back(first + row);
    } else if (faults_[row].rank != no_fault) {
      for (; broken != broken_.end() && broken->place.ordinal < ordinals_[row]; ++broken)
        add_reject(*broken);
      add_reject({.record = records_[row],
                  .place = {.line = lines_[row], .ordinal = ordinals_[row]},
                  .fault = faults_[row]});
    } else if (unmoved == first + row) {
      ++unmoved;
    } else {
      kept_.push_back(first + row);
    }
  }
  for (; broken != broken_.end(); ++broken) add_reject(*broken);
  resize_stamps(decoded_->rejects);
  if (!deleted_.empty()) add_tombstones(deleted_);
  decoded_->rows.keep(kept_, unmoved);
}

void RowBuilder::add_tombstones(std::span<const std::uint32_t> rows) {
  Batch& tombstones = decoded_->tombstones;
  const std::size_t first = tombstones.size();
  for (std::size_t index = 0; index < tombstones.columns.size(); ++index) {
    const bool is_needed =
        index < ranks_.size() ? ranks_[index] < tombstone_ranks_ : index > ranks_.size();
    if (is_needed) {
      tombstones.columns[index].append(decoded_->rows.columns[index], rows);
    } else {
      make_null_from(tombstones.columns[index], first, first + rows.size());
    }
  }
}

void RowBuilder::add_reject(const Broken& reject) {
  Batch& rejects = decoded_->rejects;
  push_text(column_of(rejects, RejectColumn::column), reject.fault.column,
            !reject.fault.column.empty());
  push_text(column_of(rejects, RejectColumn::rule), rejects.arena.copy(reject.fault.rule));
  push_text(column_of(rejects, RejectColumn::message), reject.fault.message);
  push_text(column_of(rejects, RejectColumn::record), reject.record);
  push_text(column_of(rejects, Lineage::extra), {}, false);
  append_integers(column_of(rejects, Lineage::line), {&reject.place.line, 1});
  append_integers(column_of(rejects, Lineage::ordinal), {&reject.place.ordinal, 1});
}

}  // namespace headgate
