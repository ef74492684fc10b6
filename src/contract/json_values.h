#pragma once

#include <cstddef>
#include <string>

#include "contract/contract.h"
#include "value/batch.h"

namespace headgate {

/// Appends a column's value, which is not null, as rules see it: as JSON, with a double in the
/// fewest digits that read back the same and an instant in UTC.
void append_as_json(std::string& out, const Column& column, const ColumnValues& values,
                    std::size_t row);

}  // namespace headgate
