#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <span>
#include <vector>

#include "base/buffer.h"
#include "table/keys/index_format.h"

namespace headgate {

/// Sorts a file's index entries in eight bytes of memory each, and always inside the cache: it
/// splits each slab of them by their top byte as it fills, and at the end sorts one part at a time.
class EntrySorter {
 public:
  /// For the rows from `first` on, which must follow those added before.
  void add(std::span<const std::uint64_t> hashes, Position first);
  /// Gives all entries in order, some at a time.
  void drain(const std::function<void(std::span<const IndexEntry>)>& sink);

 private:
  static constexpr std::size_t part_count = 256;

  struct Slab {
    Buffer<IndexEntry> entries;
    std::array<std::uint32_t, part_count + 1> starts{};
    /// The memory of so many entries has gone back to the system.
    std::uint32_t released = 0;
  };

  void split_recent();

  Buffer<IndexEntry> recent_;
  std::vector<Slab> slabs_;
};

}  // namespace headgate
