#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>

namespace headgate {

/// An XXH3-128 digest.
struct Digest {
  std::uint64_t low = 0;
  std::uint64_t high = 0;

  bool operator==(const Digest&) const = default;
  /// 32 hexadecimal digits, as the catalog stores it.
  [[nodiscard]] std::string hex() const;
};

/// A file's hash is the digest of its blocks' digests, so that threads can share the work and
/// their number does not matter. Every block but the last has this size, and none is empty.
inline constexpr std::size_t hash_block_bytes = 1 << 20;

[[nodiscard]] Digest hash_block(std::string_view bytes);
[[nodiscard]] Digest hash_of_blocks(std::span<const Digest> blocks);

}  // namespace headgate
