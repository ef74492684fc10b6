#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "catalog/files.h"
#include "catalog/ids.h"
#include "catalog/tables.h"
#include "value/batch.h"

namespace headgate {

/// Parquet's physical types.
enum class Physical : std::uint8_t { boolean, int32, int64, float64, bytes, fixed };

/// A column of a Parquet file.
struct Field {
  FieldId id = 0;
  std::string name;
  ColumnType type = ColumnType::text;
  int precision = 0;
  int scale = 0;
  /// Only for columns that no later contract can leave null.
  bool required = false;

  /// The one that Iceberg prescribes.
  [[nodiscard]] Physical physical() const;
  /// For Physical::fixed: the fewest bytes that hold the precision.
  [[nodiscard]] int fixed_bytes() const;
};

/// One for each column of the kind's batches.
[[nodiscard]] std::vector<Field> fields_of(const Table& table, FileKind kind);
[[nodiscard]] Batch batch_of(const std::vector<Field>& fields);

}  // namespace headgate
