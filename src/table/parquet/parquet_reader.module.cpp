#include "table/parquet/parquet_reader.h"

#include <arrow/buffer.h>
#include <arrow/io/interfaces.h>
#include <arrow/memory_pool.h>
#include <fmt/format.h>
#include <parquet/column_reader.h>
#include <parquet/exception.h>
#include <parquet/file_reader.h>
#include <parquet/metadata.h>

#include <algorithm>
#include <map>
#include <memory>
#include <stdexcept>

#include "base/module.h"

namespace headgate {
namespace {

constexpr std::size_t batch_rows_max = 4096;
constexpr std::size_t batch_bytes_max = 4 << 20;

void expect(bool condition, const char* otherwise) {
  if (!condition) throw std::runtime_error(otherwise);
}

Int128 decimal_of(const std::uint8_t* big_endian, int bytes) {
  auto bits = static_cast<unsigned __int128>(big_endian[0] >= 0x80 ? -1 : 0);
  for (int index = 0; index < bytes; ++index) bits = (bits << 8) | big_endian[index];
  return static_cast<Int128>(bits);
}

/// Keeps the input's own failure, to tell it from damage.
class Source final : public arrow::io::RandomAccessFile {
 public:
  explicit Source(InputFile& input) : input_(&input), size_(input.size().value_or(0)) {}

  [[nodiscard]] headgate::Status status() const { return status_; }

  arrow::Result<std::int64_t> Read(std::int64_t size, void* into) override {
    const auto count =
        input_->read(position_, {static_cast<char*>(into), static_cast<std::size_t>(size)});
    if (!count) {
      status_ = std::unexpected(count.error());
      return arrow::Status(arrow::StatusCode::IOError, count.error().message);
    }
    position_ += static_cast<std::int64_t>(*count);
    return static_cast<std::int64_t>(*count);
  }
  arrow::Result<std::shared_ptr<arrow::Buffer>> Read(std::int64_t size) override {
    size = std::min(size, size_ - position_);
    ARROW_ASSIGN_OR_RAISE(std::shared_ptr<arrow::Buffer> buffer,
                          arrow::AllocateBuffer(size, arrow::system_memory_pool()));
    ARROW_ASSIGN_OR_RAISE(const std::int64_t count, Read(size, buffer->mutable_data()));
    return arrow::SliceBuffer(std::move(buffer), 0, count);
  }
  arrow::Status Seek(std::int64_t position) override {
    position_ = std::clamp<std::int64_t>(position, 0, size_);
    return arrow::Status::OK();
  }
  arrow::Result<std::int64_t> Tell() const override { return position_; }
  arrow::Result<std::int64_t> GetSize() override { return size_; }
  arrow::Status Close() override { return arrow::Status::OK(); }
  bool closed() const override { return false; }

 private:
  InputFile* input_;
  std::int64_t size_;
  std::int64_t position_ = 0;
  headgate::Status status_;
};

/// Reads column chunks into batches. Like libparquet, it throws.
class ValueReader {
 public:
  /// Passes over `skipped` rows, then fills all of `column`.
  void read(parquet::ColumnReader& reader, std::size_t skipped, const Field& field,
            ColumnValues& column, TextArena& arena) {
    reader_ = &reader;
    skipped_ = skipped;
    column_ = &column;
    const auto same = [](auto value) { return value; };
    if (field.type == ColumnType::decimal) {
      read_decimals();
      return;
    }
    switch (field.physical()) {
      case Physical::boolean:
        read_as<parquet::BooleanType>(column.integers, same);
        break;
      case Physical::int32:
        read_as<parquet::Int32Type>(column.integers, same);
        break;
      case Physical::int64:
        read_as<parquet::Int64Type>(column.integers, same);
        break;
      case Physical::float64:
        read_as<parquet::DoubleType>(column.numbers, same);
        break;
      default:
        read_as<parquet::ByteArrayType>(column.texts, [&](parquet::ByteArray text) {
          return arena.copy({reinterpret_cast<const char*>(text.ptr), text.len});
        });
    }
  }

 private:
  /// A decimal may have gained precision since the file was written, so the file says how it is
  /// stored.
  void read_decimals() {
    const auto same = [](auto value) { return value; };
    if (reader_->type() == parquet::Type::INT32) {
      read_as<parquet::Int32Type>(column_->decimals, same);
    } else if (reader_->type() == parquet::Type::INT64) {
      read_as<parquet::Int64Type>(column_->decimals, same);
    } else {
      const int bytes = reader_->descr()->type_length();
      read_as<parquet::FLBAType>(column_->decimals, [bytes](parquet::FixedLenByteArray value) {
        return decimal_of(value.ptr, bytes);
      });
    }
  }

  template <class Stored, class T, class Convert>
  void read_as(Buffer<T>& into, const Convert& convert) {
    using Value = Stored::c_type;
    expect(reader_->type() == Stored::type_num, "a column has another type");
    auto& reader = static_cast<parquet::TypedColumnReader<Stored>&>(*reader_);
    const auto skipped = static_cast<std::int64_t>(skipped_);
    expect(skipped == 0 || reader.Skip(skipped) == skipped, "a column ends early");
    levels_.resize(into.size());
    values_.resize(into.size() * sizeof(Value));

    for (std::size_t done = 0; done < into.size();) {
      auto* value = reinterpret_cast<Value*>(values_.data());
      std::int64_t value_count = 0;
      const std::int64_t count = reader.ReadBatch(static_cast<std::int64_t>(into.size() - done),
                                                  levels_.data(), nullptr, value, &value_count);
      expect(count > 0, "a column ends early");
      T* to = &into[done];
      std::uint8_t* present = &column_->present[done];
      if (value_count == count) {
        std::fill_n(present, count, 1);
        std::transform(value, value + count, to, convert);
      } else {
        const Value* end = value + value_count;
        for (std::int64_t row = 0; row < count; ++row) {
          present[row] = levels_[row] == 1 && value != end ? 1 : 0;
          to[row] = present[row] != 0 ? T(convert(*value++)) : T();
        }
      }
      done += count;
    }
  }

  parquet::ColumnReader* reader_ = nullptr;
  std::size_t skipped_ = 0;
  ColumnValues* column_ = nullptr;
  Buffer<std::int16_t> levels_;
  Buffer<char> values_;
};

/// Reads in small pieces, into memory that is used again: Arrow's own pool takes huge pages.
parquet::ReaderProperties page_by_page() {
  parquet::ReaderProperties properties(arrow::system_memory_pool());
  properties.enable_buffered_stream();
  properties.set_buffer_size(64 << 10);
  return properties;
}

class FileScanner {
 public:
  FileScanner(const std::shared_ptr<Source>& source, const ParquetScan& scan)
      : scan_(&scan),
        file_(parquet::ParquetFileReader::Open(source, page_by_page())),
        rows_(batch_of(scan.fields)) {
    const parquet::SchemaDescriptor& schema = *file_->metadata()->schema();
    for (int column = 0; column < schema.num_columns(); ++column) {
      column_of_field_[schema.Column(column)->schema_node()->field_id()] = column;
    }
  }

  Status scan(std::size_t expected_rows) {
    std::size_t first = 0;
    for (int index = 0; index < file_->metadata()->num_row_groups(); ++index) {
      const auto group = file_->RowGroup(index);
      const auto rows = static_cast<std::size_t>(group->metadata()->num_rows());
      expect(rows > 0 && rows <= expected_rows - first, "it has more rows than were written");
      if (scan_->needs_rows(first, first + rows)) HG_TRY(scan_group(*group, first, rows));
      first += rows;
    }
    expect(first == expected_rows, "it has fewer rows than were written");
    return {};
  }

 private:
  Status scan_group(parquet::RowGroupReader& group, std::size_t first, std::size_t rows) {
    const std::vector<Field>& fields = scan_->fields;
    std::vector<std::shared_ptr<parquet::ColumnReader>> readers(fields.size());
    for (std::size_t index = 0; index < fields.size(); ++index) {
      const auto found = column_of_field_.find(fields[index].id);
      expect(found != column_of_field_.end() || !fields[index].required, "a column is missing");
      if (scan_->wanted[index] && found != column_of_field_.end()) {
        readers[index] = group.Column(found->second);
      }
    }
    const std::size_t row_bytes =
        (static_cast<std::size_t>(group.metadata()->total_byte_size()) / rows) +
        (8 * fields.size());
    const std::size_t step =
        std::clamp<std::size_t>(batch_bytes_max / row_bytes, 1, batch_rows_max);

    std::size_t read_to = first;
    for (std::size_t begin = first; begin < first + rows; begin += step) {
      const std::size_t count = std::min(step, first + rows - begin);
      if (!scan_->needs_rows(begin, begin + count)) continue;
      rows_.clear();
      for (std::size_t index = 0; index < fields.size(); ++index) {
        ColumnValues& column = rows_.columns[index];
        if (readers[index]) {
          column.resize(count);
          values_.read(*readers[index], begin - read_to, fields[index], column, rows_.arena);
          expect(!fields[index].required || !std::ranges::contains(column.present, 0),
                 "a required value is missing");
        } else {
          column.assign_nulls(count);
        }
      }
      read_to = begin + count;
      HG_TRY(scan_->sink(rows_, static_cast<Position>(begin)));
    }
    return {};
  }

  const ParquetScan* scan_;
  std::unique_ptr<parquet::ParquetFileReader> file_;
  std::map<FieldId, int> column_of_field_;
  Batch rows_;
  ValueReader values_;
};

Status scan_file(InputFile& input, std::string_view path, std::size_t expected_rows,
                 const ParquetScan& scan) {
  const auto source = std::make_shared<Source>(input);
  try {
    return FileScanner(source, scan).scan(expected_rows);
  } catch (const std::exception& error) {
    HG_TRY(source->status());
    if (dynamic_cast<const std::bad_alloc*>(&error) != nullptr ||
        std::string_view(error.what()).contains("Out of memory")) {
      return fail(Errc::io, fmt::format("cannot read {}: out of memory.", path));
    }
    return fail(Errc::corrupt,
                fmt::format("{}: this file is damaged ({}). Restore it from a backup.", path,
                            error.what()));
  }
}

}  // namespace
}  // namespace headgate

HG_MODULE_ENTRY(headgate::scan_file)
