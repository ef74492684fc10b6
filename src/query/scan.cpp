#include "query/scan.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <unistd.h>

#include "query/live_rows.h"
#include "query/scalar_function.h"
#include "query/sql_text.h"
#include "storage/files.h"
#include "value/text.h"

namespace headgate {

std::string select_nothing(std::span<const ScanColumn> columns, std::string_view condition) {
  std::vector<std::string> nulls;
  for (const auto& [name, field, type] : columns) {
    nulls.push_back(fmt::format("NULL::{} AS {}", type, sql_name(name)));
  }
  return fmt::format("SELECT {} WHERE {}", fmt::join(nulls, ", "), condition);
}

std::vector<const FileRecord*> files_to_read(const Snapshot& snapshot, FileKind kind) {
  std::vector<const FileRecord*> files;
  for (const FileRecord& file : snapshot.files) {
    if (file.kind == kind && file.live_rows() > 0) files.push_back(&file);
  }
  return files;
}

PlainFolder::PlainFolder(std::string folder) : path_(std::move(folder)) {
  // DuckDB expands patterns in every path, and has no escape that covers all names.
  if (path_.find_first_of("*?[\\") == std::string::npos && is_utf8(path_)) return;
  // NOLINTNEXTLINE(cppcoreguidelines-pro-type-vararg)
  descriptor_ = ::open(path_.c_str(), O_PATH | O_CLOEXEC);
  path_ = fmt::format("/proc/self/fd/{}", descriptor_);
}

PlainFolder::~PlainFolder() {
  if (descriptor_ >= 0) ::close(descriptor_);
}

Scanner::Scanner(const Home& home, const PlainFolder& folder, DuckDb& db, Moment moment,
                 std::string label)
    : home_(home), folder_(folder), db_(db), moment_(moment), label_(std::move(label)) {}

Result<std::string> Scanner::select(const Snapshot& snapshot, FileKind kind,
                                    std::span<const ScanColumn> columns) {
  Files whole;
  Files thinned;
  for (const FileRecord* file : files_to_read(snapshot, kind)) {
    (file->deleted_rows == 0 ? whole : thinned).push_back(file);
  }

  std::vector<std::string> parts;
  if (!thinned.empty()) {
    const std::string condition = HG_TRY(is_live(thinned, snapshot.commit));
    parts.push_back(fmt::format("{} WHERE {}", read_files(thinned, columns), condition));
  }
  if (!whole.empty()) parts.push_back(read_files(whole, columns));
  if (parts.empty()) return select_nothing(columns);
  std::vector<std::string> names;
  for (const ScanColumn& column : columns) {
    std::string value = fmt::format("f.field_{}", column.field);
    if (column.type == "JSON")
      value = fmt::format("system.main.{}({})", checked_json_function, value);
    names.push_back(fmt::format("{} AS {}", value, sql_name(column.name)));
  }
  return fmt::format("SELECT {} FROM ({}) f", fmt::join(names, ", "),
                     fmt::join(parts, " UNION ALL "));
}

std::string Scanner::read_files(const Files& files, std::span<const ScanColumn> columns) const {
  std::vector<std::string> paths;
  std::uint64_t rows = 0;
  for (const FileRecord* file : files) {
    paths.push_back(sql_string(join_path(folder_.path(), file->path)));
    rows += file->rows;
  }
  // Inside the scan columns go by id, so that none can hide `file_row_number` or `file_index`.
  std::vector<std::string> fields;
  for (const auto& [name, field, type] : columns) {
    fields.push_back(fmt::format("{0}: {{name: 'field_{0}', type: '{1}', default_value: NULL}}",
                                 field, type == "JSON" ? "VARCHAR" : type));
  }
  // Given a schema, DuckDB opens no file to plan, and would order joins as if there were no rows.
  // To count the rows of a union it reads the first column, which is why that is a constant.
  return fmt::format(
      "SELECT 0, * FROM read_parquet([{}], hive_partitioning = false, explicit_cardinality = {}, "
      "schema = MAP {{{}}}) f",
      fmt::join(paths, ", "), rows, fmt::join(fields, ", "));
}

Result<std::string> Scanner::is_live(const Files& files, CommitId commit) {
  std::vector<DeletedBits> deleted;
  for (const FileRecord* file : files) {
    DeletedBits& bits = deleted.emplace_back((file->rows + 63) / 64);
    const PositionSet hidden =
        HG_TRY(hidden_positions(home_, *file, {commit, moment_.last_load, moment_.table}));
    for (const Position position : hidden.to_vector()) {
      if (position >= file->rows) {
        return fail(Errc::corrupt, fmt::format("{} has deletes past its end.", file->path));
      }
      bits[position / 64] |= std::uint64_t{1} << (position % 64);
    }
  }
  return db_.live_rows().condition(label_, std::move(deleted));
}

}  // namespace headgate
