#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <set>

#include "decode/cells.h"
#include "decode/csv_kernels.h"
#include "decode/csv_scanner.h"
#include "decode/input_limits.h"
#include "decode/picked/picker.h"
#include "decode/picked/readers.h"
#include "value/text.h"

namespace headgate {
namespace {

constexpr std::size_t none = std::string_view::npos;
/// How far ahead it looks for what the vector kernels cannot read.
constexpr std::size_t stretch_bytes = 16 << 10;

CsvDialect dialect_of(const StatedFormat& format) {
  return {.separator = format.separator,
          .quote = format.quote,
          .escape_in_quotes = format.escape_in_quotes,
          .escape_outside_quotes = format.escape_outside_quotes};
}

/// Without its escapes and, if it was quoted, with each doubled quote as one.
std::string_view unescaped(std::string_view cell, std::optional<char> escape, bool is_quoted,
                           const StatedFormat& format, TextArena& arena) {
  std::size_t next_escape = escape ? cell.find(*escape) : none;
  std::size_t next_quote = is_quoted ? cell.find(*format.quote) : none;
  if (next_escape == none && next_quote == none) return cell;
  char* const out = arena.reserve(cell.size());
  std::size_t size = 0;
  std::size_t done = 0;
  for (std::size_t at = std::min(next_escape, next_quote); at < cell.size() - 1;
       at = std::min(next_escape, next_quote)) {
    // Before any other byte an escape is text, so that a path such as C:\temp stays whole.
    const char next = cell[at + 1];
    const bool is_special = next == escape || next == format.quote || next == format.separator ||
                            next == '\n' || next == '\r';
    if ((at == next_escape && is_special) || (at == next_quote && next == cell[at])) {
      size += cell.copy(out + size, at - done, done);
      done = ++at;
    }
    if (next_escape <= at) next_escape = cell.find(*escape, at + 1);
    if (next_quote <= at) next_quote = cell.find(*format.quote, at + 1);
  }
  return arena.commit(size + cell.copy(out + size, none, done));
}

/// What a cell stands for. A text that differs from what was written is put in `arena`.
std::string_view text_of(std::string_view cell, const StatedFormat& format, TextArena& arena,
                         bool may_have_escapes = true) {
  if (format.trims) cell = trim_spaces(cell);
  const bool is_quoted = cell.size() >= 2 && cell.front() == format.quote && cell.back() == cell[0];
  if (is_quoted) cell = cell.substr(1, cell.size() - 2);
  if ((cell.empty() && !is_quoted && format.empty_is_null) ||
      std::ranges::contains(format.null_texts, cell)) {
    return null_cell;
  }
  if (!is_quoted && !may_have_escapes) return cell;
  const auto escape = is_quoted ? format.escape_in_quotes : format.escape_outside_quotes;
  return unescaped(cell, may_have_escapes ? escape : std::nullopt, is_quoted, format, arena);
}

std::vector<std::string> names_in(std::string_view header, StatedFormat format) {
  Buffer<std::uint32_t> ends;
  std::ignore = scan_csv_record(header, true, dialect_of(format), ends);
  format.trims = true;
  format.null_texts.clear();
  TextArena arena;
  std::vector<std::string> names;
  std::size_t begin = 0;
  for (const std::size_t end : ends) {
    names.emplace_back(text_of(header.substr(begin, end - begin), format, arena));
    if (names.back().empty()) names.back() = fmt::format("column {}", names.size());
    begin = end + 1;
  }
  return names;
}

/// The place of the cell that `c3` names.
std::size_t place_named(std::span<const PathStep> path) {
  const auto* name = path.size() == 1 ? std::get_if<std::string>(path.data()) : nullptr;
  if (name == nullptr || !name->starts_with('c') || name->starts_with("c0")) return none;
  std::size_t number = 0;
  const char* const end = name->data() + name->size();
  return std::from_chars(name->data() + 1, end, number).ptr == end ? number - 1 : none;
}

class CsvPicker final : public RecordReader {
 public:
  CsvPicker(const Contract& contract, const Picking& picking, const FileStart& start)
      : RecordReader(contract, FileFormat::csv, false),
        picking_(picking),
        format_(picking.format),
        dialect_(dialect_of(format_)),
        cell_count_(picking.cell_count) {
    if (format_.has_header) names_ = names_in(start.layout.header, format_);
    if (cell_count_ == 0 && format_.checks_cell_count) cell_count_ = names_.size();
    is_named_.resize(names_.size());
    for (const Pick& pick : picking.picks) places_.push_back(place_of(pick));
    named_from_first_ = std::ranges::find(is_named_, false) - is_named_.begin();
    if (format_.quote != '"') irregular_ += '"';
    for (const auto byte :
         {format_.quote, format_.escape_in_quotes, format_.escape_outside_quotes}) {
      if (byte && byte != '"') irregular_ += *byte;
    }
  }

  [[nodiscard]] std::optional<std::size_t> guess_start(std::string_view block) const override {
    return guess_csv_start(block, dialect_);
  }

 protected:
  Result<std::size_t> fill_window(std::string_view text, bool is_last,
                                  RecordPlace& place) override {
    std::size_t at = 0;
    while (at < text.size() && builder().room() > 0) {
      if (const std::size_t taken = add_regular_records(text.substr(at), place); taken > 0) {
        at += taken;
        continue;
      }
      ends_.clear();
      may_have_escapes_ = true;
      const CsvRecord scanned = scan_csv_record(text.substr(at), is_last, dialect_, ends_);
      if (scanned.kind == CsvRecord::Kind::unfinished) break;
      if (scanned.kind == CsvRecord::Kind::too_long) return record_too_long(place.line);
      const std::string_view record = text.substr(at, scanned.size);
      if (scanned.kind == CsvRecord::Kind::bad_quote) {
        add_bad_quote(record, place);
      } else if (!record.empty() || !format_.skips_blank_lines) {
        add_record(record, ends_, 0, place);
      }
      place.line += 1 + static_cast<std::int64_t>(count_line_breaks(record));
      at += record.size() + line_break_size(text.substr(at + record.size()));
    }
    return at;
  }

  void fill_window_with_one(std::string_view record, RecordPlace& place) override {
    ends_.clear();
    may_have_escapes_ = true;
    const CsvRecord scanned = scan_csv_record(record, true, dialect_, ends_);
    if (scanned.kind != CsvRecord::Kind::whole) {
      add_bad_quote(record, place);
    } else if (scanned.size < record.size()) {
      builder().add_broken(record, place, "syntax", "the text is more than one CSV record.");
    } else {
      add_record(record, ends_, 0, place);
    }
  }

 private:
  std::size_t place_of(const Pick& pick) {
    if (pick.kind == Pick::Kind::cell) return std::get<std::size_t>(pick.path.front());
    if (pick.kind != Pick::Kind::named) return place_named(pick.path);
    const auto& wanted = std::get<std::string>(pick.path.front());
    for (std::size_t place = 0; place < names_.size(); ++place) {
      if (picking_.ignores_case ? fold_case(names_[place]) == fold_case(wanted)
                                : names_[place] == wanted) {
        is_named_[place] = true;
        return place;
      }
    }
    return none;
  }

  /// Takes the whole lines before the first byte that only the exact scanner understands.
  std::size_t add_regular_records(std::string_view text, RecordPlace& place) {
    text = text.substr(0, stretch_bytes);
    for (const char byte : irregular_) text = text.substr(0, text.find(byte));
    text = text.substr(0, text.rfind('\n') + 1);
    if (text.empty()) return 0;
    may_have_escapes_ = format_.escape_in_quotes == '"' || format_.escape_outside_quotes == '"';
    ends_.clear();
    index_csv(text, dialect_.separator, builder().room(), 0, ends_, records_);
    records_.resize(std::min(records_.size(), builder().room()));
    std::size_t at = 0;
    CsvRecordEnd before{};
    for (const CsvRecordEnd end : records_) {
      const auto ends = std::span(ends_).subspan(before.cells, end.cells - before.cells);
      const std::string_view record = text.substr(at, ends.back() - at);
      if (!record.empty() || !format_.skips_blank_lines) add_record(record, ends, at, place);
      place.line += end.line_breaks - before.line_breaks;
      before = end;
      at = ends.back() + line_break_size(text.substr(ends.back()));
    }
    return at;
  }

  void add_bad_quote(std::string_view record, RecordPlace& place) {
    builder().add_broken(record, place, "quote",
                         fmt::format("the quote that opens cell {} does not close at the cell's "
                                     "end. Close it, and double each quote inside.",
                                     ends_.size() + 1));
  }

  /// `ends` count from `base` bytes before the record.
  void add_record(std::string_view record, std::span<const std::uint32_t> ends, std::size_t base,
                  RecordPlace& place) {
    if (record.empty() && cell_count_ != 1) {
      builder().add_broken(record, place, "cells",
                           "the line is blank. Take it out, or set SKIP_BLANK_LINES = TRUE.");
      return;
    }
    if (cell_count_ != 0 && ends.size() != cell_count_) {
      builder().add_broken(
          record, place, "cells",
          fmt::format(
              "the row has {} cell{}, but the {} has {}. Check FIELD_DELIMITER and "
              "FIELD_OPTIONALLY_ENCLOSED_BY, or set ERROR_ON_COLUMN_COUNT_MISMATCH = FALSE.",
              ends.size(), ends.size() == 1 ? "" : "s",
              picking_.cell_count == 0 ? "header" : "table", cell_count_));
      return;
    }
    cells_.clear();
    std::size_t begin = 0;
    for (const std::size_t end : ends) {
      cells_.push_back(record.substr(begin, end - base - begin));
      begin = end - base + 1;
    }
    const std::size_t row = builder().size();
    builder().cells(Picker::record_column)[row] = record;
    for (std::size_t pick = 0; pick < places_.size(); ++pick) {
      builder().cells(Picker::column_of_pick(pick))[row] =
          take(picking_.picks[pick], places_[pick]);
    }
    builder().add_row(record, place);
  }

  std::string_view text_at(std::size_t place) {
    return text_of(cells_[place], format_, builder().arena(), may_have_escapes_);
  }

  std::string_view take(const Pick& pick, std::size_t place) {
    const bool is_json = pick.kind == Pick::Kind::path;
    if (pick.kind == Pick::Kind::unnamed || (is_json && pick.path.empty())) return object(!is_json);
    if (place >= cells_.size()) return null_cell;
    const std::string_view text = text_at(place);
    if (!is_json || !has_value(text)) return text;
    json_.clear();
    append_json_string(json_, text);
    return builder().arena().copy(json_);
  }

  std::string_view object(bool only_unnamed) {
    if (only_unnamed && cells_.size() <= named_from_first_) return null_cell;
    json_.clear();
    for (std::size_t place = 0; place < cells_.size(); ++place) {
      const bool has_name = only_unnamed && place < names_.size();
      if (has_name && is_named_[place]) continue;
      const std::string_view text = text_at(place);
      if (!has_value(text)) continue;
      json_ += json_.empty() ? '{' : ',';
      append_json_string(json_, has_name ? names_[place] : fmt::format("c{}", place + 1));
      json_ += ':';
      append_json_string(json_, text);
    }
    if (json_.empty() && only_unnamed) return null_cell;
    return builder().arena().copy(json_ += json_.empty() ? "{}" : "}");
  }

  const Picking& picking_;
  const StatedFormat& format_;
  CsvDialect dialect_;
  std::size_t cell_count_;
  std::vector<std::string> names_;
  std::vector<bool> is_named_;
  /// How many of the first cells are all named.
  std::size_t named_from_first_ = 0;
  /// For each pick, the place of its cell.
  std::vector<std::size_t> places_;
  std::string irregular_;
  /// Of the record in hand.
  bool may_have_escapes_ = true;

  Buffer<std::uint32_t> ends_;
  Buffer<CsvRecordEnd> records_;
  Buffer<std::string_view> cells_;
  std::string json_;
};

Status check_header(std::string_view header, const StatedFormat& format) {
  if (!is_utf8(header)) {
    return fail(Errc::bad_input, "the header is not UTF-8. Set the file format's ENCODING.");
  }
  std::set<std::string> seen;
  for (const std::string& name : names_in(header, format)) {
    if (seen.insert(fold_case(name)).second) continue;
    return fail(Errc::bad_input, fmt::format("the header names {} twice.", enquote(name)));
  }
  return {};
}

}  // namespace

Result<std::optional<FileStart>> find_picked_csv_start(const StatedFormat& format,
                                                       std::string_view head, bool is_last) {
  FileStart start;
  const std::int64_t lines = format.skipped_lines + (format.has_header ? 1 : 0);
  for (; start.line <= lines && (start.offset < head.size() || !is_last); ++start.line) {
    const std::size_t end = find_line_end(head, start.offset);
    if (end > record_bytes_max) return record_too_long(start.line);
    if (end + 1 >= head.size() && !is_last) return std::nullopt;
    if (format.has_header) start.layout.header = head.substr(start.offset, end - start.offset);
    start.offset = end + line_break_size(head.substr(end));
  }
  if (format.has_header) HG_TRY(check_header(start.layout.header, format));
  return start;
}

std::unique_ptr<RecordReader> make_csv_picker(const Contract& contract, const Picking& picking,
                                              const FileStart& start) {
  return std::make_unique<CsvPicker>(contract, picking, start);
}

}  // namespace headgate
