#include "decode/reread.h"

#include <algorithm>

#include "contract/row_layout.h"
#include "decode/byte_stream.h"
#include "decode/record_reader.h"
#include "decode/text_blocks.h"
#include "value/text.h"

namespace headgate {

namespace {

/// So many bytes of records are read at once.
constexpr std::size_t stretch_bytes = 256 << 10;

void append_copy(const Decoded& from, Decoded& to) {
  if (from.rows.size() > 0) to.rows.append_copy(from.rows);
  if (from.tombstones.size() > 0) to.tombstones.append_copy(from.tombstones);
  if (from.rejects.size() > 0) to.rejects.append_copy(from.rejects);
}

/// Reads CSV records as the lines of one text, which is several times quicker than one by one.
/// False, with `decoded` of no use, unless each gives one outcome just as it would alone.
bool read_together(RecordReader& reader, const Layout& layout,
                   std::span<const std::string_view> records, std::int64_t first_ordinal,
                   Buffer<char>& text, Decoded& decoded) {
  text.clear();
  Buffer<std::uint32_t> cell_ends;
  for (const std::string_view record : records) {
    text.append(record);
    cell_ends.clear();
    const std::string_view copy = text.view().substr(text.size() - record.size());
    const CsvRecord scanned = scan_csv_record(copy, true, CsvDialect::of(layout), cell_ends);
    if (scanned.kind != CsvRecord::Kind::whole || scanned.size != record.size()) return false;
    if (record.size() > stretch_bytes || !is_utf8(copy)) return false;
    text.push_back('\n');
  }
  *text.end() = '\0';
  decoded.clear();
  RecordPlace place{.ordinal = first_ordinal};
  const auto progress = reader.read(text.view(), TextEnd::last, place, decoded);
  if (!progress || decoded.record_count() != records.size()) return false;
  for (Batch* batch : {&decoded.rows, &decoded.tombstones, &decoded.rejects}) {
    std::ranges::fill(column_of(*batch, Lineage::line).integers, 0);
  }
  return true;
}

}  // namespace

Status reread(const Contract& contract, const Layout& layout,
              std::span<const std::string_view> records, Decoded& decoded) {
  const auto reader = HG_TRY(make_record_reader(contract, {.layout = layout}, false));
  // Records that were rejected for their bytes can be read once the contract names their character
  // set.
  const std::string encoding =
      layout.encoding.empty() ? encoding_to_convert(contract.encoding) : "";
  decoded.clear();
  Decoded some(contract);
  Buffer<char> text;
  for (std::size_t first = 0, end = 0; first < records.size(); first = end) {
    for (std::size_t bytes = 0; end < records.size() && bytes < stretch_bytes; ++end) {
      bytes += records[end].size() + 1;
    }
    if (layout.format == FileFormat::csv && end - first > 1 &&
        read_together(*reader, layout, records.subspan(first, end - first),
                      static_cast<std::int64_t>(first), text, some)) {
      append_copy(some, decoded);
      continue;
    }
    for (std::size_t index = first; index < end; ++index) {
      const std::string_view record = records[index];
      text.clear();
      if (encoding.empty() || is_utf8(record)) {
        text.append(record);
      } else {
        text.append(transcode(record, encoding).value_or(std::string(record)));
      }
      *text.end() = '\0';
      some.clear();
      reader->read_one(text.view(), {.ordinal = static_cast<std::int64_t>(index)}, some);
      append_copy(some, decoded);
    }
  }
  return {};
}

std::vector<std::string_view> split_csv_record(const Layout& layout, std::string_view record) {
  return split_csv_cells(record, CsvDialect::of(layout));
}

}  // namespace headgate
