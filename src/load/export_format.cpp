#include "load/export_format.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <map>

#include "decode/reread.h"
#include "value/json_document.h"
#include "value/spreadsheet.h"
#include "value/text.h"

namespace headgate::export_format {
namespace {

/// Any separator, since a spreadsheet may split at another than ours and find a formula there.
bool needs_quotes(std::string_view text) {
  return std::ranges::any_of(text, [](char c) {
    return c == ',' || c == ';' || c == '|' || c == '\t' || c == '"' || c == '\r' || c == '\n';
  });
}

void append_quoted(std::string_view text, std::string& record) {
  const std::size_t start = record.size();
  record.resize(start + (2 * text.size()) + 2, '"');
  char* to = &record[start + 1];
  for (const char character : text) {
    *to = character;
    to += character == '"' ? 2 : 1;
  }
  record.resize(to + 1 - record.data());
}

}  // namespace

Status check_not_export(InputFile& file) {
  if (!HG_TRY(is_export(file))) return {};
  return fail(Errc::bad_input,
              "this is an export of rejects, whose rows could land twice if it were loaded. "
              "Give it to `replay --from`.");
}

Result<bool> is_export(InputFile& file) {
  if (!file.size()) return false;
  std::string head(64, '\0');
  head.resize(HG_TRY(file.read(0, head)));
  // What is left is the names, whatever the format, the separator and the quotes.
  std::erase_if(head, [](char c) { return c != '_' && (c < 'a' || c > 'z'); });
  return head.starts_with(std::string(load_field).append(ordinal_field));
}

bool is_own_field(std::string_view name) {
  return std::ranges::contains(
      std::array{load_field, ordinal_field, line_field, record_field, reason_field}, name);
}

std::vector<Cell> cells_of(const Layout& layout, std::string_view record) {
  std::vector<Cell> cells;
  const std::vector<std::string_view> written = split_csv_record(layout, record);
  cells.reserve(written.size());
  for (const std::string_view cell : written) {
    cells.push_back({.text = csv_cell_text(cell)});
    cells.back().quoted = cells.back().text.size() < cell.size();
  }
  if (std::ranges::all_of(cells, &Cell::quoted)) {
    for (Cell& cell : cells) cell.quoted = !cell.text.empty();
  }
  return cells;
}

std::vector<Cell> header_cells(const Layout& layout) {
  std::vector<Cell> cells = cells_of(layout, layout.header);
  while (!cells.empty() && cells.back().text.empty()) cells.pop_back();
  return cells;
}

std::string join_cells(std::span<const Cell> cells, char separator) {
  std::string record;
  for (const Cell& cell : cells) {
    if (&cell != cells.data()) record += separator;
    if (cell.quoted || needs_quotes(cell.text)) {
      append_quoted(cell.text, record);
    } else {
      record += cell.text;
    }
  }
  return record;
}

std::vector<std::string> column_keys(const Contract& contract, std::span<const Cell> header) {
  std::vector<std::string> keys;
  std::map<std::string, int> uses;
  for (const Cell& name : header) {
    const auto column = contract.find_header(name.text);
    const std::string key = column ? fmt::format("column {}", *column) : "extra " + name.text;
    keys.push_back(fmt::format("{} {}", uses[key]++, key));
  }
  return keys;
}

std::string guarded(std::string_view text) {
  return needs_formula_guard(text) ? "'" + std::string(text) : std::string(text);
}

std::string unguarded(std::string_view text) {
  return std::string(text.starts_with('\'') && needs_formula_guard(text) ? text.substr(1) : text);
}

std::string members_text(const JsonNode& object) {
  std::string members;
  for (const auto [name, value] : object.members()) {
    if (is_own_field(name.text())) continue;
    members += fmt::format("{}{}:{}", members.empty() ? "" : ",", name.raw(), value.raw());
  }
  // JSON has line ends only between tokens.
  std::ranges::replace_if(members, [](char byte) { return byte == '\n' || byte == '\r'; }, ' ');
  return members;
}

std::optional<std::string> members_of(const Layout& layout, std::string_view record) {
  JsonDocument document;
  if (layout.format != FileFormat::json || !is_utf8(record) || !document.parse(record) ||
      document.root().kind != JsonKind::object) {
    return std::nullopt;
  }
  for (const auto member : document.root().members()) {
    if (is_own_field(member.name.text())) return std::nullopt;
  }
  return members_text(document.root());
}

}  // namespace headgate::export_format
