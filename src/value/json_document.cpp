#include "value/json_document.h"

#include <fmt/format.h>

#include <limits>

#include "value/text.h"

namespace headgate {

Status JsonDocument::parse(std::string_view text) {
  if (text.size() > std::numeric_limits<std::uint32_t>::max()) {
    return fail(Errc::bad_input, "the JSON text is past the limit of 4 GiB");
  }
  if (!is_utf8(text)) return fail(Errc::bad_input, "the JSON text is not UTF-8");
  text_.clear();
  text_.append(text);
  *text_.end() = '\0';
  if (scanner_.scan_whole(text_.view())) return {};
  const std::size_t offset = scanner_.fault_at() - text_.data();
  const std::string_view rest = text.substr(offset);
  return fail(Errc::bad_input,
              fmt::format("line {}: {}, at {}", count_line_breaks(text.substr(0, offset)) + 1,
                          describe(scanner_.fault()),
                          rest.empty() ? "the end" : '`' + printable(rest, 24) + '`'));
}

}  // namespace headgate
