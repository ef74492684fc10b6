#pragma once

#include "value/batch.h"
#include "value/json.h"

namespace headgate {

/// The one kind of JSON value that a column takes, unless it is a JSON column.
[[nodiscard]] inline JsonKind json_kind_of(ColumnType type) {
  switch (type) {
    case ColumnType::integer:
    case ColumnType::number:
    case ColumnType::decimal:
      return JsonKind::number;
    case ColumnType::boolean:
      return JsonKind::boolean;
    default:
      return JsonKind::string;
  }
}

}  // namespace headgate
