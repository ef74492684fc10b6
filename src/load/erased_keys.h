#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "base/hash.h"
#include "base/result.h"
#include "catalog/tables.h"
#include "decode/decoded.h"
#include "decode/layout.h"

namespace headgate {

/// What the catalog keeps in place of an erased key. `rows` is laid out as row_types(). The form
/// of what is hashed is part of the stored format.
[[nodiscard]] Digest key_digest(const Table& table, const Batch& rows, std::size_t row);

/// The digest of each record's key, whatever is wrong with its other columns. Nothing for a record
/// whose key cannot be read.
[[nodiscard]] std::vector<std::optional<Digest>> key_digests(
    const Table& table, const Layout& layout, std::span<const std::string_view> records);

/// Keys that a table takes no more. Threads may share it. The table must outlive it.
class ErasedKeys {
 public:
  ErasedKeys(const Table& table, std::vector<Digest> keys);
  [[nodiscard]] static Result<ErasedKeys> read(Catalog& catalog, const Table& table);

  [[nodiscard]] bool empty() const { return keys_.empty(); }
  [[nodiscard]] bool contains(const Digest& key) const;

  /// These take out what belongs to the keys, and return how many that was.
  std::uint64_t remove_rows(Decoded& decoded) const;
  std::uint64_t remove_rejects(Batch& rejects, const Layout& layout) const;

 private:
  const Table* table_;
  std::vector<Digest> keys_;
};

}  // namespace headgate
