#pragma once

#include <cstddef>
#include <string>

#include "table/short_hash.h"
#include "value/batch.h"

namespace headgate {

/// Appends bytes that are the same only for the same value of a column, null included.
inline void append_value_bytes(std::string& out, const ColumnValues& column, std::size_t row) {
  out += static_cast<char>(column.present[row]);
  if (column.present[row] == 0) return;
  column.visit([&]<class T>(const Buffer<T>& values) {
    if constexpr (std::is_same_v<T, std::string_view>) {
      const std::size_t size = values[row].size();
      out.append(bytes_of(&size, 1)).append(values[row]);
    } else {
      // Adding zero makes -0.0 the 0.0 that SQL takes it for.
      const T value = values[row] + 0;
      out.append(bytes_of(&value, 1));
    }
  });
}

}  // namespace headgate
