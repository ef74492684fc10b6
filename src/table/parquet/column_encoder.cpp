#include "table/parquet/column_encoder.h"

#include <algorithm>
#include <bit>
#include <limits>
#include <utility>

#include "table/parquet/packing.h"
#include "table/short_hash.h"
#include "table/vectorized.h"

namespace headgate {
namespace {

constexpr std::size_t chunks_between_dictionary_trials = 4;
/// Integers that pack into this many bits each are not worth hashing.
constexpr std::size_t packed_bits_enough = 4;
/// A dictionary of a whole range is worth its bytes only if the first page has so many for each.
constexpr int values_per_range_entry = 8;
/// DuckDB reads this many rows at once, and works on their indexes only if one page has them all.
constexpr std::size_t vector_rows = 2048;
/// Each page costs a reader a system call or two, and indexes are small.
constexpr std::size_t index_page_rows = 16 * vector_rows;

template <class T>
void drop_first(Buffer<T>& items, std::size_t count) {
  std::copy(items.data() + count, items.data() + items.size(), items.data());
  items.resize(items.size() - count);
}

HG_VECTORIZED std::size_t count_present(const std::uint8_t* present, std::size_t count) {
  std::uint32_t sum = 0;
  for (std::size_t index = 0; index < count; ++index) sum += present[index];
  return sum;
}

HG_VECTORIZED std::size_t total_size(const std::string_view* texts, std::size_t count) {
  std::size_t sum = 0;
  for (std::size_t index = 0; index < count; ++index) sum += texts[index].size();
  return sum;
}

template <class T>
std::span<const T> without_nulls(const T* values, std::span<const std::uint8_t> present,
                                 std::size_t present_count, Buffer<T>& scratch) {
  if (present_count == 0 || present_count == present.size()) return {values, present_count};
  scratch.resize(present.size());
  T* to = scratch.data();
  constexpr std::size_t rows_per_rare_value = 16;
  if (present_count * rows_per_rare_value < present.size()) {
    const std::string_view flags = bytes_of(present.data(), present.size());
    for (std::size_t row = 0; to < &scratch[present_count]; ++row) {
      row = flags.find('\1', row);
      *to++ = values[row];
    }
    return {scratch.data(), present_count};
  }
  for (const std::uint8_t is_present : present) {
    *to = *values++;
    to += is_present;
  }
  return {scratch.data(), present_count};
}

/// Doubles are stored, hashed and compared by their bits, so that -0 stays apart from 0.
std::span<const std::int64_t> bits_without_nulls(const double* values,
                                                 std::span<const std::uint8_t> present,
                                                 std::size_t present_count,
                                                 Buffer<std::int64_t>& scratch) {
  scratch.resize(present.size());
  std::memcpy(scratch.data(), values, present.size() * sizeof(double));
  return without_nulls(scratch.data(), present, present_count, scratch);
}

}  // namespace

bool is_compressed(const Field& field) {
  const Physical physical = field.physical();
  return physical == Physical::bytes || physical == Physical::fixed ||
         physical == Physical::float64;
}

ColumnEncoder::ColumnEncoder(Field field, std::size_t dictionary_bytes_max, EncoderMemory& memory)
    : field_(std::move(field)),
      memory_(&memory),
      // Held rows take a small share of the memory that the dictionary may.
      held_rows_max_(std::min(index_page_rows, dictionary_bytes_max / 16)),
      numbers_(dictionary_bytes_max),
      texts_(dictionary_bytes_max) {}

void ColumnEncoder::add_page(const ColumnValues& column, std::size_t first, std::size_t count) {
  const std::span present(&column.present[first], count);
  const std::size_t kept = count_present(present.data(), count);
  chunk_.nulls += count - kept;
  memory_->page.clear();
  if (field_.required) {
    HG_ASSERT(kept == count);
  } else {
    append_levels(present, kept, memory_->page);
  }

  PlainPage page{.values_offset = memory_->page.size()};
  const auto integers = [&] {
    return without_nulls(&column.integers[first], present, kept, memory_->integers);
  };
  const PageEncoding encoding = [&] {
    switch (field_.type) {
      case ColumnType::boolean:
        return encode_booleans(integers());
      case ColumnType::integer:
      case ColumnType::date:
      case ColumnType::instant:
        return encode_integers(integers());
      case ColumnType::number:
        return encode_doubles(
            bits_without_nulls(&column.numbers[first], present, kept, memory_->integers));
      case ColumnType::decimal:
        return encode_decimals(
            without_nulls(&column.decimals[first], present, kept, memory_->decimals));
      default:
        page.texts = without_nulls(&column.texts[first], present, kept, memory_->texts);
        return encode_texts(page.texts);
    }
  }();
  chunk_rows_ += count;
  if (encoding == PageEncoding::dictionary) {
    held_present_.append(present);
    held_indexes_.append({memory_->dictionary.indexes.data(), kept});
    if (held_present_.size() >= held_rows_max_) store_held(chunk_rows_ % vector_rows);
    return;
  }
  store_held(0);
  page.bytes = memory_->page.view();
  if (page.texts.empty() && kept > 0 && is_compressed(field_)) {
    page.value_bytes = (page.bytes.size() - page.values_offset) / kept;
  }
  chunk_.pages.push_back(store(page, count, encoding));
}

std::size_t ColumnEncoder::held_bytes() const {
  return held_indexes_.size() * std::bit_width(numbers_.size() + texts_.size()) / 8;
}

void ColumnEncoder::store_held(std::size_t rows_left) {
  if (held_present_.size() <= rows_left) return;
  const std::size_t count = held_present_.size() - rows_left;
  const std::size_t kept = count_present(held_present_.data(), count);
  Buffer<char>& page = memory_->indexes_page;
  page.clear();
  if (!field_.required) append_levels({held_present_.data(), count}, kept, page);
  append_indexes({held_indexes_.data(), kept}, numbers_.size() + texts_.size(), page);
  chunk_.pages.push_back(store({.bytes = page.view()}, count, PageEncoding::dictionary));
  drop_first(held_present_, count);
  drop_first(held_indexes_, kept);
}

PageEncoding ColumnEncoder::encode_booleans(std::span<const std::int64_t> values) {
  chunk_.extremes.add_integers(values);
  memory_->flags.resize(values.size());
  std::ranges::copy(values, memory_->flags.data());
  append_bits(memory_->flags, memory_->page);
  return PageEncoding::plain;
}

PageEncoding ColumnEncoder::encode_integers(std::span<const std::int64_t> values) {
  chunk_.extremes.add_integers(values);
  if (numbers_.size() > 0 && try_dictionary(numbers_, values)) return PageEncoding::dictionary;
  if (values.empty()) return PageEncoding::plain;

  Buffer<char>& page = memory_->page;
  const std::size_t start = page.size();
  append_deltas(values, page);
  const std::size_t packed_bytes = page.size() - start;
  if (chunk_rows_ > 0) return PageEncoding::delta;

  // Small unordered numbers take a bit less as indexes, and DuckDB groups those far faster.
  const Int128 range = chunk_.extremes.most() - chunk_.extremes.least() + 1;
  if (range * values_per_range_entry <= static_cast<Int128>(values.size()) &&
      std::bit_width(static_cast<std::size_t>(range)) * values.size() <= packed_bytes * 8 &&
      chunks_without_dictionary_ == 0 &&
      numbers_.begin_with_range(static_cast<std::int64_t>(chunk_.extremes.least()),
                                static_cast<std::size_t>(range)) &&
      try_dictionary(numbers_, values)) {
    return PageEncoding::dictionary;
  }
  if (packed_bytes * 8 <= values.size() * packed_bits_enough) return PageEncoding::delta;

  if (try_dictionary(numbers_, values)) {
    // Later pages will add values, and so widen the indexes; hence the margin.
    append_indexes(memory_->dictionary.indexes, numbers_.size(), page);
    const std::size_t index_bytes = page.size() - start - packed_bytes;
    if (index_bytes * 3 < packed_bytes * 2) return PageEncoding::dictionary;
    page.resize(start + packed_bytes);
    numbers_.clear();
    give_up_dictionary();
  }
  return PageEncoding::delta;
}

PageEncoding ColumnEncoder::encode_doubles(std::span<const std::int64_t> values) {
  chunk_.extremes.add_doubles(values);
  if (try_dictionary(numbers_, values)) return PageEncoding::dictionary;
  memory_->page.append(bytes_of(values.data(), values.size()));
  return PageEncoding::plain;
}

PageEncoding ColumnEncoder::encode_decimals(std::span<const Int128> values) {
  if (field_.physical() != Physical::fixed) {
    memory_->integers.resize(values.size());
    std::ranges::copy(values, memory_->integers.data());
    return encode_integers(memory_->integers);
  }
  chunk_.extremes.add_decimals(values);
  const int bytes = field_.fixed_bytes();
  char* to = memory_->page.extend(values.size() * bytes);
  for (const Int128 value : values) to = write_fixed(value, bytes, to);
  return PageEncoding::plain;
}

PageEncoding ColumnEncoder::encode_texts(std::span<const std::string_view> values) {
  if (try_dictionary(texts_, values)) return PageEncoding::dictionary;
  if (field_.type == ColumnType::text) chunk_.extremes.add_texts(values);
  char* to = memory_->page.extend(total_size(values.data(), values.size()) +
                                  (values.size() * sizeof(std::uint32_t)));
  for (const std::string_view text : values) {
    to = copy_padded(text, write_unaligned<std::uint32_t>(text.size(), to));
  }
  return PageEncoding::plain;
}

template <class Value>
bool ColumnEncoder::try_dictionary(Dictionary<Value>& dictionary, std::span<const Value> values) {
  // Nulls before the first value go in plain pages, so that no chunk has an empty dictionary.
  if (chunks_without_dictionary_ > 0 || (values.empty() && dictionary.size() == 0)) return false;
  if (dictionary.encode(values, memory_->dictionary)) return true;
  give_up_dictionary();
  return false;
}

void ColumnEncoder::give_up_dictionary() {
  // One that served many pages before it grew too large is worth another try at once.
  constexpr std::size_t many_pages = 16;
  chunks_without_dictionary_ =
      chunk_.pages.size() < many_pages ? chunks_between_dictionary_trials : 1;
}

EncodedPage ColumnEncoder::store_dictionary() {
  Buffer<char>& pages = memory_->pages;
  const std::size_t offset = pages.size();
  if (field_.physical() == Physical::int32) {
    char* to = pages.extend(numbers_.size() * sizeof(std::int32_t));
    for (std::size_t index = 0; index < numbers_.size(); ++index) {
      to = write_unaligned<std::int32_t>(numbers_.at(index), to);
    }
  } else {
    pages.append(texts_.size() > 0 ? texts_.plain() : numbers_.plain());
  }
  if (field_.type == ColumnType::text) {
    memory_->texts.clear();
    for (std::size_t index = 0; index < texts_.size(); ++index) {
      memory_->texts.push_back(texts_.at(index));
    }
    chunk_.extremes.add_texts(memory_->texts);
  }
  return {
      .offset = offset, .bytes = pages.size() - offset, .values = numbers_.size() + texts_.size()};
}

EncodedPage ColumnEncoder::store(const PlainPage& page, std::size_t values, PageEncoding encoding) {
  const std::string_view body = page.bytes;
  Buffer<char>& pages = memory_->pages;
  const std::size_t offset = pages.size();
  if (!is_compressed(field_)) {
    pages.append(body);
  } else if (encoding == PageEncoding::dictionary) {
    append_as_literal(body, pages);
  } else {
    // Rejects do not stay long, so their records are compressed the quickest way whatever the size.
    SizeAllowance unlimited{.row_bytes = std::numeric_limits<double>::infinity()};
    compressor_.append(page, values,
                       field_.type == ColumnType::binary ? unlimited : memory_->allowance, pages);
  }
  memory_->uncompressed_bytes += body.size();
  return {.offset = offset,
          .bytes = pages.size() - offset,
          .uncompressed_bytes = body.size(),
          .values = values,
          .encoding = encoding};
}

EncodedChunk ColumnEncoder::finish_chunk() {
  store_held(0);
  chunk_rows_ = 0;
  if (numbers_.size() + texts_.size() > 0) chunk_.dictionary = store_dictionary();
  numbers_.clear();
  texts_.clear();
  if (chunks_without_dictionary_ > 0) --chunks_without_dictionary_;
  return std::exchange(chunk_, {});
}

}  // namespace headgate
