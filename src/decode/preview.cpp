#include "decode/preview.h"

#include <algorithm>
#include <map>

#include "decode/csv_header.h"
#include "decode/csv_scanner.h"
#include "decode/file_head.h"
#include "value/text.h"

namespace headgate {
namespace {

/// The records of one width, under one separator.
struct Candidate {
  std::size_t records = 0;
  std::size_t cells = 0;
  Layout layout;
};

bool is_well_filled(std::string_view record, CsvDialect dialect) {
  const std::vector<std::string_view> cells = split_csv_cells(record, dialect);
  const auto filled = std::ranges::count_if(
      cells, [](std::string_view cell) { return !csv_cell_text(cell).empty(); });
  return filled * 2 > std::ssize(cells);
}

Result<Candidate> commonest_width(std::string_view head, bool is_last, char separator) {
  const CsvDialect dialect{.separator = separator, .space_after_separator = true};
  std::map<std::size_t, Candidate> widths;
  Buffer<std::uint32_t> cell_ends;
  for (int line = 1; line <= 2 * header_line_max && !head.empty(); ++line) {
    cell_ends.clear();
    const CsvRecord scanned = scan_csv_record(head, is_last, dialect, cell_ends);
    if (scanned.kind == CsvRecord::Kind::too_long) return record_too_long(line);
    if (scanned.kind == CsvRecord::Kind::unfinished) break;
    const std::string_view record = head.substr(0, scanned.size);
    head.remove_prefix(record.size() + line_break_size(head.substr(record.size())));
    if (scanned.kind != CsvRecord::Kind::whole || record.empty()) continue;
    Candidate& candidate = widths[cell_ends.size()];
    candidate.cells = cell_ends.size();
    ++candidate.records;
    if (candidate.layout.header.empty() && is_well_filled(record, dialect)) {
      candidate.layout = {
          .format = FileFormat::csv, .header = std::string(record), .separator = separator};
    }
  }
  Candidate best;
  for (const auto& [cells, candidate] : widths) {
    if (!candidate.layout.header.empty() && candidate.records >= best.records) best = candidate;
  }
  return best;
}

Result<std::optional<FileStart>> guess_csv_header(std::string_view head, bool is_last) {
  if (!is_last && head.size() <= record_bytes_max &&
      count_line_breaks(head) < std::size_t{2} * header_line_max) {
    return std::nullopt;
  }
  const auto merit = [](const Candidate& candidate) {
    return std::tuple(candidate.cells > 1, candidate.records, candidate.cells);
  };
  Candidate best;
  for (const char separator : csv_separators) {
    Candidate candidate = HG_TRY(commonest_width(head, is_last, separator));
    if (merit(candidate) > merit(best)) best = std::move(candidate);
  }
  if (best.records == 0)
    return fail(Errc::bad_input, "the file has no header. Name its columns in its first line.");
  return FileStart{.layout = std::move(best.layout)};
}

}  // namespace

Result<Preview> preview(InputFile& input, const DecodeOptions& options,
                        const std::string& encoding) {
  TextBlocks blocks(input, options);
  Preview found{
      .layout = HG_TRY(read_file_head(blocks, options, std::nullopt, encoding, guess_csv_header))
                    .start.layout};
  if (found.layout.format == FileFormat::csv) found.names = csv_header_names(found.layout);
  return found;
}

}  // namespace headgate
