#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "contract/contract.h"
#include "value/batch.h"

namespace headgate {

/// What every row and reject has after its own columns, in batches and in files alike.
enum class Lineage : std::uint8_t {
  extra,    ///< json: the fields that the contract lacks. Null on a reject.
  line,     ///< integer: the line, from 1, on which the record begins.
  ordinal,  ///< integer: the record's number in its file, from 1. Records can share a line.
  load,     ///< integer: with `ordinal`, the row's identity for good.
  time,     ///< instant: its place in the order.
  replay,   ///< integer: the replay that landed it, or null.
};
inline constexpr std::size_t lineage_column_count = 6;

/// A reject's own columns.
enum class RejectColumn : std::uint8_t {
  column,   ///< text; null if no single column is at fault.
  rule,     ///< text.
  message,  ///< text.
  record,   ///< binary: the original bytes, without the line end.
};

template <class AnyBatch>
auto& column_of(AnyBatch& batch, Lineage which) {
  return batch.columns[batch.columns.size() - lineage_column_count + std::to_underlying(which)];
}

template <class AnyBatch>
auto& column_of(AnyBatch& rejects, RejectColumn which) {
  return rejects.columns[std::to_underlying(which)];
}

/// The contract's columns, then lineage.
[[nodiscard]] std::vector<ColumnType> row_types(const Contract& contract);
/// The RejectColumns, then lineage.
[[nodiscard]] std::vector<ColumnType> reject_types();

}  // namespace headgate
