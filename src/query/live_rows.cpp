#include "query/live_rows.h"

#include <fmt/format.h>

#include <array>
#include <cstring>
#include <span>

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

}  // namespace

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
