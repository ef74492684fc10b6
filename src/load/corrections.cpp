#include "load/corrections.h"

#include <fmt/format.h>

#include <algorithm>
#include <ranges>

#include "base/workers.h"
#include "decode/csv_scanner.h"
#include "decode/reread.h"
#include "storage/files.h"
#include "value/json_document.h"
#include "value/numbers.h"
#include "value/text.h"

namespace headgate {
namespace {

using export_format::Cell;

/// It is held in memory.
constexpr std::size_t export_bytes_max = 256 << 20;
constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";

std::unexpected<Error> not_an_export() {
  return fail(Errc::bad_input,
              "it does not begin with _load, _ordinal, _line and _reason. Correct a file that "
              "`headgate rejects --export` wrote, keep those fields first, and save it as UTF-8.");
}

/// Takes the first CSV record off `text`. Nothing if its quotes are broken or it is too long.
std::optional<std::string_view> take_record(std::string_view& text, const Layout& layout) {
  Buffer<std::uint32_t> cell_ends;
  const CsvRecord found = scan_csv_record(text, true, CsvDialect::of(layout), cell_ends);
  if (found.kind != CsvRecord::Kind::whole) return std::nullopt;
  const std::string_view record = text.substr(0, found.size);
  text.remove_prefix(std::min(text.size(), found.size + 1));
  return record;
}

std::optional<std::int64_t> whole_number(std::string_view text) {
  const auto number = NumberText::parse(trim_spaces(text));
  if (!number) return std::nullopt;
  const auto value = to_integer(*number);
  return value ? std::optional(*value) : std::nullopt;
}

/// A cell that has come back, with what a spreadsheet may have taken from it put back.
Cell restored(Cell returned, const Cell& original) {
  if (returned.text != original.text) {
    const bool was_guarded = export_format::guarded(original.text) != original.text;
    returned.text = was_guarded && returned.text.starts_with('\'')
                        ? returned.text.substr(1)
                        : export_format::unguarded(returned.text);
  }
  returned.quoted = (returned.quoted && returned.text.empty()) ||
                    (original.quoted && returned.text == original.text);
  return returned;
}

bool is_same_cell(const Cell& left, const Cell& right) {
  return left.text == right.text && left.quoted == right.quoted;
}

const Cell& cell_at(std::span<const Cell> cells, std::size_t index) {
  static const Cell missing;
  return index < cells.size() ? cells[index] : missing;
}

}  // namespace

Result<Corrections> Corrections::read(FileSystem& files, const std::string& path,
                                      const Contract& contract) {
  Corrections corrections(contract);
  const auto input = path == "-" ? standard_input() : HG_TRY(files.open(path));
  Status status = read_all(*input, export_bytes_max).and_then([&](std::string whole) {
    corrections.text_ = std::make_unique<const std::string>(std::move(whole));
    std::string_view text = *corrections.text_;
    if (text.starts_with(byte_order_mark)) text.remove_prefix(byte_order_mark.size());
    const std::size_t first = text.find_first_not_of(" \t\r\n");
    const bool is_json = first == std::string_view::npos || text[first] == '{';
    return is_json ? corrections.read_json(text) : corrections.read_csv(text);
  });
  if (!status) return std::unexpected(std::move(status).error().in(printable(path, 1000)));
  return corrections;
}

Status Corrections::read_csv(std::string_view text) {
  const std::size_t first_separator = text.find_first_of(",;|\t");
  if (first_separator == std::string_view::npos) return not_an_export();
  sheet_.separator = text[first_separator];
  std::string_view rest = text;
  sheet_.header = take_record(rest, sheet_).value_or("");

  const std::vector<Cell> header = export_format::header_cells(sheet_);
  const bool has_record = cell_at(header, 3).text == export_format::record_field;
  lead_ = has_record ? 5 : 4;
  if (header.size() < lead_ || header[0].text != export_format::load_field ||
      header[1].text != export_format::ordinal_field ||
      header[lead_ - 1].text != export_format::reason_field) {
    return not_an_export();
  }
  for (const Cell& name : std::span(header).subspan(lead_)) {
    columns_.push_back({.text = export_format::unguarded(name.text)});
  }
  keys_ = export_format::column_keys(*contract_, columns_);

  const auto add_next = [&]() -> Status {
    const auto record = take_record(rest, sheet_);
    if (!record) return fail(Errc::bad_input, "its quotes do not pair up, or it is too long.");
    std::vector<std::string_view> cells = split_csv_record(sheet_, *record);
    if (std::ranges::all_of(cells, &std::string::empty, csv_cell_text)) return {};
    cells.resize(lead_);
    Row row{.in_sheet = *record};
    if (const std::string whole = has_record ? csv_cell_text(cells[3]) : ""; !whole.empty()) {
      row.record = export_format::unguarded(whole);
    }
    return add(csv_cell_text(cells[0]), csv_cell_text(cells[1]), std::move(row));
  };
  while (!rest.empty()) {
    const std::string_view before = text.substr(0, text.size() - rest.size());
    if (Status added = add_next(); !added) {
      const auto line = std::ranges::count(before, '\n') + 1;
      return std::unexpected(std::move(added).error().in(fmt::format("line {}", line)));
    }
  }
  return {};
}

Status Corrections::read_json(std::string_view text) {
  JsonDocument document;
  const auto add_line = [&](std::string_view line) -> Status {
    if (line.find_first_not_of(" \t\r") == std::string_view::npos) return {};
    if (!document.parse(line)) {
      return fail(Errc::bad_input, "it is not JSON. Keep each reject as an object on one line.");
    }
    const JsonNode& object = document.root();
    const JsonNode* load = object.find(export_format::load_field);
    const JsonNode* ordinal = object.find(export_format::ordinal_field);
    if (load == nullptr || ordinal == nullptr) return not_an_export();
    Row row;
    if (const JsonNode* record = object.find(export_format::record_field)) {
      row.record = record->kind == JsonKind::string ? record->text() : std::string(record->raw());
    } else {
      row.members = export_format::members_text(object);
    }
    return add(load->raw(), ordinal->raw(), std::move(row));
  };
  std::size_t number = 0;
  for (const auto line : text | std::views::split('\n')) {
    ++number;
    if (Status added = add_line(std::string_view(line)); !added) {
      return std::unexpected(std::move(added).error().in(fmt::format("line {}", number)));
    }
  }
  return {};
}

Status Corrections::add(std::string_view load, std::string_view ordinal, Row row) {
  const auto load_number = whole_number(load);
  const auto ordinal_number = whole_number(ordinal);
  if (!load_number || !ordinal_number) {
    return fail(Errc::bad_input,
                "_load and _ordinal must stay as they were exported, since they "
                "say which reject a row is. Send new rows with `headgate load`.");
  }
  const auto [entry, is_new] = rows_.try_emplace({*load_number, *ordinal_number});
  entry->second = std::move(row);
  if (is_new) return {};
  return fail(Errc::bad_input, "an earlier row has the same _load and _ordinal. Keep one of them.");
}

std::vector<LoadId> Corrections::loads() const {
  std::vector<LoadId> loads;
  for (const auto& [place, row] : rows_) {
    if (loads.empty() || loads.back() != place.first) loads.push_back(place.first);
  }
  return loads;
}

std::vector<std::optional<Retry>> Corrections::retries_for(std::span<const OpenReject> rejects,
                                                           const Layout& layout,
                                                           std::size_t workers) const {
  const auto own_keys = export_format::column_keys(*contract_, export_format::header_cells(layout));
  OwnColumns own{.count = own_keys.size()};
  for (const std::string& key : keys_) {
    own.indexes.push_back(std::ranges::find(own_keys, key) - own_keys.begin());
  }
  constexpr std::size_t worker_rejects_min = 1024;
  const std::size_t parts =
      std::clamp<std::size_t>(rejects.size() / worker_rejects_min, 1, workers);
  std::vector<std::optional<Retry>> retries(rejects.size());
  std::ignore = run_workers(parts, [&](std::size_t part) {
    for (auto i = rejects.size() * part / parts; i < rejects.size() * (part + 1) / parts; ++i) {
      retries[i] = retry_for(rejects[i].reject, layout, own);
    }
    return Status();
  });
  return retries;
}

std::optional<Retry> Corrections::retry_for(const Reject& reject, const Layout& layout,
                                            const OwnColumns& own_columns) const {
  const auto found = rows_.find({reject.load, reject.ordinal});
  if (found == rows_.end()) return std::nullopt;
  const Row& row = found->second;
  if (row.record) {
    if (row.record != reject.record && row.record != escape_invalid_utf8(reject.record)) {
      return Retry{.layout = layout, .record = *row.record};
    }
  } else if (row.members) {
    if (row.members != export_format::members_of(layout, reject.record)) {
      return Retry{.layout = {.format = FileFormat::json, .mapping = layout.mapping},
                   .record = fmt::format("{{{}}}", *row.members)};
    }
  } else if (layout.format == FileFormat::csv) {
    if (auto retry = changed_cells(row, reject, layout, own_columns)) return retry;
  }
  return Retry{.layout = layout, .record = reject.record};
}

std::optional<Retry> Corrections::changed_cells(const Row& row, const Reject& reject,
                                                const Layout& layout,
                                                const OwnColumns& own_columns) const {
  const std::vector<Cell> original = export_format::cells_of(layout, reject.record);
  std::vector<Cell> in_sheet = export_format::cells_of(sheet_, row.in_sheet);
  const std::span returned = std::span(in_sheet).subspan(std::min(lead_, in_sheet.size()));

  // The row is read under its own file's columns, and any other that has been filled in, so that
  // defaults apply as they did.
  std::vector<Cell> header;
  std::vector<Cell> cells;
  header.reserve(columns_.size() + 1);
  cells.reserve(returned.size() + 1);
  std::size_t own_count = 0;
  bool is_changed = false;
  for (std::size_t place = 0; place < columns_.size(); ++place) {
    const std::size_t own = own_columns.indexes[place];
    const bool is_own = own < own_columns.count;
    const Cell& before = cell_at(original, is_own ? own : original.size());
    Cell cell = restored(place < returned.size() ? std::move(returned[place]) : Cell(), before);
    const bool is_same = is_same_cell(cell, before);
    if (!is_own && is_same) continue;
    own_count += is_own ? 1 : 0;
    is_changed = is_changed || !is_same;
    header.push_back(columns_[place]);
    if (place < returned.size()) cells.push_back(std::move(cell));
  }
  is_changed = is_changed || own_count < own_columns.count;
  for (std::size_t surplus = 0;; ++surplus) {
    const std::size_t place = columns_.size() + surplus;
    const std::size_t own = own_columns.count + surplus;
    if (place >= returned.size()) {
      is_changed = is_changed || own < original.size();
      break;
    }
    Cell cell = restored(std::move(returned[place]), cell_at(original, own));
    is_changed = is_changed || !is_same_cell(cell, cell_at(original, own));
    if (!cell.text.empty()) cells.push_back(std::move(cell));
  }
  if (!is_changed) return std::nullopt;

  // An unnamed empty last column, so that `""` cannot come to stand in a row of quoted cells.
  if (cells.size() == header.size()) {
    header.emplace_back();
    cells.emplace_back();
  }
  return Retry{.layout = {.format = FileFormat::csv,
                          .encoding = layout.encoding,
                          .header = export_format::join_cells(header, ',')},
               .record = export_format::join_cells(cells, ',')};
}

}  // namespace headgate
