#include "table/table_writer.h"

#include <algorithm>
#include <array>
#include <iterator>
#include <tuple>
#include <utility>

#include "table/file_series.h"
#include "table/partition_writer.h"

namespace headgate {
namespace {

/// The files of one kind.
class KindWriter {
 public:
  explicit KindWriter(FileTarget target) : target_(std::move(target)) {
    if (target_.kind == FileKind::data && target_.table->contract->partition_by) {
      partitioned_ = std::make_unique<PartitionWriter>(target_);
    }
  }

  Status write(const Batch& rows) {
    return partitioned_ ? partitioned_->write(rows) : whole_.write(rows);
  }
  Status close_files() { return partitioned_ ? partitioned_->close_files() : whole_.close_file(); }
  std::vector<FileRecord> take_files() {
    return partitioned_ ? partitioned_->take_files() : whole_.take_files();
  }

 private:
  FileTarget target_;
  FileSeries whole_{target_, "", RowOrder::loose};
  std::unique_ptr<PartitionWriter> partitioned_;
};

}  // namespace

struct TableWriter::State {
  const Home* home;
  const Table* table;
  const Pin* pin;
  std::array<std::unique_ptr<KindWriter>, 3> kinds;
};

TableWriter::TableWriter(const Home& home, const Table& table, const Pin& pin)
    : state_(std::make_unique<State>(&home, &table, &pin)) {}
TableWriter::TableWriter(TableWriter&& other) noexcept = default;
TableWriter& TableWriter::operator=(TableWriter&& other) noexcept = default;
TableWriter::~TableWriter() = default;

Status TableWriter::write(FileKind kind, const Batch& rows) {
  if (rows.size() == 0) return {};
  auto& writer = state_->kinds.at(std::to_underlying(kind));
  if (!writer) {
    writer =
        std::make_unique<KindWriter>(FileTarget(*state_->home, *state_->table, *state_->pin, kind));
  }
  return writer->write(rows);
}

Result<std::vector<FileRecord>> TableWriter::finish() {
  for (const auto& writer : state_->kinds) {
    if (writer) HG_TRY(writer->close_files());
  }
  std::vector<FileRecord> files;
  for (auto& writer : state_->kinds) {
    if (writer) std::ranges::move(writer->take_files(), std::back_inserter(files));
    writer.reset();
  }
  return files;
}

void discard_files(const Home& home, std::span<const FileRecord> files) {
  for (const FileRecord& file : files) {
    std::ignore = home.files().remove(home.path_of(file.path));
    std::ignore = home.files().remove(home.path_of(index_path_of(file.path)));
  }
}

}  // namespace headgate
