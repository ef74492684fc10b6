#include "table/parquet/field.h"

#include <array>
#include <string_view>
#include <utility>

#include "contract/row_layout.h"

namespace headgate {

Physical Field::physical() const {
  switch (type) {
    case ColumnType::boolean:
      return Physical::boolean;
    case ColumnType::date:
      return Physical::int32;
    case ColumnType::integer:
    case ColumnType::instant:
      return Physical::int64;
    case ColumnType::number:
      return Physical::float64;
    case ColumnType::decimal:
      return precision <= 9 ? Physical::int32 : precision <= 18 ? Physical::int64 : Physical::fixed;
    default:
      return Physical::bytes;
  }
}

int Field::fixed_bytes() const {
  Int128 limit = 1;
  for (int digit = 0; digit < precision; ++digit) limit *= 10;
  int bytes = 1;
  while (((limit - 1) >> ((8 * bytes) - 1)) != 0) ++bytes;
  return bytes;
}

std::vector<Field> fields_of(const Table& table, FileKind kind) {
  const Contract& contract = *table.contract;
  std::vector<Field> fields;
  for (const ColumnType type : kind == FileKind::rejects ? reject_types() : row_types(contract)) {
    fields.push_back({.type = type});
  }
  const std::size_t own_count = fields.size() - lineage_column_count;

  if (kind == FileKind::rejects) {
    constexpr std::array names = {"column", "rule", "message", "record"};
    for (std::size_t index = 0; index < own_count; ++index) {
      fields[index].id = field_id_of(static_cast<RejectColumn>(index));
      fields[index].name = names.at(index);
    }
  } else {
    for (std::size_t index = 0; index < own_count; ++index) {
      const Column& column = contract.columns[index];
      fields[index].id = table.field_ids[index];
      fields[index].name = column.name;
      fields[index].precision = column.precision;
      fields[index].scale = column.scale;
    }
    for (const std::size_t index : contract.primary_key) fields[index].required = true;
    if (contract.order_by) fields[*contract.order_by].required = true;
  }

  constexpr std::array names = {"_extra", "_line", "_ordinal", "_load", "_time", "_replay"};
  for (std::size_t index = 0; index < lineage_column_count; ++index) {
    const auto which = static_cast<Lineage>(index);
    Field& field = fields[own_count + index];
    field.id = field_id_of(which);
    field.name = names.at(index);
    field.required = which != Lineage::extra && which != Lineage::replay;
  }
  return fields;
}

Batch batch_of(const std::vector<Field>& fields) {
  Batch batch;
  for (const Field& field : fields) batch.columns.push_back({.type = field.type});
  return batch;
}

}  // namespace headgate
