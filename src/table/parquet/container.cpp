#include "table/parquet/container.h"

#include <arrow/buffer.h>
#include <arrow/io/interfaces.h>
#include <parquet/column_page.h>
#include <parquet/column_writer.h>
#include <parquet/file_writer.h>
#include <parquet/metadata.h>
#include <parquet/properties.h>
#include <parquet/schema.h>

#include <array>
#include <exception>
#include <utility>

namespace headgate {
namespace {

/// Failures stay in the CheckedOutput, so that they never pass through libparquet as exceptions.
class Sink final : public arrow::io::OutputStream {
 public:
  explicit Sink(CheckedOutput& output) : output_(&output) {}

  arrow::Status Write(const void* data, std::int64_t size) override {
    output_->append({static_cast<const char*>(data), static_cast<std::size_t>(size)});
    return arrow::Status::OK();
  }
  arrow::Result<std::int64_t> Tell() const override {
    return static_cast<std::int64_t>(output_->size());
  }
  arrow::Status Close() override { return arrow::Status::OK(); }
  bool closed() const override { return false; }

 private:
  CheckedOutput* output_;
};

std::shared_ptr<const parquet::LogicalType> logical_type_of(const Field& field) {
  using parquet::LogicalType;
  switch (field.type) {
    case ColumnType::decimal:
      return LogicalType::Decimal(field.precision, field.scale);
    case ColumnType::text:
    case ColumnType::json:
      return LogicalType::String();
    case ColumnType::date:
      return LogicalType::Date();
    case ColumnType::instant:
      return LogicalType::Timestamp(true, LogicalType::TimeUnit::MICROS);
    default:
      return LogicalType::None();
  }
}

parquet::schema::NodePtr node_of(const Field& field) {
  using parquet::Type;
  constexpr std::array types = {Type::BOOLEAN, Type::INT32,      Type::INT64,
                                Type::DOUBLE,  Type::BYTE_ARRAY, Type::FIXED_LEN_BYTE_ARRAY};
  return parquet::schema::PrimitiveNode::Make(
      field.name, field.required ? parquet::Repetition::REQUIRED : parquet::Repetition::OPTIONAL,
      logical_type_of(field), types.at(std::to_underlying(field.physical())),
      field.physical() == Physical::fixed ? field.fixed_bytes() : -1, field.id);
}

parquet::Encoding::type encoding_of(const EncodedPage& page) {
  using parquet::Encoding;
  constexpr std::array encodings = {Encoding::PLAIN, Encoding::RLE_DICTIONARY,
                                    Encoding::DELTA_BINARY_PACKED};
  return encodings.at(std::to_underlying(page.encoding));
}

parquet::EncodedStatistics statistics_of(const Field& field, const EncodedChunk& chunk) {
  parquet::EncodedStatistics statistics;
  statistics.set_null_count(static_cast<std::int64_t>(chunk.nulls));
  if (auto bounds = chunk.extremes.bounds(field)) {
    statistics.set_min(std::move(bounds->min)).set_max(std::move(bounds->max));
    statistics.is_min_value_exact = true;
    statistics.is_max_value_exact = true;
  }
  return statistics;
}

}  // namespace

struct ParquetContainer::State {
  const std::vector<Field>* fields;
  CheckedOutput* output;
  std::shared_ptr<Sink> sink;
  parquet::SchemaDescriptor schema;
  std::unique_ptr<parquet::FileMetaDataBuilder> metadata;

  void start();
  /// Returns its uncompressed size.
  std::int64_t write_chunk(const Field& field, const EncodedChunk& chunk, std::string_view pages,
                           parquet::ColumnChunkMetaDataBuilder& builder) const;

  template <class Work>
  Status guarded(const Work& work) {
    try {
      if (!metadata) start();
      work();
    } catch (const std::exception& error) {
      return fail(Errc::io, std::string("cannot write Parquet: ") + error.what());
    }
    return output->status();
  }
};

void ParquetContainer::State::start() {
  parquet::schema::NodeVector nodes;
  parquet::WriterProperties::Builder properties;
  properties.created_by("headgate version 1.0.0");
  for (const Field& field : *fields) {
    nodes.push_back(node_of(field));
    if (is_compressed(field)) properties.compression(field.name, parquet::Compression::SNAPPY);
  }
  schema.Init(parquet::schema::GroupNode::Make("table", parquet::Repetition::REQUIRED, nodes));
  metadata = parquet::FileMetaDataBuilder::Make(&schema, properties.build());
  output->append("PAR1");
}

std::int64_t ParquetContainer::State::write_chunk(
    const Field& field, const EncodedChunk& chunk, std::string_view pages,
    parquet::ColumnChunkMetaDataBuilder& builder) const {
  const auto writer = parquet::PageWriter::Open(
      sink,
      is_compressed(field) ? parquet::Compression::SNAPPY : parquet::Compression::UNCOMPRESSED,
      &builder);
  const auto body_of = [pages](const EncodedPage& page) {
    return std::make_shared<arrow::Buffer>(pages.substr(page.offset, page.bytes));
  };
  std::int64_t bytes = 0;
  if (chunk.dictionary) {
    bytes += writer->WriteDictionaryPage({body_of(*chunk.dictionary),
                                          static_cast<std::int32_t>(chunk.dictionary->values),
                                          parquet::Encoding::PLAIN});
  }
  for (const EncodedPage& page : chunk.pages) {
    bytes += writer->WriteDataPage(
        parquet::DataPageV1(body_of(page), static_cast<std::int32_t>(page.values),
                            encoding_of(page), parquet::Encoding::RLE, parquet::Encoding::RLE,
                            static_cast<std::int64_t>(page.uncompressed_bytes)));
  }
  builder.SetStatistics(statistics_of(field, chunk));
  writer->Close(chunk.dictionary.has_value(),
                chunk.dictionary && chunk.pages.back().encoding != PageEncoding::dictionary);
  return bytes;
}

ParquetContainer::ParquetContainer(const std::vector<Field>& fields, CheckedOutput& output)
    : state_(std::make_unique<State>(&fields, &output, std::make_shared<Sink>(output))) {}

ParquetContainer::~ParquetContainer() = default;

Status ParquetContainer::write_row_group(const std::vector<EncodedChunk>& chunks,
                                         std::string_view pages, std::size_t rows) {
  return state_->guarded([&] {
    parquet::RowGroupMetaDataBuilder& group = *state_->metadata->AppendRowGroup();
    group.set_num_rows(static_cast<std::int64_t>(rows));
    std::int64_t bytes = 0;
    for (std::size_t index = 0; index < chunks.size(); ++index) {
      bytes += state_->write_chunk((*state_->fields)[index], chunks[index], pages,
                                   *group.NextColumnChunk());
    }
    group.Finish(bytes);
  });
}

Status ParquetContainer::write_footer() {
  return state_->guarded(
      [&] { parquet::WriteFileMetaData(*state_->metadata->Finish(), state_->sink.get()); });
}

}  // namespace headgate
