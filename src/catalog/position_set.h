#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"

namespace headgate {

/// A row's place in its file, from 0.
using Position = std::uint32_t;

/// A compressed set of positions. Threads may share one that none of them changes. One that has
/// been moved from may only be assigned to or destroyed.
class PositionSet {
 public:
  PositionSet();
  explicit PositionSet(std::span<const Position> positions);
  PositionSet(const PositionSet& other);
  PositionSet(PositionSet&& other) noexcept;
  PositionSet& operator=(const PositionSet& other);
  PositionSet& operator=(PositionSet&& other) noexcept;
  ~PositionSet();

  void add(Position position);
  /// In any order; ascending is quickest.
  void add(std::span<const Position> positions);
  /// From `begin` up to, but not including, `end`.
  void add_range(std::uint64_t begin, std::uint64_t end);
  PositionSet& operator|=(const PositionSet& other);
  PositionSet& operator-=(const PositionSet& other);
  PositionSet& operator&=(const PositionSet& other);

  [[nodiscard]] bool contains(Position position) const;
  [[nodiscard]] bool intersects(const PositionSet& other) const;
  [[nodiscard]] bool empty() const;
  [[nodiscard]] std::uint64_t size() const;
  [[nodiscard]] std::uint64_t count_in_range(std::uint64_t begin, std::uint64_t end) const;
  /// Ascending.
  [[nodiscard]] std::vector<Position> to_vector() const;
  /// Where these positions stand once the rows at `dropped` have left the file.
  [[nodiscard]] PositionSet after_dropping(const PositionSet& dropped) const;
  bool operator==(const PositionSet& other) const;

  /// Roaring's portable format.
  [[nodiscard]] std::string serialize() const;
  /// Fails with Errc::corrupt.
  [[nodiscard]] static Result<PositionSet> deserialize(std::string_view bytes);

 private:
  struct Bitmap;
  std::unique_ptr<Bitmap> bitmap_;
};

}  // namespace headgate
