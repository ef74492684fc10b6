#include "query/live_rows.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <span>
#include <string_view>

#include "query/scalar_function.h"
#include "table/vectorized.h"

namespace headgate {
namespace {

constexpr const char* function_name = "headgate_is_live";

/// Whether they are adjacent rows of one file, as they are unless a filter has come first.
HG_VECTORIZED bool is_stretch(const std::uint64_t* files, const std::uint64_t* rows,
                              std::size_t count) {
  std::uint64_t differs = 0;
  for (std::size_t at = 0; at < count; ++at) {
    differs |= (files[at] ^ files[0]) | (rows[at] ^ (rows[0] + at));
  }
  return differs == 0;
}

/// For each byte of bits, eight booleans that say which are clear.
constexpr auto clear_bits = [] {
  std::array<std::array<bool, 8>, 256> table{};
  for (std::size_t bit = 0; bit < 8 * table.size(); ++bit) {
    table.at(bit / 8).at(bit % 8) = (((bit / 8) >> (bit % 8)) & 1) == 0;
  }
  return table;
}();

/// Takes any numbers, since a query may call the function by itself.
void test_rows(std::span<const DeletedBits> deleted, const std::uint64_t* files,
               const std::uint64_t* rows, std::span<bool> is_live) {
  const auto is_known = [&](std::size_t at) {
    return files[at] < deleted.size() && rows[at] / 64 < deleted[files[at]].size();
  };
  const auto bits_from = [&](std::size_t at) {
    return deleted[files[at]][rows[at] / 64] >> (rows[at] % 64);
  };
  const std::size_t count = is_live.size();
  const bool goes_by_bytes = is_known(0) && is_known(count - 1) && is_stretch(files, rows, count);
  for (std::size_t at = 0; at < count;) {
    if (goes_by_bytes && rows[at] % 64 == 0 && at + 64 <= count) {
      std::uint64_t bits = bits_from(at);
      for (const std::size_t end = at + 64; at < end; at += 8, bits >>= 8) {
        std::memcpy(&is_live[at], &clear_bits.at(bits & 0xff), 8);
      }
    } else {
      is_live[at] = is_known(at) && (bits_from(at) & 1) == 0;
      ++at;
    }
  }
}

/// The start of a duckdb::BoundFunctionExpression.
struct BoundCall {
  std::array<std::byte, 88> expression;
  const void* const* function_vtable;
  std::string function_name;
};

/// Those that refuse some values, though DuckDB says that they never fail.
bool fails_unmarked(const BoundCall& call) {
  constexpr auto starts = std::to_array<std::string_view>(
      {"json_", "->>", "from_json", "to_timestamp", "make_timestamp_", "epoch_ms", "hamming",
       "mismatches", "jaccard", "parse_formatted_bytes"});
  // An object points past the first two words of its class's table.
  static const auto* const vtable =
      static_cast<const void* const*>(duck::find_symbol("_ZTVN6duckdb14ScalarFunctionE")) + 2;
  if (call.function_vtable != vtable) return false;
  const std::string_view name = call.function_name;
  return name != "json_valid" &&
         std::ranges::any_of(starts, [&](auto start) { return name.starts_with(start); });
}

}  // namespace

// DuckDB applies a function that cannot fail as early as it likes: before the test for live rows,
// or to a whole dictionary, with the values of deleted rows. So the program exports its own
// BoundFunctionExpression::CanThrow, which the library finds first.
#define HG_CAN_THROW "_ZNK6duckdb23BoundFunctionExpression8CanThrowEv"

bool call_can_throw(const void* call) asm(HG_CAN_THROW);

bool call_can_throw(const void* call) {
  static auto* const can_throw = duck::original<decltype(call_can_throw)>(HG_CAN_THROW);
  return fails_unmarked(*static_cast<const BoundCall*>(call)) || can_throw(call);
}

void LiveRows::test(duck::Info* info, duck::Chunk* arguments, duck::Vector* result) {
  const std::size_t count = duck::data_chunk_get_size(arguments);
  if (count == 0) return;
  const auto argument = [&](duck::Index index) {
    return static_cast<const std::uint64_t*>(
        duck::vector_get_data(duck::data_chunk_get_vector(arguments, index)));
  };
  auto& self = *static_cast<LiveRows*>(duck::scalar_function_get_extra_info(info));
  if (const Files deleted = self.find(*argument(0))) {
    test_rows(*deleted, argument(1), argument(2),
              {static_cast<bool*>(duck::vector_get_data(result)), count});
  } else {
    duck::scalar_function_set_error(info, "there is no such scan");
  }
}

LiveRows::Files LiveRows::find(std::uint64_t scan) {
  const std::scoped_lock lock(mutex_);
  return scan < scans_.size() ? scans_[scan] : nullptr;
}

Status LiveRows::serve(duck::Connection* connection) {
  using enum duck::TypeId;
  const duck::OwnedType flag(duck::create_logical_type(utinyint));
  return add_function(connection, {.name = function_name,
                                   .parameters = {bigint, ubigint, bigint},
                                   .result = flag.get(),
                                   .call = test,
                                   .extra = this});
}

std::string LiveRows::condition(const std::string& label, std::vector<DeletedBits> files) {
  const std::scoped_lock lock(mutex_);
  const std::size_t scan = scan_of_label_.try_emplace(label, scans_.size()).first->second;
  scans_.resize(scan_of_label_.size());
  scans_[scan] = std::make_shared<const std::vector<DeletedBits>>(std::move(files));
  // DuckDB selects by a comparison without branching, but not by a boolean.
  return fmt::format("system.main.{}({}, f.file_index, f.file_row_number) = 1", function_name,
                     scan);
}

}  // namespace headgate
