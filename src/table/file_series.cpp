#include "table/file_series.h"

#include <algorithm>
#include <utility>

#include "table/keys/index_writer.h"
#include "table/parquet/parquet_writer.h"
#include "table/table_writer.h"

namespace headgate {
namespace {

/// A batch in this range becomes one page in each column, with no copy.
constexpr std::size_t page_rows_min = 1024;
constexpr std::size_t page_rows_max = 16384;
constexpr std::size_t waiting_bytes_max = 8 << 20;

}  // namespace

std::size_t memory_bytes_of(const Batch& rows) {
  std::size_t bytes = 0;
  for (const ColumnValues& column : rows.columns) {
    bytes +=
        column.visit([]<class T>(const Buffer<T>& all) { return all.size() * (sizeof(T) + 1); });
    for (const std::string_view text : column.texts) bytes += text.size();
  }
  return bytes;
}

struct FileSeries::OpenFile {
  OpenFile(const FileTarget& target, const std::string& path)
      : record{.table = target.table->id,
               .kind = target.kind,
               .path = path,
               .contract_version = target.table->contract_version},
        parquet(target.fields, target.home->files(), target.home->path_of(path)),
        index(*target.table->contract, target.kind, target.home->files(),
              target.home->path_of(index_path_of(path))) {}

  FileRecord record;
  ParquetWriter parquet;
  IndexWriter index;
};

FileSeries::FileSeries(const FileTarget& target, std::string partition, RowOrder order)
    : target_(&target), partition_(std::move(partition)), order_(order) {}

FileSeries::~FileSeries() {
  if (open_) closed_.push_back(open_->record);
  open_.reset();
  discard_files(*target_->home, closed_);
}

Status FileSeries::write(const Batch& rows) {
  HG_ASSERT(rows.columns.size() == target_->fields.size());
  if (rows.size() >= page_rows_min) {
    if (order_ == RowOrder::kept) HG_TRY(write_waiting());
    return write_pages(rows);
  }
  if (waiting_.columns.empty()) waiting_ = batch_of(target_->fields);
  waiting_.append_copy(rows);
  waiting_bytes_ += memory_bytes_of(rows);
  const bool is_enough =
      waiting_.size() >= 4 * page_rows_min || waiting_bytes_ >= waiting_bytes_max;
  return is_enough ? write_waiting() : Status();
}

Status FileSeries::write_waiting() {
  if (waiting_.size() == 0) return {};
  HG_TRY(write_pages(waiting_));
  waiting_.clear();
  waiting_bytes_ = 0;
  return {};
}

Status FileSeries::write_pages(const Batch& rows) {
  for (std::size_t first = 0; first < rows.size();) {
    if (!open_) {
      open_ = std::make_unique<OpenFile>(*target_, target_->pin->new_file_path(target_->table->id));
    }
    const std::size_t left = rows.size() - first;
    const std::size_t pages = (left + page_rows_max - 1) / page_rows_max;
    const std::size_t count = std::min(left / pages, file_rows_max - open_->record.rows);
    HG_TRY(open_->parquet.write(rows, first, count));
    HG_TRY(open_->index.write(rows, first, count));
    open_->record.rows += count;
    first += count;
    const bool is_full = may_split_ && (open_->parquet.is_full() || open_->index.is_full());
    if (open_->record.rows == file_rows_max || is_full) {
      HG_TRY(finish_open_file());
    }
  }
  return {};
}

Status FileSeries::release_memory() {
  HG_TRY(write_waiting());
  waiting_ = {};
  if (!open_) return {};
  open_->index.release_memory();
  return open_->parquet.release_memory();
}

Status FileSeries::close_file() {
  HG_TRY(write_waiting());
  waiting_ = {};
  return open_ ? finish_open_file() : Status();
}

Status FileSeries::finish_open_file() {
  const Checksum data = HG_TRY(open_->parquet.finish());
  const Checksum index = HG_TRY(open_->index.finish());
  FileRecord& record = closed_.emplace_back(std::move(open_->record));
  record.bytes = data.bytes;
  record.checksum = data.hash;
  record.index_bytes = index.bytes;
  record.index_checksum = index.hash;
  record.bounds = format_bounds(open_->parquet.bounds());
  record.partition = partition_;
  const auto [least, most] = std::ranges::minmax(open_->index.runs(), {}, &Run::load);
  record.load_min = least.load;
  record.load_max = most.load;
  open_.reset();
  return {};
}

std::vector<FileRecord> FileSeries::take_files() {
  return std::exchange(closed_, {});
}

}  // namespace headgate
