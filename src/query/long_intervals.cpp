#include "query/long_intervals.h"

#include <cstdint>
#include <limits>
#include <span>
#include <utility>

#include "value/times.h"

namespace headgate {
namespace {

struct Interval {
  std::int32_t months, days;
  std::int64_t micros;
};

Status carry(std::span<Interval> intervals, const std::uint64_t* validity) {
  constexpr std::int64_t micros_max = std::numeric_limits<std::int64_t>::max() / 1000;
  for (std::size_t row = 0; row < intervals.size(); ++row) {
    if (validity != nullptr && ((validity[row / 64] >> (row % 64)) & 1) == 0) continue;
    Interval& interval = intervals[row];
    if (interval.micros >= -micros_max && interval.micros <= micros_max) continue;
    const std::int64_t days = interval.days + (interval.micros / micros_per_day);
    if (!std::in_range<std::int32_t>(days)) {
      return fail(Errc::bad_input, "an interval is too long to print. Cast it to VARCHAR.");
    }
    interval.days = static_cast<std::int32_t>(days);
    interval.micros %= micros_per_day;
  }
  return {};
}

Status carry(duck::Vector* vector, std::size_t count) {
  using enum duck::TypeId;
  const duck::OwnedType type(duck::vector_get_column_type(vector));
  switch (duck::get_type_id(type.get())) {
    case interval:
      return carry({static_cast<Interval*>(duck::vector_get_data(vector)), count},
                   duck::vector_get_validity(vector));
    case list:
    case map:
      return carry(duck::list_vector_get_child(vector), duck::list_vector_get_size(vector));
    case array:
      return carry(duck::array_vector_get_child(vector),
                   count * duck::array_type_array_size(type.get()));
    case structure:
    case one_of:
      for (duck::Index i = 0; i < duck::struct_type_child_count(type.get()); ++i) {
        HG_TRY(carry(duck::struct_vector_get_child(vector, i), count));
      }
      return {};
    default:
      return {};
  }
}

}  // namespace

Status carry_long_intervals(duck::Chunk* chunk) {
  for (duck::Index i = 0; i < duck::data_chunk_get_column_count(chunk); ++i) {
    HG_TRY(carry(duck::data_chunk_get_vector(chunk, i), duck::data_chunk_get_size(chunk)));
  }
  return {};
}

}  // namespace headgate
