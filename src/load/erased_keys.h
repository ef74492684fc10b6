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

/// The columns whose values name a person: the primary key or, in a table with none, any one
/// column.
class KeyColumns {
 public:
  /// The table must outlive it. `field` counts only if the table has no primary key.
  KeyColumns(const Table& table, FieldId field);

  /// The same columns in another version of the table.
  [[nodiscard]] KeyColumns in(const Table& table) const { return {table, field_}; }
  [[nodiscard]] const Contract& contract() const { return *table_->contract; }
  /// Empty if this version of the table lacks the column.
  [[nodiscard]] const std::vector<std::size_t>& indexes() const { return indexes_; }

  /// What the catalog keeps in place of an erased key. `rows` is laid out as row_types(). Its form
  /// is part of the stored format: a hash, whose last 32 bits are the field if there is no key.
  /// A null gives zero.
  [[nodiscard]] Digest digest(const Batch& rows, std::size_t row) const;
  /// The digest of each record's key, whatever is wrong with its other columns. Nothing for a
  /// record whose key cannot be read.
  [[nodiscard]] std::vector<std::optional<Digest>> digests(
      const Layout& layout, std::span<const std::string_view> records) const;

 private:
  const Table* table_;
  FieldId field_;
  std::vector<std::size_t> indexes_;
};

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
  std::vector<KeyColumns> columns_;
  std::vector<Digest> keys_;
};

}  // namespace headgate
