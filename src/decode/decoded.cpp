#include "decode/decoded.h"

#include "contract/row_layout.h"

namespace headgate {

Decoded::Decoded(const Contract& contract)
    : rows(row_types(contract)), tombstones(row_types(contract)), rejects(reject_types()) {}

void Decoded::stamp(std::int64_t load, std::int64_t time) {
  for (Batch* batch : {&rows, &tombstones, &rejects}) {
    column_of(*batch, Lineage::load).assign_integer(batch->size(), load);
    column_of(*batch, Lineage::time).assign_integer(batch->size(), time);
    column_of(*batch, Lineage::replay).assign_nulls(batch->size());
  }
}

void Decoded::clear() {
  for (Batch* batch : {&rows, &tombstones, &rejects}) batch->clear();
}

}  // namespace headgate
