#include "table/partition_writer.h"

#include <fmt/format.h>
#include <sys/resource.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <iterator>
#include <type_traits>
#include <utility>

#include "base/workers.h"
#include "table/short_hash.h"
#include "table/table_writer.h"
#include "value/times.h"

namespace headgate {
namespace {

constexpr std::size_t gathered_bytes_max = 64 << 20;

/// Each takes two descriptors, every core may have a writer, and half are left to others.
std::size_t open_files_allowed() {
  rlimit limit{.rlim_cur = 256};
  getrlimit(RLIMIT_NOFILE, &limit);
  return std::clamp<std::size_t>(limit.rlim_cur / (4 * core_count()), 1, 1024);
}

std::int64_t transformed(std::int64_t value, ColumnType type, Partitioning::Transform transform) {
  if (transform == Partitioning::Transform::identity) return value;
  using std::chrono::days;
  const days day = type == ColumnType::instant
                       ? std::chrono::floor<days>(std::chrono::microseconds(value))
                       : days(value);
  if (transform == Partitioning::Transform::day) return day.count();
  const std::chrono::year_month_day date{std::chrono::sys_days(day)};
  return ((static_cast<int>(date.year()) - 1970) * std::int64_t{12}) +
         static_cast<unsigned>(date.month()) - 1;
}

}  // namespace

PartitionWriter::PartitionWriter(const FileTarget& target)
    : target_(&target),
      partitioning_(*target.table->contract->partition_by),
      open_files_max_(open_files_allowed()),
      gathered_(batch_of(target.fields)) {}

void PartitionWriter::read_key(const ColumnValues& column, std::size_t row,
                               std::string& key) const {
  key.clear();
  if (column.present[row] == 0) return;
  key += '=';
  column.visit([&]<class T>(const Buffer<T>& values) {
    T value = values[row];
    if constexpr (std::is_same_v<T, std::int64_t>) {
      value = transformed(value, column.type, partitioning_.transform);
    }
    if constexpr (std::is_same_v<T, std::string_view>) {
      key += value;
    } else {
      key += bytes_of(&value, 1);
    }
  });
}

std::string PartitionWriter::name_of(const ColumnValues& column, std::size_t row) const {
  constexpr std::array transforms = {"identity", "day", "month"};
  std::string name = fmt::format("{}:{}", target_->fields[partitioning_.column].id,
                                 transforms.at(std::to_underlying(partitioning_.transform)));
  if (column.present[row] == 0) return name;
  return column.visit([&]<class T>(const Buffer<T>& values) {
    T value = values[row];
    if constexpr (std::is_same_v<T, std::int64_t>) {
      value = transformed(value, column.type, partitioning_.transform);
    }
    return fmt::format("{}={}", name, value);
  });
}

Status PartitionWriter::write(const Batch& rows) {
  const ColumnValues& column = rows.columns[partitioning_.column];
  std::string key;
  std::string previous_key;
  std::size_t partition = 0;
  for (std::size_t row = 0; row < rows.size(); ++row) {
    read_key(column, row, key);
    if (row == 0 || key != previous_key) {
      const auto [found, is_new] = partition_of_key_.try_emplace(key, partitions_.size());
      if (is_new && partitions_.size() == partition_count_max) {
        return fail(Errc::bad_input,
                    fmt::format("its rows fall into more than {} partitions. Send it in parts, or "
                                "set partitionBy to something with fewer values.",
                                partition_count_max));
      }
      if (is_new)
        partitions_.push_back(
            {std::make_unique<FileSeries>(*target_, name_of(column, row), RowOrder::kept)});
      partition = found->second;
      previous_key = key;
    }
    partitions_[partition].rows.push_back(gathered_.size() + row);
  }
  gathered_.append_copy(rows);
  gathered_bytes_ += memory_bytes_of(rows);
  return gathered_bytes_ >= gathered_bytes_max ? distribute(false) : Status();
}

Status PartitionWriter::distribute(bool is_last) {
  const auto is_open = [](const Partition& each) { return each.series->has_open_file(); };
  const auto has_rows = [](const Partition& each) { return !each.rows.empty(); };
  std::size_t open_files = std::ranges::count_if(partitions_, is_open);
  if (is_last || open_files + std::ranges::count_if(partitions_, has_rows) > open_files_max_) {
    for (const Partition& idle : partitions_) {
      if (is_open(idle) && !has_rows(idle)) {
        HG_TRY(idle.series->close_file());
        --open_files;
      }
    }
  }

  Batch part = batch_of(target_->fields);
  for (Partition& partition : partitions_) {
    if (!has_rows(partition)) continue;
    const std::vector<std::uint32_t> rows = std::exchange(partition.rows, {});
    if (is_open(partition)) --open_files;
    constexpr std::size_t part_rows = 8192;
    for (std::size_t first = 0; first < rows.size(); first += part_rows) {
      part.clear();
      const auto some = std::span(rows).subspan(first, std::min(part_rows, rows.size() - first));
      for (std::size_t index = 0; index < part.columns.size(); ++index) {
        part.columns[index].append(gathered_.columns[index], some);
      }
      HG_TRY(partition.series->write(part));
    }
    const bool stays_open = !is_last && open_files < open_files_max_;
    HG_TRY(stays_open ? partition.series->release_memory() : partition.series->close_file());
    if (is_open(partition)) ++open_files;
  }
  gathered_.clear();
  gathered_bytes_ = 0;
  return {};
}

Status PartitionWriter::close_files() {
  return distribute(true);
}

std::vector<FileRecord> PartitionWriter::take_files() {
  std::vector<FileRecord> files;
  for (const Partition& partition : partitions_) {
    std::ranges::move(partition.series->take_files(), std::back_inserter(files));
  }
  return files;
}

}  // namespace headgate
