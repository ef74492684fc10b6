#include "base/result.h"

#include <fmt/format.h>

#include <cstdlib>

namespace headgate {

Error Error::in(std::string_view place) && {
  return {.code = code, .message = fmt::format("{}: {}", place, message)};
}

void report_bug(const char* condition, std::source_location where) {
  fmt::print(stderr, "headgate: internal error at {}:{}: {} does not hold\n", where.file_name(),
             where.line(), condition);
  std::abort();
}

}  // namespace headgate
