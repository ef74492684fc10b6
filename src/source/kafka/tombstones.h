#pragma once

#include <cstddef>
#include <cstdint>
#include <mutex>
#include <span>
#include <string>
#include <unordered_map>
#include <vector>

#include "base/result.h"
#include "catalog/files.h"
#include "catalog/home.h"
#include "catalog/tables.h"
#include "contract/contract.h"
#include "decode/decoded.h"
#include "decode/separate_records.h"

namespace headgate {

/// Makes deletes of messages that have a key and no value. Under `orderBy`, each takes the greatest
/// value that its key had before it, so it wins by coming later.
class KeyDeletes {
 public:
  /// The contract has a primary key, and must outlive this.
  explicit KeyDeletes(const Contract& contract) : contract_(contract), decoded_(contract) {}

  /// Each text is a JSON object of the key's columns. One that does not fit them becomes a reject.
  [[nodiscard]] Status read(std::span<const SeparateRecord> keys);
  /// Takes in the table's live rows. The caller must hold a pin.
  [[nodiscard]] Status follow_stored(const Home& home, TableId table);
  /// Takes in the rows of the same arrival. Thread-safe.
  void follow(const Batch& rows);
  [[nodiscard]] Decoded& finish();

 private:
  struct Key {
    std::uint64_t hash = 0;
    /// Its rows in `decoded_.tombstones`, ascending.
    std::vector<std::size_t> deletes;
  };

  void add_tombstones(const Batch& keys);
  [[nodiscard]] Status follow_file(const Home& home, const Table& table, const FileRecord& file,
                                   CommitId as_of);
  void raise(std::size_t tombstone, const ColumnValues& orders, std::size_t row);

  const Contract& contract_;
  Decoded decoded_;
  /// By the key's hash and then the bytes that an index has for it. Empty without `orderBy`.
  std::unordered_map<std::string, Key> keys_;
  std::size_t order_by_ = 0;
  std::mutex mutex_;
};

}  // namespace headgate
