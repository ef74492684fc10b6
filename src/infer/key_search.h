#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <mutex>
#include <vector>

#include "base/buffer.h"
#include "contract/contract.h"
#include "infer/composite_search.h"
#include "value/batch.h"

namespace headgate {

/// Looks for columns whose values no two rows share.
///
/// It keeps a 64-bit hash of each value. Different hashes prove different values, so a collision
/// can only make it overlook a key.
class KeySearch {
 public:
  /// For all candidates together; a gigabyte.
  static constexpr std::size_t hashes_max = std::size_t{1} << 27;

  /// `rows` is how many there will be.
  KeySearch(const Contract& contract, std::uint64_t rows);

  /// Takes rows laid out as row_types(). Thread-safe.
  void add(const Batch& rows);

  /// The likeliest key, as indexes of columns; none if no candidate is unique.
  [[nodiscard]] std::vector<std::size_t> finish();

 private:
  struct Candidate {
    std::vector<std::size_t> columns;
    std::mutex mutex;
    Buffer<std::uint64_t> hashes;
    /// How many of them are sorted and known to differ.
    std::size_t checked = 0;
    bool is_unique = true;

    void check();
    void rule_out();
  };

  void keep_parts(const Batch& rows);

  std::deque<Candidate> candidates_;
  /// The columns from which a key may be put together if no candidate is unique.
  std::vector<HashedColumn> parts_;
  std::mutex parts_mutex_;
};

}  // namespace headgate
