#include "table/partition_writer.h"

#include <fmt/format.h>
#include <sys/resource.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <iterator>
#include <ranges>
#include <type_traits>
#include <utility>

#include "base/workers.h"
#include "table/short_hash.h"
#include "table/table_writer.h"
#include "value/times.h"

namespace headgate {
namespace {

constexpr std::size_t gathered_bytes_max = 64 << 20;
constexpr std::size_t direct_partitions_max = 4;
constexpr std::size_t direct_rows_min = 1024;
/// Most of their time is spent waiting for syncs, which the disk takes together.
constexpr std::size_t closing_threads = 4;

/// The texts stay views of what `from` viewed.
void pick_rows(const Batch& from, std::span<const std::uint32_t> rows, Batch& into) {
  into.clear();
  for (std::size_t index = 0; index < into.columns.size(); ++index) {
    into.columns[index].append(from.columns[index], rows);
  }
}

/// Each takes two descriptors, every core may have a writer, and half are left to others.
std::size_t resting_files_allowed() {
  constexpr std::size_t busy = direct_partitions_max + closing_threads;
  rlimit limit{.rlim_cur = 256};
  getrlimit(RLIMIT_NOFILE, &limit);
  return std::clamp<std::size_t>(limit.rlim_cur / (4 * core_count()), busy, 1024) - busy;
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
      resting_max_(resting_files_allowed()),
      gathered_(batch_of(target.fields)),
      part_(batch_of(target.fields)) {}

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

Result<std::vector<std::size_t>> PartitionWriter::sort_out(const Batch& rows) {
  std::vector<std::size_t> present;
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
            {std::make_unique<FileSeries>(*target_, name_of(column, row), RowOrder::loose)});
      partition = found->second;
      previous_key = key;
    }
    if (partitions_[partition].rows.empty()) present.push_back(partition);
    partitions_[partition].rows.push_back(row);
  }
  return present;
}

Status PartitionWriter::write(const Batch& rows) {
  ++batch_count_;
  // Each partition's rows are gathered side by side, so that they are later read in stretches.
  std::vector<std::uint32_t> to_gather;
  for (const std::size_t index : HG_TRY(sort_out(rows))) {
    Partition& partition = partitions_[index];
    if (HG_TRY(may_write_directly(index))) {
      partition.direct_batch = batch_count_;
      const bool is_all = partition.rows.size() == rows.size();
      if (!is_all) pick_rows(rows, partition.rows, part_);
      HG_TRY(partition.series->write(is_all ? rows : part_));
    } else {
      for (const std::uint32_t row : partition.rows) {
        partition.gathered.push_back(gathered_.size() + to_gather.size());
        to_gather.push_back(row);
      }
    }
    partition.rows.clear();
  }
  if (to_gather.empty()) return {};
  gathered_.append_copy(rows, to_gather);
  gathered_bytes_ += memory_bytes_of(rows) * to_gather.size() / rows.size();
  return gathered_bytes_ >= gathered_bytes_max ? distribute() : Status();
}

Result<bool> PartitionWriter::may_write_directly(std::size_t index) {
  if (std::ranges::contains(direct_, index)) return true;
  // One that has lost its place would end a small row group each time that it lost it again.
  const Partition& partition = partitions_[index];
  if (partition.rows.size() < direct_rows_min || partition.direct_batch != 0) return false;
  if (direct_.size() == direct_partitions_max) {
    const auto idlest = std::ranges::min_element(
        direct_, {}, [&](std::size_t each) { return partitions_[each].direct_batch; });
    if (partitions_[*idlest].direct_batch + 1 >= batch_count_) return false;
    HG_TRY(set_aside(partitions_[*idlest]));
    direct_.erase(idlest);
  }
  direct_.push_back(index);
  return true;
}

Status PartitionWriter::write_gathered(Partition& partition) const {
  constexpr std::size_t part_rows = 8192;
  const std::vector<std::uint32_t> rows = std::exchange(partition.gathered, {});
  Batch part = batch_of(target_->fields);
  for (const auto some : rows | std::views::chunk(part_rows)) {
    pick_rows(gathered_, some, part);
    HG_TRY(partition.series->write(part));
  }
  return {};
}

Status PartitionWriter::set_aside(Partition& partition) {
  FileSeries& series = *partition.series;
  if (!resting_.contains(&series) && resting_.size() >= resting_max_) {
    return series.close_file();
  }
  resting_.insert(&series);
  return series.release_memory();
}

Status PartitionWriter::distribute() {
  const auto has_rows = [](const Partition& each) { return !each.gathered.empty(); };
  if (resting_.size() + std::ranges::count_if(partitions_, has_rows) > resting_max_) {
    for (const Partition& idle : partitions_) {
      if (!has_rows(idle) && resting_.erase(idle.series.get()) > 0)
        HG_TRY(idle.series->close_file());
    }
  }
  for (Partition& partition : partitions_) {
    if (!has_rows(partition)) continue;
    HG_TRY(write_gathered(partition));
    HG_TRY(set_aside(partition));
  }
  gathered_.clear();
  gathered_bytes_ = 0;
  return {};
}

Status PartitionWriter::close_files() {
  return for_each_parallel(partitions_.size(), closing_threads,
                           [&](std::size_t index, std::size_t) -> Status {
                             HG_TRY(write_gathered(partitions_[index]));
                             return partitions_[index].series->close_file();
                           });
}

std::vector<FileRecord> PartitionWriter::take_files() {
  std::vector<FileRecord> files;
  for (const Partition& partition : partitions_) {
    std::ranges::move(partition.series->take_files(), std::back_inserter(files));
  }
  return files;
}

}  // namespace headgate
