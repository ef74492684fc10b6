#include "base/module.h"

#include <dlfcn.h>
#include <fmt/format.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <future>
#include <mutex>
#include <thread>
#include <utility>

namespace headgate {
namespace {

constexpr std::array libraries = {"libheadgate_parquet_reader.so", "libheadgate_arrow_writer.so"};

Result<void*> load(Module module) {
  void* library = dlopen(libraries.at(std::to_underlying(module)), RTLD_NOW | RTLD_LOCAL);
  void* entry = library != nullptr ? dlsym(library, "headgate_module_entry") : nullptr;
  if (entry != nullptr) return entry;
  // NOLINTNEXTLINE(concurrency-mt-unsafe): glibc keeps this message for each thread.
  const char* why = dlerror();
  return fail(Errc::io,
              fmt::format("a part of Headgate cannot be loaded ({}). Install it again.", why));
}

}  // namespace

Result<void*> open_module(Module module) {
  static std::mutex mutex;
  static std::array<void*, libraries.size()> entries{};
  const std::scoped_lock lock(mutex);
  void*& entry = entries.at(std::to_underlying(module));
  if (entry != nullptr) return entry;
  // Arrow's allocator takes the thread that loads it for the main one, and crashes once that ends.
  std::promise<Result<void*>> promise;
  auto loaded = promise.get_future();
  std::thread([module, promise = std::move(promise)]() mutable {
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, nullptr);
    Result<void*> found = load(module);
    const bool stays = found.has_value();
    promise.set_value(std::move(found));
    if (!stays) return;
    while (true) pause();
  }).detach();
  entry = HG_TRY(loaded.get());
  return entry;
}

Status open_all_modules() {
  for (std::size_t index = 0; index < libraries.size(); ++index) {
    HG_TRY(open_module(static_cast<Module>(index)));
  }
  return {};
}

}  // namespace headgate
