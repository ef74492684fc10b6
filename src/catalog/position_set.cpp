#include "catalog/position_set.h"

#include <roaring/roaring.h>

#include <algorithm>

namespace headgate {

struct PositionSet::Bitmap {
  explicit Bitmap(roaring_bitmap_t* owned) : bits(owned) {
    HG_ASSERT(bits != nullptr && "memory is available");
  }
  Bitmap(Bitmap&&) = delete;
  ~Bitmap() { roaring_bitmap_free(bits); }

  roaring_bitmap_t* bits;
};

PositionSet::PositionSet() : bitmap_(std::make_unique<Bitmap>(roaring_bitmap_create())) {}

PositionSet::PositionSet(std::span<const Position> positions) : PositionSet() {
  add(positions);
}

PositionSet::PositionSet(const PositionSet& other)
    : bitmap_(std::make_unique<Bitmap>(roaring_bitmap_copy(other.bitmap_->bits))) {}

PositionSet::PositionSet(PositionSet&& other) noexcept = default;

PositionSet& PositionSet::operator=(const PositionSet& other) {
  if (this != &other) *this = PositionSet(other);
  return *this;
}

PositionSet& PositionSet::operator=(PositionSet&& other) noexcept = default;

PositionSet::~PositionSet() = default;

void PositionSet::add(Position position) {
  roaring_bitmap_add(bitmap_->bits, position);
}

void PositionSet::add(std::span<const Position> positions) {
  roaring_bitmap_add_many(bitmap_->bits, positions.size(), positions.data());
}

void PositionSet::add_range(std::uint64_t begin, std::uint64_t end) {
  roaring_bitmap_add_range(bitmap_->bits, begin, end);
}

PositionSet& PositionSet::operator|=(const PositionSet& other) {
  roaring_bitmap_or_inplace(bitmap_->bits, other.bitmap_->bits);
  return *this;
}

PositionSet& PositionSet::operator-=(const PositionSet& other) {
  roaring_bitmap_andnot_inplace(bitmap_->bits, other.bitmap_->bits);
  return *this;
}

PositionSet& PositionSet::operator&=(const PositionSet& other) {
  roaring_bitmap_and_inplace(bitmap_->bits, other.bitmap_->bits);
  return *this;
}

bool PositionSet::contains(Position position) const {
  return roaring_bitmap_contains(bitmap_->bits, position);
}

bool PositionSet::intersects(const PositionSet& other) const {
  return roaring_bitmap_intersect(bitmap_->bits, other.bitmap_->bits);
}

bool PositionSet::empty() const {
  return roaring_bitmap_is_empty(bitmap_->bits);
}

std::uint64_t PositionSet::size() const {
  return roaring_bitmap_get_cardinality(bitmap_->bits);
}

std::uint64_t PositionSet::count_in_range(std::uint64_t begin, std::uint64_t end) const {
  return roaring_bitmap_range_cardinality(bitmap_->bits, begin, end);
}

std::vector<Position> PositionSet::to_vector() const {
  std::vector<Position> positions(size());
  roaring_bitmap_to_uint32_array(bitmap_->bits, positions.data());
  return positions;
}

PositionSet PositionSet::after_dropping(const PositionSet& dropped) const {
  const std::vector<Position> gaps = dropped.to_vector();
  std::vector<Position> moved;
  auto gap = gaps.begin();
  for (const Position position : to_vector()) {
    gap = std::lower_bound(gap, gaps.end(), position);
    if (gap != gaps.end() && *gap == position) continue;
    moved.push_back(position - static_cast<Position>(gap - gaps.begin()));
  }
  return PositionSet(moved);
}

bool PositionSet::operator==(const PositionSet& other) const {
  return roaring_bitmap_equals(bitmap_->bits, other.bitmap_->bits);
}

std::string PositionSet::serialize() const {
  const Bitmap packed(roaring_bitmap_copy(bitmap_->bits));
  roaring_bitmap_run_optimize(packed.bits);
  std::string bytes(roaring_bitmap_portable_size_in_bytes(packed.bits), '\0');
  roaring_bitmap_portable_serialize(packed.bits, bytes.data());
  return bytes;
}

Result<PositionSet> PositionSet::deserialize(std::string_view bytes) {
  roaring_bitmap_t* bits = roaring_bitmap_portable_deserialize_safe(bytes.data(), bytes.size());
  if (bits != nullptr) {
    PositionSet positions;
    positions.bitmap_ = std::make_unique<Bitmap>(bits);
    if (roaring_bitmap_internal_validate(bits, nullptr)) return positions;
  }
  return fail(Errc::corrupt, "a bitmap of deleted rows is damaged.");
}

}  // namespace headgate
