#include "table/file_reader.h"

#include "table/parquet/parquet_reader.h"

namespace headgate {

Status read_rows(const Home& home, const Table& table, const FileRecord& file,
                 const ReadOptions& options, const RowSink& sink) {
  ParquetScan scan{.fields = fields_of(table, file.kind)};
  scan.wanted.assign(scan.fields.size(), !options.columns);
  if (options.columns) {
    for (const std::size_t column : *options.columns) scan.wanted.at(column) = true;
  }

  PositionSet chosen;
  chosen.add_range(0, file.rows);
  if (options.only != nullptr) chosen &= *options.only;
  if (options.except != nullptr) chosen -= *options.except;
  if (chosen.empty()) return {};
  scan.needs_rows = [&](std::size_t begin, std::size_t end) {
    return chosen.count_in_range(begin, end) > 0;
  };

  scan.sink = [&](Batch& rows, Position first) {
    PositionSet here;
    here.add_range(first, first + rows.size());
    here &= chosen;
    const std::vector<Position> positions = here.to_vector();
    if (positions.size() < rows.size()) {
      std::vector<std::uint32_t> kept = positions;
      for (std::uint32_t& row : kept) row -= first;
      rows.keep(kept);
    }
    return sink(rows, positions);
  };

  const std::string path = home.path_of(file.path);
  const auto input = HG_TRY(home.files().open(path));
  return scan_parquet(*input, path, file.rows, scan);
}

}  // namespace headgate
