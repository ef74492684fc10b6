#include "load/erased_keys.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>
#include <utility>

#include "catalog/erasures.h"
#include "load/mapping/mapper.h"
#include "load/partial_contract.h"
#include "table/short_hash.h"

namespace headgate {
namespace {

constexpr std::uint64_t field_mask = 0xffff'ffff;

std::pair<std::uint64_t, std::uint64_t> sort_key(const Digest& digest) {
  return {digest.high, digest.low};
}

template <class T>
void append_part(fmt::memory_buffer& out, T value) {
  if constexpr (std::is_same_v<T, std::string_view>) {
    append_part(out, value.size());
    out.append(value);
  } else {
    if (value == 0) value = 0;  // -0 is the key 0.
    out.append(bytes_of(&value, 1));
  }
}

template <class IsErased>
std::uint64_t remove_if(Batch& batch, IsErased is_erased) {
  std::vector<std::uint32_t> kept;
  for (std::uint32_t row = 0; row < batch.size(); ++row) {
    if (!is_erased(row)) kept.push_back(row);
  }
  const std::uint64_t removed = batch.size() - kept.size();
  if (removed > 0) batch.keep(kept);
  return removed;
}

}  // namespace

KeyColumns::KeyColumns(const Table& table, FieldId field)
    : table_(&table), field_(field), indexes_(table.contract->primary_key) {
  const auto found = std::ranges::find(table.field_ids, field);
  if (indexes_.empty() && found != table.field_ids.end()) {
    indexes_.push_back(static_cast<std::size_t>(found - table.field_ids.begin()));
  }
}

Digest KeyColumns::digest(const Batch& rows, std::size_t row) const {
  fmt::memory_buffer text;
  append_part(text, table_->id);
  for (const std::size_t column : indexes_) {
    if (rows.columns[column].present[row] == 0) return {};
    rows.columns[column].visit([&](const auto& values) { append_part(text, values[row]); });
  }
  Digest digest = hash_block({text.data(), text.size()});
  if (contract().primary_key.empty()) {
    digest.low = (digest.low & ~field_mask) | static_cast<std::uint64_t>(field_);
  }
  return digest;
}

std::vector<std::optional<Digest>> KeyColumns::digests(
    const Layout& layout, std::span<const std::string_view> records) const {
  std::vector<std::optional<Digest>> digests(records.size());
  if (indexes_.empty()) return digests;
  Contract keys_only = partial_contract(contract(), indexes_, layout.format);
  for (const std::size_t column : indexes_) keys_only.columns[column].rules = nullptr;

  Decoded decoded(keys_only);
  if (!reread_any(keys_only, layout, records, decoded, {.columns = indexes_})) return digests;
  const auto& places = column_of(decoded.rows, Lineage::ordinal).integers;
  for (std::size_t row = 0; row < decoded.rows.size(); ++row) {
    digests[static_cast<std::size_t>(places[row])] = digest(decoded.rows, row);
  }
  return digests;
}

ErasedKeys::ErasedKeys(const Table& table, std::vector<Digest> keys) : keys_(std::move(keys)) {
  std::ranges::sort(keys_, {}, sort_key);
  std::set<FieldId> fields;
  for (const Digest& key : keys_) {
    fields.insert(table.contract->primary_key.empty() ? static_cast<FieldId>(key.low & field_mask)
                                                      : 0);
  }
  for (const FieldId field : fields) columns_.emplace_back(table, field);
}

Result<ErasedKeys> ErasedKeys::read(Catalog& catalog, const Table& table) {
  std::vector<Digest> keys;
  for (const Erasure& erasure : HG_TRY(list_erasures(catalog, table.id))) {
    keys.push_back(erasure.key);
  }
  return ErasedKeys(table, std::move(keys));
}

bool ErasedKeys::contains(const Digest& key) const {
  return std::ranges::binary_search(keys_, sort_key(key), {}, sort_key);
}

std::uint64_t ErasedKeys::remove_rows(Decoded& decoded) const {
  std::uint64_t removed = 0;
  for (const KeyColumns& columns : columns_) {
    for (Batch* rows : {&decoded.rows, &decoded.tombstones}) {
      removed +=
          remove_if(*rows, [&](std::size_t row) { return contains(columns.digest(*rows, row)); });
    }
  }
  return removed;
}

std::uint64_t ErasedKeys::remove_rejects(Batch& rejects, const Layout& layout) const {
  std::uint64_t removed = 0;
  for (const KeyColumns& columns : columns_) {
    const auto keys = columns.digests(layout, column_of(rejects, RejectColumn::record).texts);
    removed += remove_if(rejects, [&](std::size_t row) {
      const auto& key = keys[row];
      return key && contains(*key);
    });
  }
  return removed;
}

}  // namespace headgate
