#include "load/rejects.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "catalog/pins.h"
#include "decode/decode.h"
#include "load/export_format.h"
#include "load/open_rejects.h"
#include "storage/files.h"
#include "value/text.h"

namespace headgate {
namespace {

using export_format::Cell;
using Origins = std::map<LoadId, OpenRejects::Origin>;

std::string reason_of(const Reject& reject) {
  const std::string_view gap = reject.column.empty() ? "" : ", ";
  return escape_invalid_utf8(
      fmt::format("{}{}{}: {}", reject.column, gap, reject.rule, reject.message));
}

std::string json_line(const Reject& reject, const Layout& layout) {
  std::string line =
      fmt::format(R"({{"{}":{},"{}":{},"{}":{},"{}":)", export_format::load_field, reject.load,
                  export_format::ordinal_field, reject.ordinal, export_format::line_field,
                  reject.line, export_format::reason_field);
  append_json_string(line, reason_of(reject));
  if (const auto members = export_format::members_of(layout, reject.record)) {
    if (!members->empty()) line += "," + *members;
  } else {
    line += fmt::format(R"(,"{}":)", export_format::record_field);
    append_json_string(line, escape_invalid_utf8(reject.record));
  }
  return line + "}\n";
}

/// One sheet for rejects of many files: it has each column that any of their headers has.
class Sheet {
 public:
  Sheet(const Contract& contract, const Origins& origins) {
    std::map<std::string, std::size_t> places;
    for (const auto& [load, origin] : origins) {
      if (origin.layout.format == FileFormat::json) {
        has_record_column_ = true;
        continue;
      }
      if (columns_.empty()) separator_ = origin.layout.separator;
      const std::vector<Cell> header = export_format::header_cells(origin.layout);
      for (const std::string& key : export_format::column_keys(contract, header)) {
        const auto [place, is_new] = places.try_emplace(key, columns_.size());
        if (is_new) columns_.push_back({.text = header[places_[load].size()].text});
        places_[load].push_back(place->second);
      }
    }
  }

  [[nodiscard]] std::string header_line() const {
    return line({export_format::load_field, export_format::ordinal_field, export_format::line_field,
                 export_format::record_field, export_format::reason_field},
                columns_);
  }

  [[nodiscard]] std::string line(const Reject& reject, const Layout& layout) const {
    const bool is_csv = layout.format == FileFormat::csv;
    return line(
        {std::to_string(reject.load), std::to_string(reject.ordinal), std::to_string(reject.line),
         is_csv ? std::string_view() : reject.record, reason_of(reject)},
        is_csv ? spread(reject, layout) : std::vector<Cell>(columns_.size()));
  }

 private:
  struct Lead {
    std::string_view load, ordinal, line, record, reason;
  };

  /// A short row stays short, and the cells that a long one has too many come after all columns.
  [[nodiscard]] std::vector<Cell> spread(const Reject& reject, const Layout& layout) const {
    const std::vector<std::size_t>& places = places_.at(reject.load);
    std::vector<Cell> own = export_format::cells_of(layout, reject.record);
    std::vector<Cell> cells(own.size() < places.size() ? 0 : columns_.size());
    for (std::size_t index = 0; index < own.size(); ++index) {
      const std::size_t place = index < places.size() ? places[index] : cells.size();
      cells.resize(std::max(cells.size(), place + 1));
      cells[place] = std::move(own[index]);
    }
    return cells;
  }

  [[nodiscard]] std::string line(const Lead& lead, std::span<const Cell> rest) const {
    std::vector<Cell> cells;
    cells.reserve(rest.size() + 5);
    const auto add = [&](std::string_view text, bool quoted = false) {
      cells.push_back({.text = export_format::guarded(text), .quoted = quoted});
    };
    for (const std::string_view text : {lead.load, lead.ordinal, lead.line}) add(text);
    if (has_record_column_) add(lead.record);
    add(lead.reason);
    for (const Cell& cell : rest) add(cell.text, cell.quoted && cell.text.empty());
    return export_format::join_cells(cells, separator_) + '\n';
  }

  char separator_ = ',';
  bool has_record_column_ = false;
  std::vector<Cell> columns_;
  /// For each CSV load, where the columns of its header are in `columns_`.
  std::map<LoadId, std::vector<std::size_t>> places_;
};

Result<FileFormat> export_format_for(FileSystem& files, const std::string& path,
                                     const Origins& origins) {
  const std::string name = fold_case(path);
  if (name.ends_with(".gz") || name.ends_with(".zst") ||
      HG_TRY(files.kind_of(path)).value_or(EntryKind::file) != EntryKind::file) {
    return fail(Errc::usage, fmt::format("cannot export to {}. Name a plain file, such as "
                                         "rejects.csv or rejects.jsonl.",
                                         printable(path, 1000)));
  }
  const bool is_all_csv = std::ranges::all_of(
      origins, [](const auto& entry) { return entry.second.layout.format == FileFormat::csv; });
  return format_of_name(path).value_or(is_all_csv ? FileFormat::csv : FileFormat::json);
}

Status write_export(const std::function<Status(std::string_view)>& sink, FileFormat format,
                    const Contract& contract, const OpenRejects& rejects) {
  const Sheet sheet(contract, rejects.origins());
  if (format == FileFormat::csv) HG_TRY(sink(sheet.header_line()));
  return rejects.for_each([&](const OpenRejects::Origin& origin, auto some) {
    std::string lines;
    for (const OpenReject& open : some) {
      lines += format == FileFormat::csv ? sheet.line(open.reject, origin.layout)
                                         : json_line(open.reject, origin.layout);
    }
    return sink(lines);
  });
}

/// A slip of the hand must not cost the file that was loaded, or the catalog.
Status check_may_replace(FileSystem& files, const std::string& path) {
  if (path == "-") return fail(Errc::usage, "an export needs a file. Give its name.");
  const std::optional<EntryKind> kind = HG_TRY(files.kind_of(path));
  if (!kind) return {};
  if (kind == EntryKind::file) {
    const auto file = HG_TRY(files.open(path));
    if (file->size() == 0 || HG_TRY(export_format::is_export(*file))) return {};
  }
  return fail(
      Errc::refused,
      fmt::format("{} exists and is not an earlier export. Give another name.", enquote(path)));
}

}  // namespace

Status list_rejects(const Home& home, TableId table_id, std::optional<LoadId> load,
                    const std::function<Status(const Reject&)>& sink) {
  const Pin pin = HG_TRY(Pin::take(home, table_id));
  const Table table = HG_TRY(get_table(home.catalog(), table_id));
  const OpenRejects found =
      HG_TRY(OpenRejects::find(home, table, load, OpenRejects::Held::included));
  return found.for_each([&](const auto&, auto rejects) {
    for (const OpenReject& open : rejects) {
      if (Status taken = sink(open.reject); !taken) return taken;
    }
    return Status();
  });
}

Result<std::uint64_t> export_rejects(const Home& home, TableId table_id, std::optional<LoadId> load,
                                     FileSystem& files, const std::string& path) {
  HG_TRY(check_may_replace(files, path));
  const Pin pin = HG_TRY(Pin::take(home, table_id));
  const Table table = HG_TRY(get_table(home.catalog(), table_id));
  const OpenRejects rejects = HG_TRY(OpenRejects::find(home, table, load));
  const FileFormat format = HG_TRY(export_format_for(files, path, rejects.origins()));

  HG_TRY(save_export(files, path, [&](OutputFile& output) {
    return write_export(std::bind_front(&OutputFile::append, &output), format, *table.contract,
                        rejects);
  }));
  return rejects.size();
}

Status stream_export(const Home& home, TableId table_id, std::optional<LoadId> load,
                     FileFormat format, const std::function<Status(std::string_view)>& sink) {
  const Pin pin = HG_TRY(Pin::take(home, table_id));
  const Table table = HG_TRY(get_table(home.catalog(), table_id));
  return write_export(sink, format, *table.contract, HG_TRY(OpenRejects::find(home, table, load)));
}

Status save_export(FileSystem& files, const std::string& path,
                   const std::function<Status(OutputFile&)>& write) {
  HG_TRY(check_may_replace(files, path));
  const std::string draft = fmt::format("{}.{}.part", path, system_clock().now());
  const auto output = HG_TRY(files.create(draft));
  Status written = write(*output).and_then([&] { return output->sync(); }).and_then([&] {
    return files.rename(draft, path);
  });
  if (!written) std::ignore = files.remove(draft);
  return written;
}

}  // namespace headgate
