#include "follow/destination/parquet_files.h"

#include <algorithm>
#include <future>
#include <memory>
#include <optional>
#include <utility>

#include "table/parquet/parquet_writer.h"

namespace headgate {
namespace {

/// Before encoding, since that is what the warehouse must hold in memory. A delivery that is sent
/// again must be cut at the same rows.
constexpr std::size_t file_bytes_max = std::size_t{128} << 20;
/// Nobody sees a whole table arrive. So the warehouse begins on small files, which then grow with
/// what has been sent, and neither side waits long for the other.
constexpr std::size_t first_file_bytes = std::size_t{8} << 20;
/// Each file also costs the warehouse something for each column.
constexpr std::size_t first_column_bytes = std::size_t{64} << 10;
constexpr std::size_t growth_divisor = 8;

class MemoryFile final : public OutputFile {
 public:
  explicit MemoryFile(std::string& bytes) : bytes_(bytes) {}

  Status append(std::string_view bytes) override {
    bytes_ += bytes;
    return {};
  }
  void start_write_back() override {}
  Status sync() override { return {}; }

 private:
  std::string& bytes_;
};

std::size_t value_bytes(const Batch& rows) {
  std::size_t bytes = rows.size() * rows.columns.size() * sizeof(std::int64_t);
  for (const ColumnValues& column : rows.columns) {
    for (const std::string_view text : column.texts) bytes += text.size();
  }
  return bytes;
}

class FileCutter {
 public:
  FileCutter(std::span<const Column> columns, std::size_t file_bytes, const ParquetSink& sink)
      : columns_(columns), file_bytes_(file_bytes), sink_(sink) {
    for (const Column& column : columns) {
      fields_.push_back({.id = static_cast<FieldId>(fields_.size() + 1),
                         .name = column.name,
                         .type = column.type == ColumnType::json ? ColumnType::text : column.type,
                         .precision = column.precision,
                         .scale = column.scale});
    }
    rows_ = batch_of(fields_);
  }

  Status add(Batch& rows, std::span<const std::int64_t> extra) {
    const std::size_t count = rows.size();
    const std::size_t own_columns = fields_.size() - extra.size();
    for (std::size_t index = 0; index < extra.size(); ++index) {
      rows_.columns[own_columns + index].assign_integer(count, extra[index]);
    }
    if (!writer_) writer_.emplace(fields_, CheckedOutput(std::make_unique<MemoryFile>(file_)));

    const auto lent = std::span(rows.columns).first(own_columns);
    for (std::size_t index = 0; index < own_columns; ++index) {
      // A removed row that has only its key takes zeros where the warehouse allows no null.
      if (columns_[index].required) lent[index].present.assign(count, 1);
    }
    std::ranges::swap_ranges(lent, rows_.columns);
    const Status written = writer_->write(rows_, 0, count);
    bytes_ += value_bytes(rows_);
    std::ranges::swap_ranges(lent, rows_.columns);
    HG_TRY(Status(written));
    return bytes_ >= file_bytes_ ? end_file() : Status();
  }

  Status finish() {
    HG_TRY(end_file());
    return await_sink();
  }

 private:
  Status await_sink() { return sent_.valid() ? sent_.get() : Status(); }

  Status end_file() {
    if (!writer_) return {};
    HG_TRY(writer_->finish());
    writer_.reset();
    file_bytes_ =
        std::min(file_bytes_ + (std::exchange(bytes_, 0) / growth_divisor), file_bytes_max);
    HG_TRY(await_sink());
    // The two buffers take turns, as fresh memory costs more than encoding does.
    file_.swap(sent_file_);
    file_.clear();
    sent_ =
        std::async(std::launch::async, std::cref(sink_), std::string_view(sent_file_), files_++);
    return {};
  }

  std::span<const Column> columns_;
  std::size_t file_bytes_;
  const ParquetSink& sink_;
  std::vector<Field> fields_;
  Batch rows_;
  std::string file_;
  std::optional<ParquetWriter> writer_;
  std::size_t bytes_ = 0;
  std::size_t files_ = 0;
  std::string sent_file_;
  std::future<Status> sent_;
};

}  // namespace

Result<std::string> write_parquet_files(const TableDelivery& delivery,
                                        std::span<const Column> columns, const ExtraValues& extra,
                                        const ParquetSink& sink) {
  const std::size_t first_bytes =
      delivery.mode == TableDelivery::Mode::change
          ? file_bytes_max
          : std::max(first_file_bytes, columns.size() * first_column_bytes);
  FileCutter cutter(columns, first_bytes, sink);
  std::string mark = HG_TRY(delivery.read([&](Batch& rows, bool are_removed) {
    return cutter.add(rows, are_removed ? extra.removed : extra.added);
  }));
  HG_TRY(cutter.finish());
  return mark;
}

}  // namespace headgate
