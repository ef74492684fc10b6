#include "contract/row_layout.h"

namespace headgate {
namespace {

std::vector<ColumnType> with_lineage(std::vector<ColumnType> types) {
  using enum ColumnType;
  types.insert(types.end(), {json, integer, integer, integer, instant, integer});
  return types;
}

}  // namespace

std::vector<ColumnType> row_types(const Contract& contract) {
  std::vector<ColumnType> types;
  types.reserve(contract.columns.size() + lineage_column_count);
  for (const Column& column : contract.columns) types.push_back(column.type);
  return with_lineage(std::move(types));
}

std::vector<ColumnType> reject_types() {
  using enum ColumnType;
  return with_lineage({text, text, text, binary});
}

}  // namespace headgate
