#pragma once

#include <cstdint>
#include <functional>

#include "base/result.h"
#include "query/result_writer.h"

struct ArrowArray;
struct ArrowSchema;

namespace headgate {

/// Owns one of the structs of Arrow's C interface, which carry their own `release`.
template <class T>
struct ArrowOwned : T {
  ArrowOwned() : T{} {}
  ArrowOwned(const ArrowOwned&) = delete;
  ArrowOwned& operator=(const ArrowOwned&) = delete;
  ~ArrowOwned() { clear(); }

  void clear() {
    if (this->release != nullptr) this->release(this);
  }
};

/// Writes out one row's value of an Arrow array, reusing the cell's memory. Thread-safe.
using CellReader = std::function<void(const ArrowArray& array, std::int64_t row, Cell& cell)>;

/// The reader for a type as DuckDB exports it with `arrow_lossless_conversion`. Lists, structs and
/// maps become JSON. Fails with Errc::usage for a type that it does not know.
[[nodiscard]] Result<CellReader> cell_reader(const ArrowSchema& type);

}  // namespace headgate
