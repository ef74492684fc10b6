#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "base/hash.h"
#include "base/result.h"
#include "catalog/catalog.h"
#include "catalog/ids.h"

namespace headgate {

/// The record that a key was erased. It holds the key's digest, never the key.
struct Erasure {
  TableId table = 0;
  CommitId commit = 0;
  Digest key;
  std::uint64_t rows = 0;
  std::uint64_t rejects = 0;
  /// What could not be reached.
  std::string message;
};

[[nodiscard]] Status add_erasure(Transaction& transaction, const Erasure& erasure);
/// Oldest first.
[[nodiscard]] Result<std::vector<Erasure>> list_erasures(Catalog& catalog, TableId table);

}  // namespace headgate
