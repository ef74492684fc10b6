#include "base/module.h"

#include <dlfcn.h>
#include <fmt/format.h>

#include <array>
#include <utility>

namespace headgate {
namespace {

constexpr std::array libraries = {"libheadgate_parquet_reader.so", "libheadgate_arrow_writer.so"};

}  // namespace

Result<void*> open_module(Module module) {
  void* library = dlopen(libraries.at(std::to_underlying(module)), RTLD_NOW | RTLD_LOCAL);
  void* entry = library != nullptr ? dlsym(library, "headgate_module_entry") : nullptr;
  if (entry != nullptr) return entry;
  // NOLINTNEXTLINE(concurrency-mt-unsafe): glibc keeps this message for each thread.
  const char* why = dlerror();
  return fail(Errc::io,
              fmt::format("a part of Headgate cannot be loaded ({}). Install it again.", why));
}

Status open_all_modules() {
  for (std::size_t index = 0; index < libraries.size(); ++index) {
    HG_TRY(open_module(static_cast<Module>(index)));
  }
  return {};
}

}  // namespace headgate
