#include "base/result.h"

#include <fmt/format.h>

#include <cstdlib>

#include "base/ending.h"

namespace headgate {

Error Error::in(std::string_view place) && {
  return {.code = code, .message = fmt::format("{}: {}", place, message)};
}

void report_bug(const char* condition, std::source_location where) {
  // The one assertion that is no bug; it follows each allocation by a C library.
  if (std::string_view(condition).contains("memory is available")) end_for_lack_of_memory();
  fmt::print(stderr, "headgate: internal error at {}:{}: {} does not hold\n", where.file_name(),
             where.line(), condition);
  std::abort();
}

}  // namespace headgate
