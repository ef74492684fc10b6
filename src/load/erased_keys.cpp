#include "load/erased_keys.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "catalog/erasures.h"
#include "decode/reread.h"
#include "load/partial_contract.h"

namespace headgate {
namespace {

std::pair<std::uint64_t, std::uint64_t> sort_key(const Digest& digest) {
  return {digest.high, digest.low};
}

void append_part(fmt::memory_buffer& out, std::string_view text) {
  fmt::format_to(fmt::appender(out), ",{}:{}", text.size(), text);
}

void append_part(fmt::memory_buffer& out, double number) {
  fmt::format_to(fmt::appender(out), ",{}", number == 0 ? 0.0 : number);  // -0 is the key 0.
}

void append_part(fmt::memory_buffer& out, auto whole_number) {
  fmt::format_to(fmt::appender(out), ",{}", whole_number);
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

Digest key_digest(const Table& table, const Batch& rows, std::size_t row) {
  fmt::memory_buffer text;
  append_part(text, table.id);
  for (const std::size_t column : table.contract->primary_key) {
    rows.columns[column].visit([&](const auto& values) { append_part(text, values[row]); });
  }
  return hash_block({text.data(), text.size()});
}

std::vector<std::optional<Digest>> key_digests(const Table& table, const Layout& layout,
                                               std::span<const std::string_view> records) {
  const auto& key = table.contract->primary_key;
  Contract keys_only = partial_contract(*table.contract, key, layout.format);
  for (const std::size_t column : key) keys_only.columns[column].rules = nullptr;

  std::vector<std::optional<Digest>> digests(records.size());
  Decoded decoded(keys_only);
  if (!reread(keys_only, layout, records, decoded)) return digests;
  const auto& indexes = column_of(decoded.rows, Lineage::ordinal).integers;
  for (std::size_t row = 0; row < decoded.rows.size(); ++row) {
    digests[static_cast<std::size_t>(indexes[row])] = key_digest(table, decoded.rows, row);
  }
  return digests;
}

ErasedKeys::ErasedKeys(const Table& table, std::vector<Digest> keys)
    : table_(&table), keys_(std::move(keys)) {
  std::ranges::sort(keys_, {}, sort_key);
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
  if (empty()) return 0;
  std::uint64_t removed = 0;
  for (Batch* rows : {&decoded.rows, &decoded.tombstones}) {
    removed += remove_if(
        *rows, [&](std::size_t row) { return contains(key_digest(*table_, *rows, row)); });
  }
  return removed;
}

std::uint64_t ErasedKeys::remove_rejects(Batch& rejects, const Layout& layout) const {
  const auto keys = key_digests(*table_, layout, column_of(rejects, RejectColumn::record).texts);
  return remove_if(rejects, [&](std::size_t row) {
    const auto& key = keys[row];
    return key && contains(*key);
  });
}

}  // namespace headgate
