#include "decode/csv_reader.h"

#include <fmt/compile.h>

#include <algorithm>

#include "decode/cells.h"
#include "decode/csv_header.h"
#include "decode/csv_kernels.h"
#include "decode/csv_scanner.h"
#include "decode/input_limits.h"
#include "value/json_scanner.h"
#include "value/text.h"

namespace headgate {
namespace {

/// For a cell that still lies in the file's text, where only a quoted one is followed by a quote.
bool was_quoted(std::string_view cell) {
  return *std::to_address(cell.end()) == '"';
}

/// Whether a record with the header's number of cells is surely not one to skip. Bare separators
/// take at most two bytes a cell, and a repeated header ends as the header does.
[[gnu::always_inline]] inline bool is_usual(std::string_view record, std::size_t cell_count,
                                            std::string_view header) {
  return record.size() >= 2 * cell_count && record.front() != ' ' && record.front() != '\t' &&
         (record.size() - header.size() > byte_order_mark.size() || !record.ends_with(header));
}

class CsvReader final : public RecordReader {
 public:
  CsvReader(const Contract& contract, const Layout& layout, CsvHeader header, bool portable)
      : RecordReader(contract, FileFormat::csv, portable),
        contract_(contract),
        header_(std::move(header)),
        header_text_(layout.header),
        dialect_(CsvDialect::of(layout)),
        uses_kernels_(!portable && !layout.space_after_separator),
        undouble_(portable ? &undouble_quotes : vector_undouble_quotes()) {
    for (std::size_t cell = 0; cell < header_.fields.size(); ++cell) {
      if (header_.fields[cell].column) continue;
      std::string opening = extra_fields_.empty() ? "{" : ",";
      append_json_string(opening, header_.fields[cell].name);
      extra_fields_.push_back({.cell = cell, .opening = opening + ':'});
    }
  }

  [[nodiscard]] std::optional<std::size_t> guess_start(std::string_view block) const override {
    return guess_csv_start(block, dialect_);
  }

 protected:
  Result<std::size_t> fill_window(std::string_view text, bool is_last,
                                  RecordPlace& place) override {
    start_window(text);
    const Result<std::size_t> taken = add_records(is_last, place);
    fill_cells();
    return taken;
  }

  void fill_window_with_one(std::string_view record, RecordPlace& place) override {
    start_window(record);
    const CsvRecord scanned = scan_csv_record(record, true, dialect_, cell_ends_);
    const Row row{
        .begin = 0, .first_cell = 0, .cell_count = static_cast<std::uint32_t>(cell_ends_.size())};
    may_have_doubled_quotes_ = true;
    if (scanned.kind != CsvRecord::Kind::whole) {
      add_bad_quote(record, row.cell_count, place);
    } else if (scanned.size < record.size() || is_skipped(record, row)) {
      builder().add_broken(record, place, "syntax",
                           "the text is not one CSV record with values in it.");
    } else {
      add_unusual(record, row, place);
    }
    fill_cells();
  }

 private:
  struct Row {
    std::uint32_t begin;
    /// An index into `cell_ends_`.
    std::uint32_t first_cell;
    std::uint32_t cell_count;
  };
  /// Small enough to stay in registers while cells are being stored.
  struct CellFinder {
    const char* text;
    const std::uint32_t* ends;
    bool skips_space;

    /// Without its outer quotes.
    std::string_view operator()(Row row, std::size_t index) const {
      const std::uint32_t* const end = ends + row.first_cell + index;
      std::size_t begin = index == 0 ? row.begin : end[-1] + 1;
      if (skips_space && index > 0 && text[begin] == ' ') [[unlikely]]
        ++begin;
      const auto quote = static_cast<std::size_t>(text[begin] == '"');
      return {text + begin + quote, *end - begin - (2 * quote)};
    }
  };
  struct ExtraField {
    std::size_t cell;
    /// What comes before its value in `_extra`.
    std::string opening;
  };

  void start_window(std::string_view text) {
    text_ = text;
    cell_ends_.clear();
    rows_.clear();
    may_have_doubled_quotes_ = false;
  }

  Result<std::size_t> add_records(bool is_last, RecordPlace& place) {
    std::size_t at = 0;
    while (at < text_.size() && builder().room() > 0) {
      if (uses_kernels_) {
        const std::size_t before = std::exchange(at, add_regular_records(at, place));
        if (at > before) continue;
      }
      const auto first_cell = static_cast<std::uint32_t>(cell_ends_.size());
      const CsvRecord scanned =
          scan_csv_record(text_.substr(at), is_last, dialect_, cell_ends_, at);
      if (scanned.kind == CsvRecord::Kind::unfinished) break;
      if (scanned.kind == CsvRecord::Kind::too_long) return record_too_long(place.line);
      const std::string_view record = text_.substr(at, scanned.size);
      const Row row{.begin = static_cast<std::uint32_t>(at),
                    .first_cell = first_cell,
                    .cell_count = static_cast<std::uint32_t>(cell_ends_.size() - first_cell)};
      const bool has_quotes = record.contains('"');
      may_have_doubled_quotes_ = may_have_doubled_quotes_ || has_quotes;
      if (scanned.kind == CsvRecord::Kind::bad_quote) {
        add_bad_quote(record, row.cell_count, place);
      } else {
        add_record(record, row, place);
      }
      place.line += 1 + static_cast<std::int64_t>(has_quotes ? count_line_breaks(record) : 0);
      at += record.size() + line_break_size(text_.substr(at + record.size()));
      drop_unused_cell_ends();
    }
    return at;
  }

  /// Returns where the first record that it did not take begins.
  std::size_t add_regular_records(std::size_t at, RecordPlace& place) {
    const auto first_cell = static_cast<std::uint32_t>(cell_ends_.size());
    may_have_doubled_quotes_ |=
        index_csv(text_.substr(at, record_bytes_max + 1), dialect_.separator, builder().room(), at,
                  cell_ends_, record_ends_);
    record_ends_.resize(std::min(record_ends_.size(), builder().room()));
    const std::size_t usual = add_usual_lines(at, first_cell, place);
    CsvRecordEnd before = usual == 0 ? CsvRecordEnd{} : record_ends_[usual - 1];
    for (const CsvRecordEnd end : std::span(record_ends_).subspan(usual)) {
      const std::size_t line_end = cell_ends_[first_cell + end.cells - 1];
      add_record({&text_[at], line_end - at},
                 {.begin = static_cast<std::uint32_t>(at),
                  .first_cell = first_cell + before.cells,
                  .cell_count = end.cells - before.cells},
                 place);
      place.line += end.line_breaks - before.line_breaks;
      before = end;
      at = line_end + line_break_size({&text_[line_end], text_.size() - line_end});
    }
    drop_unused_cell_ends();
    return at;
  }

  /// Takes the first of `record_ends_` that are usual and of one line each, and returns how many.
  /// All that it uses is in registers, which matters when rows are short.
  std::size_t add_usual_lines(std::size_t& begin, std::uint32_t first_cell, RecordPlace& place) {
    const std::string_view text = text_;
    const std::span<const CsvRecordEnd> ends(record_ends_);
    const std::uint32_t* const cell_ends = cell_ends_.data();
    const auto cell_count = static_cast<std::uint32_t>(header_.fields.size());
    const std::string_view header = header_text_;
    std::string_view* const records = builder().next_records().data();
    Row* const rows = rows_.extend(ends.size());
    std::size_t at = begin;
    std::size_t count = 0;
    for (std::uint32_t cells = 0; count < ends.size(); ++count, cells += cell_count) {
      if (ends[count].cells != cells + cell_count || ends[count].line_breaks != count + 1) break;
      const std::size_t line_end = cell_ends[first_cell + cells + cell_count - 1];
      records[count] = {&text[at], line_end - at};
      if (!is_usual({&text[at], line_end - at}, cell_count, header)) break;
      rows[count] = {.begin = static_cast<std::uint32_t>(at),
                     .first_cell = first_cell + cells,
                     .cell_count = cell_count};
      at = line_end + line_break_size({&text[line_end], text.size() - line_end});
    }
    rows_.resize(rows_.size() - ends.size() + count);
    builder().add_lines(count, place);
    begin = at;
    return count;
  }

  void drop_unused_cell_ends() {
    cell_ends_.resize(rows_.empty() ? 0 : rows_.back().first_cell + rows_.back().cell_count);
  }

  void add_record(std::string_view record, Row row, RecordPlace& place) {
    if (row.cell_count == header_.fields.size() && is_usual(record, row.cell_count, header_text_))
        [[likely]] {
      add_row(record, row, place);
    } else if (!is_skipped(record, row)) {
      add_unusual(record, row, place);
    }
  }

  void add_row(std::string_view record, Row row, RecordPlace& place) {
    rows_.push_back(row);
    builder().add_row(record, place);
  }

  [[nodiscard]] bool is_skipped(std::string_view record, Row row) const {
    if (record.starts_with(byte_order_mark)) record.remove_prefix(byte_order_mark.size());
    if (record == header_text_) return true;
    // A line of spaces is blank, unless it can be a whole row's text.
    if (row.cell_count == 1 && header_.cell_count > 1) return trim_spaces(record).empty();
    return std::ranges::all_of(record, [&](char c) {
      return c == dialect_.separator || (c == ' ' && dialect_.space_after_separator);
    });
  }

  void add_unusual(std::string_view record, Row row, RecordPlace& place) {
    const std::size_t named = header_.fields.size();
    if (row.cell_count < named || row.cell_count > header_.cell_count) {
      const std::size_t lines = record.contains('"') ? count_line_breaks(record) + 1 : 1;
      builder().add_broken(
          record, place, "cells",
          fmt::format("the row{} has {} cell{}, but the header has {}. {}",
                      lines > 1 ? fmt::format(", of {} lines,", lines) : "", row.cell_count,
                      row.cell_count == 1 ? "" : "s", named,
                      row.cell_count < named
                          ? "Write every cell, empty or not, and quote text that has a line break."
                          : "Put quotes around a value that has the separator in it."));
      return;
    }
    for (std::size_t index = named; index < row.cell_count; ++index) {
      if (const std::string_view cell = trim_spaces(cell_of(row, index)); !cell.empty()) {
        builder().add_broken(
            record, place, "cells",
            fmt::format("cell {} holds {}, but the header has no name for it. Name it, or put "
                        "quotes around a value that has the separator in it.",
                        index + 1, enquote(cell)));
        return;
      }
    }
    add_row(record, row, place);
  }

  void add_bad_quote(std::string_view record, std::size_t sound_cells, RecordPlace& place) {
    builder().add_broken(
        record, place, "quote",
        fmt::format(
            FMT_COMPILE("the quote that opens cell {} does not close at the cell's end, within "
                        "the limit of 16 MiB. Close it, and double each quote inside."),
            sound_cells + 1));
  }

  [[nodiscard]] CellFinder cell_finder() const {
    return {.text = text_.data(),
            .ends = cell_ends_.data(),
            .skips_space = dialect_.space_after_separator};
  }
  [[nodiscard]] std::string_view cell_of(Row row, std::size_t index) const {
    return cell_finder()(row, index);
  }

  /// A writer that quotes every cell has no other way to write null.
  [[nodiscard]] bool is_empty_text(Row row, std::string_view cell) const {
    if (!was_quoted(cell)) return false;
    for (std::size_t index = 0; index < header_.fields.size(); ++index) {
      if (!was_quoted(cell_of(row, index))) return true;
    }
    return false;
  }

  /// A copy that is followed by a NUL.
  std::string_view copy_text(std::string_view cell) {
    TextArena& arena = builder().arena();
    char* const out = arena.reserve(cell.size() + 1);
    const std::size_t size = was_quoted(cell) ? undouble_(cell, out) : cell.copy(out, cell.size());
    out[size] = '\0';
    return arena.commit(size + 1).substr(0, size);
  }

  std::string_view text_of(Row row, std::string_view cell) {
    if (cell.empty()) return is_empty_text(row, cell) ? cell : null_cell;
    return may_have_doubled_quotes_ && was_quoted(cell) && cell.contains('"') ? copy_text(cell)
                                                                              : cell;
  }

  void fill_cells() {
    for (std::size_t index = 0; index < header_.fields.size(); ++index) {
      if (const auto column = header_.fields[index].column) fill_column(index, *column);
    }
    for (std::size_t row = 0; !extra_fields_.empty() && row < rows_.size(); ++row) fill_extra(row);
  }

  void fill_column(std::size_t index, std::size_t column_index) {
    const Column& column = contract_.columns[column_index];
    const std::span cells(builder().cells(column_index), rows_.size());
    const std::span rows(rows_);
    const CellFinder find = cell_finder();
    for (std::size_t row = 0; row < cells.size(); ++row) cells[row] = find(rows[row], index);
    if (column.type == ColumnType::text) {
      for (std::size_t row = 0; row < cells.size(); ++row) {
        if (cells[row].empty() || was_quoted(cells[row]))
          cells[row] = text_of(rows[row], cells[row]);
      }
    } else if (column.type == ColumnType::json) {
      for (std::string_view& cell : cells) cell = copy_text(cell);
    }
    if (column.style.trim || !column.style.null_values.empty()) apply_style(column, cells);
    if (column.type == ColumnType::json) check_json_cells(column_index, cells);
  }

  static void apply_style(const Column& column, std::span<std::string_view> cells) {
    const bool is_text = column.type == ColumnType::text;
    for (std::string_view& cell : cells) {
      if (!has_value(cell)) continue;
      const std::string_view value = is_text && !column.style.trim ? cell : trim_spaces(cell);
      if (std::ranges::contains(column.style.null_values, value) ||
          (value.empty() && !cell.empty())) {
        cell = null_cell;
      } else if (is_text) {
        cell = value;
      }
    }
  }

  void check_json_cells(std::size_t column, std::span<std::string_view> cells) {
    for (std::size_t row = 0; row < cells.size(); ++row) {
      std::string_view& cell = cells[row];
      if (is_null_spelling(trim_spaces(cell))) {
        cell = null_cell;
      } else if (scanner_.scan_whole(cell, 1, column)) [[likely]] {
        const JsonNode& value = scanner_.root();
        cell = value.kind == JsonKind::null ? null_cell : value.raw();
        if (value.kind != JsonKind::null) builder().check_json(row, column, value);
      } else if (builder().wants_fault(row, column)) {
        builder().add_fault(row, column, scanner_.fault() == JsonFault::too_deep ? "depth" : "type",
                            fmt::format("{} is not JSON: {}. Write the cell as JSON with its "
                                        "quotes doubled, or give the column a single `type`.",
                                        enquote(cell), describe(scanner_.fault())));
      }
    }
  }

  void fill_extra(std::size_t row) {
    extra_.clear();
    for (const ExtraField& field : extra_fields_) {
      extra_ += field.opening;
      if (const std::string_view text = text_of(rows_[row], cell_of(rows_[row], field.cell));
          has_value(text)) {
        append_json_string(extra_, text);
      } else {
        extra_ += "null";
      }
    }
    extra_ += '}';
    builder().set_extra(row, extra_, header_.fields[extra_fields_.front().cell].name);
  }

  const Contract& contract_;
  CsvHeader header_;
  std::string header_text_;
  CsvDialect dialect_;
  bool uses_kernels_;
  UndoubleQuotes undouble_;
  std::vector<ExtraField> extra_fields_;
  JsonScanner scanner_;

  /// The window. Its offsets count from the start of `text_`.
  std::string_view text_;
  Buffer<std::uint32_t> cell_ends_;
  Buffer<CsvRecordEnd> record_ends_;
  Buffer<Row> rows_;
  bool may_have_doubled_quotes_ = false;
  std::string extra_;
};

}  // namespace

Result<std::unique_ptr<RecordReader>> make_csv_reader(const Contract& contract,
                                                      const Layout& layout, bool portable) {
  CsvHeader header = HG_TRY(CsvHeader::match(contract, layout));
  return std::make_unique<CsvReader>(contract, layout, std::move(header), portable);
}

}  // namespace headgate
