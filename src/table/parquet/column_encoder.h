#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "base/buffer.h"
#include "table/parquet/dictionary.h"
#include "table/parquet/extremes.h"
#include "table/parquet/field.h"
#include "table/parquet/page_compressor.h"
#include "value/batch.h"

namespace headgate {

/// Memory that a file's columns share, and that serves one row group after another.
struct EncoderMemory {
  /// The finished pages of the open row group.
  Buffer<char> pages;
  std::size_t uncompressed_bytes = 0;
  SizeAllowance allowance;

  /// The page being built.
  Buffer<char> page;
  Buffer<char> indexes_page;
  Buffer<std::int64_t> integers;
  Buffer<Int128> decimals;
  Buffer<std::string_view> texts;
  Buffer<std::uint8_t> flags;
  DictionaryScratch dictionary;
};

enum class PageEncoding : std::uint8_t { plain, dictionary, delta };

/// The body of a v1 data page or a dictionary page, in EncoderMemory::pages.
struct EncodedPage {
  std::size_t offset = 0;
  std::size_t bytes = 0;
  std::size_t uncompressed_bytes = 0;
  /// Nulls included.
  std::size_t values = 0;
  PageEncoding encoding = PageEncoding::plain;
};

struct EncodedChunk {
  /// Not compressed yet.
  std::optional<EncodedPage> dictionary;
  std::vector<EncodedPage> pages;
  std::size_t nulls = 0;
  Extremes extremes;
};

/// Whether a column's pages are in Snappy's format. Packed integers gain too little from it.
[[nodiscard]] bool is_compressed(const Field& field);

/// Lays out one column's pages. Each chunk starts with a dictionary, unless that has just failed
/// to pay, and goes on without one once it does not.
class ColumnEncoder {
 public:
  ColumnEncoder(Field field, std::size_t dictionary_bytes_max, EncoderMemory& memory);

  /// Adds rows [first, first + count), as about one page.
  void add_page(const ColumnValues& column, std::size_t first, std::size_t count);
  [[nodiscard]] EncodedChunk finish_chunk();

  /// About what the rows that are in no page yet will take in one.
  [[nodiscard]] std::size_t held_bytes() const;
  [[nodiscard]] std::size_t dictionary_bytes() const {
    return numbers_.memory_bytes() + texts_.memory_bytes();
  }

 private:
  /// Each takes the values that are not null, and appends them to the page, or else leaves their
  /// indexes in the dictionary's scratch.
  PageEncoding encode_booleans(std::span<const std::int64_t> values);
  PageEncoding encode_integers(std::span<const std::int64_t> values);
  PageEncoding encode_doubles(std::span<const std::int64_t> values);
  PageEncoding encode_decimals(std::span<const Int128> values);
  PageEncoding encode_texts(std::span<const std::string_view> values);

  template <class Value>
  [[nodiscard]] bool try_dictionary(Dictionary<Value>& dictionary, std::span<const Value> values);
  void give_up_dictionary();
  /// Makes a page of the held rows, but for the last `rows_left`.
  void store_held(std::size_t rows_left);
  [[nodiscard]] EncodedPage store_dictionary();
  [[nodiscard]] EncodedPage store(const PlainPage& page, std::size_t values, PageEncoding encoding);

  Field field_;
  EncoderMemory* memory_;
  EncodedChunk chunk_;
  std::size_t chunk_rows_ = 0;
  /// The chunk's last rows, which are in the dictionary but not yet in a page.
  Buffer<std::uint8_t> held_present_;
  Buffer<std::uint16_t> held_indexes_;
  std::size_t held_rows_max_;
  Dictionary<std::int64_t> numbers_;
  Dictionary<std::string_view> texts_;
  /// This chunk included.
  std::size_t chunks_without_dictionary_ = 0;
  PageCompressor compressor_;
};

}  // namespace headgate
