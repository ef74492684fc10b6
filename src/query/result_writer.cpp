#include "query/result_writer.h"

#include <arrow/c/abi.h>
#include <fmt/format.h>
#include <utf8proc.h>

#include <algorithm>
#include <array>
#include <set>
#include <vector>

#include "base/module.h"
#include "query/arrow_cells.h"
#include "query/row_lines.h"
#include "query/rows.h"
#include "value/json.h"
#include "value/spreadsheet.h"
#include "value/text.h"

namespace headgate {
namespace {

constexpr std::size_t write_bytes = 64 << 10;

void append_without_spaces(std::string& out, std::string_view json) {
  if (std::ranges::none_of(json, [](unsigned char c) { return c <= ' '; })) {
    out += json;
    return;
  }
  bool in_string = false;
  bool escaped = false;
  for (const char c : json) {
    if (in_string || static_cast<unsigned char>(c) > ' ') out += c;
    if (c == '"' && !escaped) in_string = !in_string;
    escaped = c == '\\' && !escaped;
  }
}

/// Gathers lines into writes of a useful size.
class BufferedWriter : public ResultWriter {
 public:
  explicit BufferedWriter(TextSink sink) : sink_(std::move(sink)) {}

  Status end() override { return flush(); }

 protected:
  std::string& out() { return out_; }
  [[nodiscard]] const TextSink& sink() const { return sink_; }

  Status flush_if_full() { return out_.size() < write_bytes ? Status() : flush(); }

  Status flush() {
    HG_TRY(sink_(out_));
    out_.clear();
    return {};
  }

 private:
  TextSink sink_;
  std::string out_;
};

/// Begins the result, and gives a reader for each of its columns.
Result<std::vector<CellReader>> begin_rows(Rows& rows, ResultWriter& writer) {
  ArrowOwned<ArrowSchema> schema;
  HG_TRY(rows.schema(ArrowStyle::exact, schema));
  std::vector<std::string> names;
  std::vector<CellReader> readers;
  for (const ArrowSchema* column : std::span(schema.children, schema.n_children)) {
    names.emplace_back(column->name);
    auto reader = cell_reader(*column);
    if (!reader) return std::unexpected(std::move(reader).error().in(enquote(names.back())));
    readers.push_back(*std::move(reader));
  }
  HG_TRY(writer.begin(names));
  return readers;
}

/// For a format in which a row's line does not depend on the other rows.
class LineWriter : public BufferedWriter {
 public:
  using BufferedWriter::BufferedWriter;

  Status add(std::span<const Cell> row) final {
    append_line(out(), row);
    return flush_if_full();
  }

  Status write(Rows& rows) final {
    const std::vector<CellReader> readers = HG_TRY(begin_rows(rows, *this));

    const Status written =
        print_rows(rows, readers, std::bind_front(&LineWriter::append_line, this),
                   [&](std::string_view lines) {
                     if (lines.size() >= write_bytes && out().empty()) return sink()(lines);
                     out() += lines;
                     return flush_if_full();
                   });
    const Status ended = end();
    return written ? ended : written;
  }

 private:
  virtual void append_line(std::string& text, std::span<const Cell> row) const = 0;
};

class JsonLinesWriter final : public LineWriter {
 public:
  using LineWriter::LineWriter;

  Status begin(std::span<const std::string> columns) override {
    const std::set<std::string> given(columns.begin(), columns.end());
    std::set<std::string> used;
    keys_.clear();
    for (const std::string& column : columns) {
      std::string name = column;
      for (int suffix = 1; used.contains(name) || (name != column && given.contains(name));) {
        name = fmt::format("{}_{}", column, suffix++);
      }
      used.insert(name);
      std::string key = keys_.empty() ? "{" : ",";
      append_json(key, {.kind = Cell::Kind::text, .text = name});
      keys_.push_back(key + ':');
    }
    return {};
  }

 private:
  void append_line(std::string& text, std::span<const Cell> row) const override {
    for (std::size_t i = 0; i < row.size(); ++i) {
      text += keys_[i];
      append_json(text, row[i]);
    }
    text += "}\n";
  }

  std::vector<std::string> keys_;
};

class CsvWriter final : public LineWriter {
 public:
  CsvWriter(TextSink sink, bool guards) : LineWriter(std::move(sink)), guards_(guards) {
    // A spreadsheet may split at another separator than ours, and find a formula there.
    for (const unsigned char c : std::string_view(guards ? ",\"\n\r;\t|" : ",\"\n\r")) {
      is_special_.at(c) = true;
    }
  }

  Status begin(std::span<const std::string> columns) override {
    if (std::exchange(has_begun_, true)) out() += '\n';
    std::vector<Cell> header;
    for (const std::string& name : columns) header.push_back({Cell::Kind::text, name});
    return add(header);
  }

 private:
  void append_line(std::string& text, std::span<const Cell> row) const override {
    for (std::size_t i = 0; i < row.size(); ++i) {
      if (i > 0) text += ',';
      if (row[i].kind == Cell::Kind::number) {
        text += row[i].text;
      } else if (row[i].kind != Cell::Kind::null) {
        append_cell(text, row[i].text);
      }
    }
    text += '\n';
  }

  void append_cell(std::string& text, std::string_view cell) const {
    const bool is_quoted =
        cell.empty() || std::ranges::any_of(cell, [&](unsigned char c) { return is_special_[c]; });
    if (is_quoted) text += '"';
    if (guards_ && needs_formula_guard(cell)) text += '\'';
    for (std::size_t quote = 0; is_quoted && (quote = cell.find('"')) != std::string_view::npos;) {
      text.append(cell.substr(0, quote + 1)) += '"';
      cell.remove_prefix(quote + 1);
    }
    text += cell;
    if (is_quoted) text += '"';
  }

  bool guards_;
  std::array<bool, 256> is_special_{};
  bool has_begun_ = false;
};

/// The terminal columns that valid UTF-8 takes up.
std::size_t display_width(std::string_view text) {
  std::size_t width = 0;
  while (!text.empty()) {
    utf8proc_int32_t character = 0;
    const auto size = utf8proc_iterate(reinterpret_cast<const utf8proc_uint8_t*>(text.data()),
                                       std::ssize(text), &character);
    HG_ASSERT(size > 0);
    width += static_cast<std::size_t>(utf8proc_charwidth(character));
    text.remove_prefix(static_cast<std::size_t>(size));
  }
  return width;
}

class TableWriter final : public BufferedWriter {
 public:
  using BufferedWriter::BufferedWriter;

  Status begin(std::span<const std::string> columns) override {
    if (!columns_.empty()) out() += '\n';
    columns_.assign(columns.size(), {});
    is_laid_out_ = false;
    Line& header = waiting_.emplace_back();
    for (const std::string& name : columns) header.push_back(printable(name, std::string::npos));
    return {};
  }

  Status add(std::span<const Cell> row) override {
    Line line;
    for (const Cell& cell : row) line.push_back(shown(cell));
    if (is_laid_out_) return write_line(line);
    for (std::size_t i = 0; i < row.size(); ++i) {
      if (row[i].kind == Cell::Kind::number) columns_[i].is_number = true;
      waiting_bytes_ += line[i].size();
    }
    waiting_.push_back(std::move(line));
    const bool has_sample = waiting_.size() > sample_rows || waiting_bytes_ > sample_bytes;
    return has_sample ? lay_out() : Status();
  }

  Status end() override {
    if (!is_laid_out_) HG_TRY(lay_out());
    return flush();
  }

 private:
  using Line = std::vector<std::string>;
  struct ColumnLayout {
    std::size_t width = 1;
    bool is_number = false;
  };
  static constexpr std::size_t sample_rows = 2000;
  static constexpr std::size_t sample_bytes = 16 << 20;
  /// A longer value pushes its own line's neighbours aside, and not those of every line.
  static constexpr std::size_t width_max = 80;

  static std::string shown(const Cell& cell) {
    if (cell.kind == Cell::Kind::null) return "NULL";
    if (cell.kind != Cell::Kind::json) return printable(cell.text, std::string::npos);
    std::string json;
    append_json(json, cell);
    return printable(json, std::string::npos);
  }

  Status lay_out() {
    Line rule;
    for (std::size_t i = 0; i < columns_.size(); ++i) {
      std::size_t& width = columns_[i].width;
      for (const Line& line : waiting_) width = std::max(width, display_width(line[i]));
      width = std::min(width, width_max);
      rule.emplace_back(width, '-');
    }
    waiting_.insert(waiting_.begin() + 1, rule);
    for (const Line& line : waiting_) HG_TRY(write_line(line));
    waiting_.clear();
    waiting_bytes_ = 0;
    is_laid_out_ = true;
    return {};
  }

  Status write_line(const Line& line) {
    std::size_t spaces_owed = 0;
    for (std::size_t i = 0; i < line.size(); ++i) {
      const auto [width, is_number] = columns_[i];
      const std::size_t padding = width - std::min(width, display_width(line[i]));
      if (is_number) spaces_owed += padding;
      if (!line[i].empty()) out().append(std::exchange(spaces_owed, 0), ' ').append(line[i]);
      spaces_owed += (is_number ? 0 : padding) + 2;
    }
    out() += '\n';
    return flush_if_full();
  }

  std::vector<ColumnLayout> columns_;
  std::vector<Line> waiting_;
  std::size_t waiting_bytes_ = 0;
  bool is_laid_out_ = false;
};

Status add_rows(Rows& rows, const std::vector<CellReader>& readers, ResultWriter& writer) {
  std::vector<Cell> cells(readers.size());
  while (true) {
    ArrowOwned<ArrowArray> batch;
    if (!HG_TRY(rows.next(ArrowStyle::exact, batch))) return {};
    for (std::int64_t row = 0; row < batch.length; ++row) {
      for (std::size_t i = 0; i < cells.size(); ++i) readers[i](*batch.children[i], row, cells[i]);
      HG_TRY(writer.add(cells));
    }
  }
}

}  // namespace

Status ResultWriter::write(Rows& rows) {
  const std::vector<CellReader> readers = HG_TRY(begin_rows(rows, *this));
  const Status written = add_rows(rows, readers, *this);
  const Status ended = end();
  return written ? ended : written;
}

void append_json(std::string& out, const Cell& cell) {
  switch (cell.kind) {
    case Cell::Kind::null:
      out += "null";
      break;
    case Cell::Kind::number:
    case Cell::Kind::boolean:
      out += cell.text;
      break;
    case Cell::Kind::json:
      append_without_spaces(out, cell.text);
      break;
    case Cell::Kind::text:
      if (is_utf8(cell.text)) {
        append_json_string(out, cell.text);
      } else {
        append_json_string(out, escape_invalid_utf8(cell.text));
      }
      break;
  }
}

std::unique_ptr<ResultWriter> json_lines_writer(TextSink sink) {
  return std::make_unique<JsonLinesWriter>(std::move(sink));
}

std::unique_ptr<ResultWriter> csv_writer(TextSink sink) {
  return std::make_unique<CsvWriter>(std::move(sink), false);
}

std::unique_ptr<ResultWriter> spreadsheet_csv_writer(TextSink sink) {
  return std::make_unique<CsvWriter>(std::move(sink), true);
}

Result<decltype(&csv_writer)> arrow_writer_maker() {
  return module_entry<decltype(csv_writer)>(Module::arrow_writer);
}

std::unique_ptr<ResultWriter> table_writer(TextSink sink) {
  return std::make_unique<TableWriter>(std::move(sink));
}

}  // namespace headgate
