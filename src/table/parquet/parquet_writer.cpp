#include "table/parquet/parquet_writer.h"

#include <algorithm>
#include <utility>

namespace headgate {
namespace {

constexpr std::size_t mebibyte = 1 << 20;
constexpr std::size_t file_bytes_max = 1024 * mebibyte;
/// Each costs about a kilobyte of memory until the footer is written.
constexpr std::size_t file_chunks_max = 40'000;
constexpr std::size_t group_rows_max = 1 << 19;
constexpr std::size_t group_uncompressed_bytes_max = 128 * mebibyte;
constexpr std::size_t group_dictionary_bytes_max = 32 * mebibyte;

/// How much larger than with Snappy throughout a file may be, for the sake of speed.
constexpr double allowed_share = 0.08;

/// Wide tables get larger groups, lest their chunks be mostly metadata.
std::size_t group_bytes_max(std::size_t columns) {
  return std::clamp(columns * (32 << 10), 12 * mebibyte, 48 * mebibyte);
}

std::size_t dictionary_bytes_max(std::size_t columns) {
  return std::min(96 * mebibyte / columns, 6 * mebibyte);
}

}  // namespace

ParquetWriter::ParquetWriter(const std::vector<Field>& fields, FileSystem& files, std::string path)
    : ParquetWriter(fields, CheckedOutput(files, std::move(path), Caching::drop)) {}

ParquetWriter::ParquetWriter(const std::vector<Field>& fields, CheckedOutput output)
    : fields_(&fields),
      output_(std::move(output)),
      container_(fields, output_),
      extremes_(fields.size()) {}

Status ParquetWriter::write(const Batch& rows, std::size_t first, std::size_t count) {
  if (encoders_.empty()) {
    encoders_.reserve(fields_->size());
    for (const Field& field : *fields_) {
      encoders_.emplace_back(field, dictionary_bytes_max(fields_->size()), memory_);
    }
  }
  const auto bytes_before = static_cast<double>(group_bytes());
  for (std::size_t index = 0; index < encoders_.size(); ++index) {
    encoders_[index].add_page(rows.columns[index], first, count);
  }
  const double row_bytes =
      (static_cast<double>(group_bytes()) - bytes_before) / static_cast<double>(count);
  memory_.allowance.row_bytes = allowed_share * std::max(0.0, row_bytes - memory_.allowance.taken);
  group_rows_ += count;
  return is_row_group_full() ? end_row_group() : Status();
}

std::size_t ParquetWriter::group_bytes() const {
  std::size_t bytes = memory_.pages.size();
  for (const ColumnEncoder& encoder : encoders_) bytes += encoder.held_bytes();
  return bytes;
}

bool ParquetWriter::is_row_group_full() const {
  std::size_t dictionary_bytes = 0;
  for (const ColumnEncoder& encoder : encoders_) dictionary_bytes += encoder.dictionary_bytes();
  return group_rows_ >= group_rows_max || dictionary_bytes >= group_dictionary_bytes_max ||
         group_bytes() >= group_bytes_max(encoders_.size()) ||
         memory_.uncompressed_bytes >= group_uncompressed_bytes_max;
}

Status ParquetWriter::end_row_group() {
  if (group_rows_ == 0) return {};
  std::vector<EncodedChunk> chunks;
  for (std::size_t index = 0; index < encoders_.size(); ++index) {
    chunks.push_back(encoders_[index].finish_chunk());
    extremes_[index].merge(chunks.back().extremes);
  }
  HG_TRY(container_.write_row_group(chunks, memory_.pages.view(), group_rows_));
  chunk_count_ += chunks.size();
  group_rows_ = 0;
  memory_.pages.clear();
  memory_.uncompressed_bytes = 0;
  return {};
}

Status ParquetWriter::release_memory() {
  HG_TRY(end_row_group());
  encoders_ = std::vector<ColumnEncoder>();
  memory_ = {};
  output_.release_memory();
  return output_.status();
}

bool ParquetWriter::is_full() const {
  return output_.size() >= file_bytes_max || chunk_count_ >= file_chunks_max;
}

Result<Checksum> ParquetWriter::finish() {
  HG_TRY(end_row_group());
  encoders_.clear();
  memory_ = {};
  HG_TRY(container_.write_footer());
  return output_.finish();
}

std::vector<ColumnBounds> ParquetWriter::bounds() const {
  std::vector<ColumnBounds> bounds;
  for (std::size_t index = 0; index < extremes_.size(); ++index) {
    if (auto column = extremes_[index].bounds((*fields_)[index])) bounds.push_back(*column);
  }
  return bounds;
}

}  // namespace headgate
