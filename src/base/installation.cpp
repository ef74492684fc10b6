#include "base/installation.h"

#include <dlfcn.h>
#include <fmt/format.h>

#include "base/result.h"

namespace headgate {

std::filesystem::path installation_folder() {
  Dl_info library{};
  HG_ASSERT(dladdr(reinterpret_cast<const void*>(&fmt::report_error), &library) != 0);
  // The library itself may be a link into a cache of packages.
  const auto libraries = std::filesystem::path(library.dli_fname).parent_path();
  std::error_code ignored;
  return std::filesystem::weakly_canonical(libraries, ignored).parent_path();
}

}  // namespace headgate
