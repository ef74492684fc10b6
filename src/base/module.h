#pragma once

#include <cstdint>

#include "base/result.h"

namespace headgate {

/// The sources that use Arrow, each of which is `NAME.module.cpp` and a shared library of its own.
/// Linking Arrow takes twice as long as a small load does, and most commands never need it.
enum class Module : std::uint8_t { parquet_reader, arrow_writer };

/// Opens it on first use. Thread-safe.
[[nodiscard]] Result<void*> open_module(Module module);

/// For a server, lest it meet the modules of a newer program after an upgrade.
[[nodiscard]] Status open_all_modules();

/// The function that the module names in HG_MODULE_ENTRY.
template <class Function>
[[nodiscard]] Result<Function*> module_entry(Module module) {
  return *static_cast<Function**>(HG_TRY(open_module(module)));
}

}  // namespace headgate

#define HG_MODULE_ENTRY(function)            \
  extern "C" {                               \
  auto* headgate_module_entry = &(function); \
  }
