#include "decode/file_head.h"

#include <fmt/format.h>

#include <array>

#include "decode/json_reader.h"

namespace headgate {
namespace {

using namespace std::string_view_literals;

constexpr std::size_t signature_bytes = 8;

/// Names the cause where the file is plainly something else, in place of rejecting its every line.
Status check_is_text(std::string_view head) {
  constexpr std::array others{std::pair{"PK\3\4"sv, "a ZIP archive or an Excel workbook"},
                              std::pair{"\xD0\xCF\x11\xE0"sv, "an Excel workbook"},
                              std::pair{"PAR1\x15"sv, "Parquet"},
                              std::pair{"\x1F\x8B"sv, "compressed twice"},
                              std::pair{"BZh91AY"sv, "compressed with bzip2"},
                              std::pair{"\3757zXZ"sv, "compressed with xz"}};
  for (const auto& [signature, what] : others) {
    if (head.starts_with(signature)) {
      return fail(Errc::bad_input,
                  fmt::format("the file is {}. Send CSV or JSON: plain, gzip or zstd.", what));
    }
  }
  if (head.size() >= 4 && (head[0] == 0) != (head[1] == 0) && (head[2] == 0 || head[3] == 0)) {
    return fail(Errc::bad_input,
                "the file has NUL bytes between its letters, as UTF-16 does. Save it as UTF-8, or "
                "set the contract's `encoding`, such as UTF-16LE.");
  }
  return {};
}

}  // namespace

Result<FileHead> read_file_head(TextBlocks& blocks, const DecodeOptions& options,
                                std::optional<FileFormat> default_format,
                                const std::string& encoding, const FindCsvStart& find_csv_start) {
  std::optional<FileFormat> format = format_of_name(options.name);
  if (!format) format = options.format ? options.format : default_format;
  if (!format) {
    return fail(
        Errc::bad_input,
        "its name does not say whether it is CSV or JSON. End it in .csv, .tsv, .json, .jsonl "
        "or .ndjson, give --format, or set the contract's `fileFormat`.");
  }
  HG_TRY(blocks.open(encoding));
  TextBlock head;
  HG_TRY(blocks.next(head));
  for (TextBlock more;;) {
    if (head.text.size() >= signature_bytes || head.is_last) {
      HG_TRY(check_is_text(head.text.view()));
      const std::size_t mark =
          head.text.view().starts_with(byte_order_mark) ? byte_order_mark.size() : 0;
      const std::string_view text = head.text.view().substr(mark);
      std::optional<FileStart> start = format == FileFormat::csv
                                           ? HG_TRY(find_csv_start(text, head.is_last))
                                           : find_json_start(text, head.is_last);
      if (start) {
        start->offset += mark;
        start->layout.encoding = blocks.encoding();
        return FileHead{.block = std::move(head), .start = *std::move(start)};
      }
    }
    HG_ASSERT(!head.is_last);
    HG_TRY(blocks.next(more));
    head.text.append(more.text);
    *head.text.end() = '\0';
    head.index = more.index;
    head.is_last = more.is_last;
  }
}

}  // namespace headgate
