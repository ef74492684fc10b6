#pragma once

#include <cstddef>
#include <cstdint>

#include "contract/contract.h"
#include "value/batch.h"

namespace headgate {

/// What a stretch of a file came to. Each batch is in file order, with `extra`, `line` and
/// `ordinal` filled in; stamp() fills in the rest of the lineage.
struct Decoded {
  explicit Decoded(const Contract& contract);

  /// Laid out as row_types().
  Batch rows;
  /// Rows whose `deleteFlag` is true, laid out the same. Of the contract's columns, only the key,
  /// `orderBy` and the flag are not null.
  Batch tombstones;
  /// Laid out as reject_types().
  Batch rejects;

  [[nodiscard]] std::size_t record_count() const {
    return rows.size() + tombstones.size() + rejects.size();
  }
  void stamp(std::int64_t load, std::int64_t time);
  void clear();
};

}  // namespace headgate
