#include "decode/reread.h"

#include "decode/byte_stream.h"
#include "decode/record_reader.h"
#include "decode/text_blocks.h"
#include "value/text.h"

namespace headgate {

Status reread(const Contract& contract, const Layout& layout,
              std::span<const std::string_view> records, Decoded& decoded) {
  const auto reader = HG_TRY(make_record_reader(contract, {.layout = layout}, false));
  // Records that were rejected for their bytes can be read once the contract names their character
  // set.
  const std::string encoding =
      layout.encoding.empty() ? encoding_to_convert(contract.encoding) : "";
  decoded.clear();
  Decoded one(contract);
  Buffer<char> text;
  for (std::size_t index = 0; index < records.size(); ++index) {
    const std::string_view record = records[index];
    text.clear();
    if (encoding.empty() || is_utf8(record)) {
      text.append(record);
    } else {
      text.append(transcode(record, encoding).value_or(std::string(record)));
    }
    *text.end() = '\0';
    one.clear();
    reader->read_one(text.view(), {.ordinal = static_cast<std::int64_t>(index)}, one);
    if (one.rows.size() > 0) decoded.rows.append_copy(one.rows);
    if (one.tombstones.size() > 0) decoded.tombstones.append_copy(one.tombstones);
    if (one.rejects.size() > 0) decoded.rejects.append_copy(one.rejects);
  }
  return {};
}

std::vector<std::string_view> split_csv_record(const Layout& layout, std::string_view record) {
  return split_csv_cells(record, CsvDialect::of(layout));
}

}  // namespace headgate
