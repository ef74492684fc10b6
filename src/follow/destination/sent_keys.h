#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <utility>
#include <vector>

#include "value/batch.h"

namespace headgate {

/// The keys of the rows that a change has added. Each takes the place of its key's old row in the
/// warehouse, so an update need not send that too. It remembers only the first few million.
class SentKeys {
 public:
  /// `key` are columns of the batches, and must outlive it. With none, it does nothing.
  explicit SentKeys(std::span<const std::size_t> key) : key_(key) {}

  void add(const Batch& rows);
  /// Takes out the rows whose keys have been sent. No more may be added then.
  void sift(Batch& removed);

 private:
  using Key = std::pair<std::uint64_t, std::uint64_t>;

  [[nodiscard]] Key key_of(const Batch& rows, std::size_t row) const;

  std::span<const std::size_t> key_;
  std::vector<Key> sent_;
  bool is_sorted_ = false;
};

}  // namespace headgate
