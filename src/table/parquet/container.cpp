#include "table/parquet/container.h"

#include <snappy.h>

#include <array>
#include <map>
#include <set>
#include <utility>

// The ids of fields and the values of enumerations are those of parquet.thrift.

namespace headgate {
namespace {

using enum ThriftWriter::Element;

constexpr std::string_view magic = "PAR1";
constexpr int data_page = 0;
constexpr int dictionary_page = 2;
constexpr int plain_encoding = 0;
constexpr int run_length_encoding = 3;

int code_of(Physical physical) {
  constexpr std::array codes = {0, 1, 2, 5, 6, 7};
  return codes.at(std::to_underlying(physical));
}

int code_of(PageEncoding encoding) {
  constexpr std::array codes = {plain_encoding, 8, 5};
  return codes.at(std::to_underlying(encoding));
}

/// As a ConvertedType, for old readers, and as a LogicalType.
void describe_meaning(const Field& field, ThriftWriter& out) {
  const auto describe = [&](int converted, int logical, const ThriftWriter::Fields& details = {}) {
    out.int32(6, converted);
    out.structure(10, [&] { out.structure(logical, details); });
  };
  switch (field.type) {
    case ColumnType::text:
    case ColumnType::json:
      describe(0, 1);
      break;
    case ColumnType::date:
      describe(6, 6);
      break;
    case ColumnType::instant:
      describe(10, 8, [&] {
        out.flag(1, true);                            // isAdjustedToUTC
        out.structure(2, [&] { out.structure(2); });  // MICROS
      });
      break;
    case ColumnType::decimal:
      describe(5, 5, [&] {
        out.int32(1, field.scale);
        out.int32(2, field.precision);
      });
      out.int32(7, field.scale);
      out.int32(8, field.precision);
      break;
    default:
      break;
  }
}

/// A SchemaElement.
void describe_field(const Field& field, ThriftWriter& out) {
  out.int32(1, code_of(field.physical()));
  if (field.physical() == Physical::fixed) out.int32(2, field.fixed_bytes());
  out.int32(3, field.required ? 0 : 1);
  out.bytes(4, field.name);
  describe_meaning(field, out);
  out.int32(9, field.id);
}

void describe_statistics(const Field& field, const EncodedChunk& chunk, ThriftWriter& out) {
  out.int64(3, chunk.nulls);
  const auto bounds = chunk.extremes.bounds(field);
  if (!bounds) return;
  out.bytes(5, bounds->max);
  out.bytes(6, bounds->min);
  // Both are exact.
  out.flag(7, true);
  out.flag(8, true);
}

/// The encodings, and the number of pages in each, by which readers know that a dictionary has all
/// of a chunk's values.
void describe_encodings(const EncodedChunk& chunk, ThriftWriter& out) {
  // By the page's type and its encoding.
  std::map<std::pair<int, int>, int> counts;
  if (chunk.dictionary) counts[{dictionary_page, plain_encoding}] = 1;
  for (const EncodedPage& page : chunk.pages) ++counts[{data_page, code_of(page.encoding)}];
  std::set encodings = {run_length_encoding};
  out.list(13, structure, counts.size());
  for (const auto& counted : counts) {
    encodings.insert(counted.first.second);
    out.structure([&] {
      out.int32(1, counted.first.first);
      out.int32(2, counted.first.second);
      out.int32(3, counted.second);
    });
  }
  out.list(2, int32, encodings.size());
  for (const int encoding : encodings) out.int32(encoding);
}

}  // namespace

void ParquetContainer::begin_file() {
  if (output_->size() == 0) output_->append(magic);
}

std::size_t ParquetContainer::write_page(const EncodedPage& page, bool is_dictionary,
                                         std::string_view body) {
  const std::size_t uncompressed_bytes = is_dictionary ? page.bytes : page.uncompressed_bytes;
  header_.clear();
  header_.structure([&] {
    header_.int32(1, is_dictionary ? dictionary_page : data_page);
    header_.int32(2, static_cast<std::int64_t>(uncompressed_bytes));
    header_.int32(3, std::ssize(body));
    header_.structure(is_dictionary ? 7 : 5, [&] {
      header_.int32(1, static_cast<std::int64_t>(page.values));
      header_.int32(2, code_of(page.encoding));
      if (is_dictionary) return;
      // Of the definition and repetition levels.
      header_.int32(3, run_length_encoding);
      header_.int32(4, run_length_encoding);
    });
  });
  output_->append(header_.written());
  output_->append(body);
  return header_.written().size() + uncompressed_bytes;
}

ParquetContainer::Extent ParquetContainer::write_chunk(const Field& field,
                                                       const EncodedChunk& chunk,
                                                       std::string_view pages) {
  Extent extent{.begin = output_->size()};
  if (chunk.dictionary) {
    const std::string_view body = pages.substr(chunk.dictionary->offset, chunk.dictionary->bytes);
    std::string compressed;
    if (is_compressed(field)) snappy::Compress(body.data(), body.size(), &compressed);
    extent.uncompressed_bytes +=
        write_page(*chunk.dictionary, true, is_compressed(field) ? compressed : body);
  }
  extent.data_begin = output_->size();
  for (const EncodedPage& page : chunk.pages) {
    extent.uncompressed_bytes += write_page(page, false, pages.substr(page.offset, page.bytes));
  }
  extent.bytes = output_->size() - extent.begin;
  return extent;
}

/// A ColumnChunk.
void ParquetContainer::describe_chunk(const Field& field, const EncodedChunk& chunk,
                                      const Extent& extent, std::size_t rows) {
  ThriftWriter& out = row_groups_;
  out.int64(2, 0);  // file_offset, which is required but no longer used
  out.structure(3, [&] {
    out.int32(1, code_of(field.physical()));
    out.list(3, bytes, 1);
    out.bytes(field.name);
    out.int32(4, is_compressed(field) ? 1 : 0);
    out.int64(5, rows);
    out.int64(6, extent.uncompressed_bytes);
    out.int64(7, extent.bytes);
    out.int64(9, extent.data_begin);
    if (chunk.dictionary) out.int64(11, extent.begin);
    out.structure(12, [&] { describe_statistics(field, chunk, out); });
    describe_encodings(chunk, out);
  });
}

Status ParquetContainer::write_row_group(const std::vector<EncodedChunk>& chunks,
                                         std::string_view pages, std::size_t rows) {
  begin_file();
  const std::uint64_t begin = output_->size();
  row_groups_.structure([&] {
    std::uint64_t uncompressed_bytes = 0;
    row_groups_.list(1, structure, chunks.size());
    for (std::size_t index = 0; index < chunks.size(); ++index) {
      const Field& field = (*fields_)[index];
      const Extent extent = write_chunk(field, chunks[index], pages);
      row_groups_.structure([&] { describe_chunk(field, chunks[index], extent, rows); });
      uncompressed_bytes += extent.uncompressed_bytes;
    }
    row_groups_.int64(2, uncompressed_bytes);
    row_groups_.int64(3, rows);
    row_groups_.int64(5, begin);
    row_groups_.int64(6, output_->size() - begin);
  });
  ++group_count_;
  rows_ += rows;
  return output_->status();
}

Status ParquetContainer::write_footer() {
  begin_file();
  ThriftWriter out;
  out.structure([&] {
    out.int32(1, 2);  // version
    out.list(2, structure, fields_->size() + 1);
    out.structure([&] {
      out.int32(3, 0);
      out.bytes(4, "table");
      out.int32(5, std::ssize(*fields_));
    });
    for (const Field& field : *fields_) out.structure([&] { describe_field(field, out); });
    out.int64(3, rows_);
    out.list(4, structure, group_count_);
    out.append(row_groups_);
    out.bytes(6, "headgate version 1.0.0");
    // Each column's statistics follow the order of its type.
    out.list(7, structure, fields_->size());
    for (std::size_t left = fields_->size(); left > 0; --left) {
      out.structure([&] { out.structure(1); });
    }
  });
  const auto size = static_cast<std::uint32_t>(out.written().size());
  output_->append(out.written());
  output_->append({reinterpret_cast<const char*>(&size), sizeof size});
  output_->append(magic);
  return output_->status();
}

}  // namespace headgate
