#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <string_view>

#include "base/result.h"

namespace headgate {

class Rows;

/// One value of a result, already written out.
struct Cell {
  enum class Kind : std::uint8_t {
    null,
    number,   ///< A JSON number.
    boolean,  ///< `true` or `false`.
    text,     ///< Any bytes.
    json,     ///< Valid JSON, perhaps on several lines.
  };
  Kind kind = Kind::null;
  std::string text;
};

/// Turns results into text. Each result is begin(), any number of add(), then end().
class ResultWriter {
 public:
  virtual ~ResultWriter() = default;

  [[nodiscard]] virtual Status begin(std::span<const std::string> columns) = 0;
  [[nodiscard]] virtual Status add(std::span<const Cell> row) = 0;
  [[nodiscard]] virtual Status end() = 0;

  /// A whole result. After a failure some rows may have been written.
  [[nodiscard]] virtual Status write(Rows& rows);
};

/// Takes text in whole lines. Its error ends the result.
using TextSink = std::function<Status(std::string_view)>;

/// One object a line. It is UTF-8 whatever the cells hold: an invalid byte reads back as `\xE9`.
/// A column name that repeats gets a suffix, so that no value is hidden.
[[nodiscard]] std::unique_ptr<ResultWriter> json_lines_writer(TextSink sink);

/// RFC 4180 with a header and `\n` line ends. Null is an empty cell and the empty text is `""`.
[[nodiscard]] std::unique_ptr<ResultWriter> csv_writer(TextSink sink);
/// The same for downloads: text that a spreadsheet would run as a formula gets a `'` in front.
[[nodiscard]] std::unique_ptr<ResultWriter> spreadsheet_csv_writer(TextSink sink);

/// An Arrow IPC stream for each result. One that fails midway lacks its end mark. Columns that
/// are given as cells become text.
[[nodiscard]] Result<decltype(&csv_writer)> arrow_writer_maker();

/// Aligned columns for a person to read, with control characters escaped and no value cut. The
/// first rows set the widths, so that memory does not grow with the result.
[[nodiscard]] std::unique_ptr<ResultWriter> table_writer(TextSink sink);

/// Appends the cell as a JSON value on one line.
void append_json(std::string& out, const Cell& cell);

}  // namespace headgate
