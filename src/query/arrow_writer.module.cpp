#include <arrow/array/array_binary.h>
#include <arrow/array/builder_binary.h>
#include <arrow/c/abi.h>
#include <arrow/c/bridge.h>
#include <arrow/io/interfaces.h>
#include <arrow/ipc/writer.h>
#include <arrow/record_batch.h>

#include <ranges>

#include "base/module.h"
#include "query/arrow_cells.h"
#include "query/result_writer.h"
#include "query/rows.h"

namespace headgate {
namespace {

/// Gathers Arrow's many small writes until send().
class Gatherer final : public arrow::io::OutputStream {
 public:
  arrow::Status Write(const void* data, std::int64_t size) override {
    bytes_.append(static_cast<const char*>(data), static_cast<std::size_t>(size));
    position_ += size;
    return arrow::Status::OK();
  }
  arrow::Status Close() override { return arrow::Status::OK(); }
  arrow::Result<std::int64_t> Tell() const override { return position_; }
  bool closed() const override { return false; }

  Status send(const TextSink& sink) {
    Status sent = sink(bytes_);
    bytes_.clear();
    return sent;
  }

 private:
  std::string bytes_;
  std::int64_t position_ = 0;
};

Status checked(const arrow::Status& status) {
  if (status.ok()) return {};
  return fail(Errc::usage, "the result cannot be written as Arrow: " + status.message());
}

template <class T>
Result<T> checked(arrow::Result<T> result) {
  HG_TRY(checked(result.status()));
  return std::move(result).ValueUnsafe();
}

class ArrowWriter final : public ResultWriter {
 public:
  explicit ArrowWriter(TextSink sink) : sink_(std::move(sink)) {}

  Status write(Rows& rows) override {
    ArrowOwned<ArrowSchema> described;
    HG_TRY(rows.schema(ArrowStyle::common, described));
    HG_TRY(open(HG_TRY(checked(arrow::ImportSchema(&described)))));
    while (true) {
      ArrowOwned<ArrowArray> batch;
      if (!HG_TRY(rows.next(ArrowStyle::common, batch))) return close();
      HG_TRY(send(*HG_TRY(checked(arrow::ImportRecordBatch(&batch, schema_)))));
    }
  }

  Status begin(std::span<const std::string> columns) override {
    arrow::FieldVector fields;
    for (const std::string& name : columns)
      fields.push_back(arrow::field(name, arrow::large_utf8()));
    builders_ = std::vector<arrow::LargeStringBuilder>(columns.size());
    return open(arrow::schema(fields));
  }

  Status add(std::span<const Cell> row) override {
    for (auto&& [builder, cell] : std::views::zip(builders_, row)) {
      const bool is_null = cell.kind == Cell::Kind::null;
      HG_TRY(checked(is_null ? builder.AppendNull() : builder.Append(cell.text)));
    }
    return {};
  }

  Status end() override {
    arrow::ArrayVector columns;
    for (auto& builder : builders_) columns.push_back(HG_TRY(checked(builder.Finish())));
    const std::int64_t rows = columns.empty() ? 0 : columns.front()->length();
    HG_TRY(send(*arrow::RecordBatch::Make(schema_, rows, columns)));
    return close();
  }

 private:
  Status open(std::shared_ptr<arrow::Schema> schema) {
    schema_ = std::move(schema);
    output_ = std::make_shared<Gatherer>();
    stream_ = HG_TRY(checked(arrow::ipc::MakeStreamWriter(output_, schema_)));
    return {};
  }

  Status send(const arrow::RecordBatch& batch) {
    HG_TRY(checked(stream_->WriteRecordBatch(batch)));
    return output_->send(sink_);
  }

  Status close() {
    HG_TRY(checked(stream_->Close()));
    return output_->send(sink_);
  }

  TextSink sink_;
  std::shared_ptr<arrow::Schema> schema_;
  std::shared_ptr<Gatherer> output_;
  std::shared_ptr<arrow::ipc::RecordBatchWriter> stream_;
  std::vector<arrow::LargeStringBuilder> builders_;
};

std::unique_ptr<ResultWriter> make_writer(TextSink sink) {
  return std::make_unique<ArrowWriter>(std::move(sink));
}

}  // namespace
}  // namespace headgate

HG_MODULE_ENTRY(headgate::make_writer)
