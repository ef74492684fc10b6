#include "table/rewrite.h"

#include <algorithm>
#include <array>
#include <map>
#include <tuple>
#include <utility>

#include "base/workers.h"
#include "catalog/deletes.h"
#include "catalog/ledger.h"
#include "catalog/ledger_rolls.h"
#include "storage/files.h"
#include "table/file_reader.h"
#include "table/file_series.h"
#include "table/index.h"
#include "table/read_ahead.h"
#include "table/table_writer.h"

namespace headgate {
namespace {

/// The two streams of rows that a merge makes.
enum Stream : std::uint8_t { live, deleted };
constexpr std::array streams = {Stream::live, Stream::deleted};

struct Source {
  RewriteInput input;
  /// For each stream, the rows that go to it, and where in it they begin.
  std::array<PositionSet, 2> rows;
  std::array<std::uint64_t, 2> offsets{};
  DroppedCounts dropped_counts;
};

/// Files that become one.
struct Merge {
  std::vector<Source> sources;
  std::uint64_t source_bytes = 0;
  /// It is so much of the work that a worker would be idle otherwise.
  bool reads_ahead = false;
  std::array<std::vector<FileRecord>, 2> outputs;
};

Result<Source> plan_source(const Home& home, RewriteInput input) {
  Source source{.input = std::move(input)};
  const auto& [file, dropped] = source.input;
  source.rows[deleted] = HG_TRY(deleted_positions(home.catalog(), file.id));
  source.rows[deleted] -= dropped;
  source.rows[live].add_range(0, file.rows);
  source.rows[live] -= dropped;
  source.rows[live] -= source.rows[deleted];
  if (!dropped.empty()) HG_TRY(note_dropped(home, file, dropped, source.dropped_counts));
  return source;
}

Status copy_rows(const FileTarget& target, const Source& source, const RowEdit& edit,
                 bool reads_ahead, std::array<FileSeries, 2>& series) {
  const FileRecord& file = source.input.file;
  if (source.rows[live].empty() && source.rows[deleted].empty()) return {};
  HG_TRY(check_whole(*target.home, file));

  Batch part = batch_of(target.fields);
  std::array<std::vector<std::uint32_t>, 2> picked;
  const auto sink = [&](Batch& rows, std::span<const Position> positions) -> Status {
    if (edit) HG_TRY(edit(file, rows));
    HG_ASSERT(rows.size() == positions.size());
    const std::uint64_t dead =
        source.rows[deleted].count_in_range(positions.front(), positions.back() + 1);
    if (dead == 0 || dead == rows.size()) return series[dead == 0 ? live : deleted].write(rows);

    for (std::uint32_t row = 0; row < positions.size(); ++row) {
      picked[source.rows[deleted].contains(positions[row]) ? deleted : live].push_back(row);
    }
    for (const Stream stream : streams) {
      part.clear();
      for (std::size_t index = 0; index < part.columns.size(); ++index) {
        part.columns[index].append(rows.columns[index], picked[stream]);
      }
      picked[stream].clear();
      HG_TRY(series[stream].write(part));
    }
    return {};
  };
  const auto read = reads_ahead ? read_rows_ahead : read_rows;
  return read(*target.home, *target.table, file, {.except = &source.input.dropped}, sink);
}

Status write_merge(const Home& home, const Table& table, const Pin& pin, const RowEdit& edit,
                   Merge& merge) {
  const FileRecord& model = merge.sources.front().input.file;
  const FileTarget target(home, table, pin, model.kind);
  std::array series = {FileSeries(target, model.partition, RowOrder::kept),
                       FileSeries(target, model.partition, RowOrder::kept)};
  std::array<std::uint64_t, 2> written{};
  for (Source& source : merge.sources) {
    source.offsets = written;
    HG_TRY(copy_rows(target, source, edit, merge.reads_ahead, series));
    for (const Stream stream : streams) written[stream] += source.rows[stream].size();
  }
  for (const Stream stream : streams) {
    HG_TRY(series[stream].close_file());
    merge.outputs[stream] = series[stream].take_files();
  }
  return {};
}

/// By new file, and then as add_deletes() takes them.
using CarriedDeletes = std::map<FileId, std::map<LoadId, PositionSet>>;

void carry_deletes(const Source& source, Stream stream, std::span<const Delete> deletes,
                   std::span<const FileRecord> outputs, CarriedDeletes& carried) {
  // A row's place here is its distance from the source's offset in the stream.
  std::vector<Position> old_positions;
  for (const Delete& each : deletes) {
    PositionSet moved = each.positions;
    moved &= source.rows[stream];
    if (moved.empty()) continue;
    if (old_positions.empty()) old_positions = source.rows[stream].to_vector();

    auto place = old_positions.begin();
    auto output = outputs.begin();
    std::uint64_t output_offset = 0;
    PositionSet* into = nullptr;
    for (const Position position : moved.to_vector()) {
      if (*place != position) place = std::lower_bound(place, old_positions.end(), position);
      const std::uint64_t offset = source.offsets[stream] + (place++ - old_positions.begin());
      for (; offset >= output_offset + output->rows; into = nullptr)
        output_offset += output++->rows;
      if (into == nullptr) into = &carried[output->id][each.cause.value_or(0)];
      into->add(offset - output_offset);
    }
  }
}

Status retire(Transaction& transaction, CommitId commit, const Source& source) {
  const FileRecord& file = source.input.file;
  HG_TRY(file.added ? remove_file(transaction, commit, file.id)
                    : forget_file(transaction, file.id));
  // A held load has no counts yet.
  return file.added ? count_dropped(transaction, file.table, source.dropped_counts) : Status();
}

Status check_still_there(Catalog& catalog, const FileRecord& file) {
  const Result<FileRecord> now = get_file(catalog, file.id);
  if (!now && now.error().code != Errc::not_found) return std::unexpected(now.error());
  if (now && now->added == file.added && !now->removed) return {};
  return fail(Errc::conflict, "another command changed the table's files meanwhile. Try again.");
}

Status apply_merge(Transaction& transaction, CommitId commit, Merge& merge) {
  const FileRecord& model = merge.sources.front().input.file;
  for (std::vector<FileRecord>& files : merge.outputs) {
    for (FileRecord& file : files) {
      file.id = HG_TRY(model.added ? add_file(transaction, commit, file)
                                   : add_held_file(transaction, *model.held_by, file));
    }
  }
  CarriedDeletes carried;
  for (const Source& source : merge.sources) {
    HG_TRY(check_still_there(transaction.catalog(), source.input.file));
    const auto deletes = HG_TRY(deletes_of(transaction.catalog(), source.input.file.id));
    for (const Stream stream : streams) {
      carry_deletes(source, stream, deletes, merge.outputs[stream], carried);
    }
    HG_TRY(retire(transaction, commit, source));
  }
  for (const auto& [file, deletes] : carried)
    HG_TRY(add_deletes(transaction, commit, file, deletes));
  return {};
}

}  // namespace

Status check_whole(const Home& home, const FileRecord& file) {
  const std::string path = home.path_of(file.path);
  if (HG_TRY(checksum_file(home.files(), path)) == Checksum{file.bytes, file.checksum}) return {};
  return fail(Errc::corrupt, path + ": this file fails its checksum. Restore it from a backup.");
}

Status note_dropped(const Home& home, const FileRecord& file, const PositionSet& positions,
                    DroppedCounts& counts) {
  for (const Run& run : HG_TRY(read_runs(home, file))) {
    const std::uint64_t count = positions.count_in_range(run.begin, run.end);
    if (count == 0) continue;
    Dropped& dropped = counts[run.landed_by()];
    (file.kind == FileKind::rejects ? dropped.rejects : dropped.rows) += count;
  }
  return {};
}

struct Rewrite::State {
  explicit State(const Home& in_home) : home(&in_home) {}
  State(const State&) = delete;
  State& operator=(const State&) = delete;
  ~State() {
    for (const Merge& merge : merges) {
      for (const std::vector<FileRecord>& files : merge.outputs) discard_files(*home, files);
    }
  }

  const Home* home;
  std::vector<Merge> merges;
};

Rewrite::Rewrite(std::unique_ptr<State> state) : state_(std::move(state)) {}
Rewrite::Rewrite(Rewrite&& other) noexcept = default;
Rewrite& Rewrite::operator=(Rewrite&& other) noexcept = default;
Rewrite::~Rewrite() = default;

Result<Rewrite> Rewrite::prepare(const Home& home, const Table& table, const Pin& pin,
                                 std::vector<RewriteInput> inputs, const RowEdit& edit,
                                 std::size_t workers, std::uint64_t merge_bytes) {
  auto state = std::make_unique<State>(home);
  std::map<std::tuple<FileKind, std::string, std::optional<LoadId>>, std::size_t> merge_of;
  // Older rows first, so that each new file's bounds follow time as the old ones' did.
  std::ranges::stable_sort(inputs, {}, [](const RewriteInput& each) { return each.file.load_min; });
  std::uint64_t total_bytes = 0;
  for (RewriteInput& input : inputs) {
    const FileRecord& file = input.file;
    std::vector<Merge>& merges = state->merges;
    const std::tuple key(file.kind, file.partition, file.added ? std::nullopt : file.held_by);
    std::size_t& open = merge_of.try_emplace(key, merges.size()).first->second;
    if (open == merges.size() || merges[open].source_bytes >= merge_bytes) {
      open = merges.size();
      merges.emplace_back();
    }
    merges[open].source_bytes += file.bytes;
    total_bytes += file.bytes;
    merges[open].sources.push_back(HG_TRY(plan_source(home, std::move(input))));
  }
  for (Merge& merge : state->merges) {
    merge.reads_ahead = 2 * merge.source_bytes * workers > 3 * total_bytes;
  }
  HG_TRY(for_each_parallel(state->merges.size(), workers, [&](std::size_t merge, std::size_t) {
    return write_merge(home, table, pin, edit, state->merges[merge]);
  }));
  HG_TRY(home.files().sync_folder(home.path_of(table_folder(table.id))));
  return Rewrite(std::move(state));
}

Result<std::vector<FileRecord>> Rewrite::apply(Transaction& transaction, CommitId commit) {
  std::vector<FileRecord> written;
  for (Merge& merge : state_->merges) {
    HG_TRY(apply_merge(transaction, commit, merge));
    for (const std::vector<FileRecord>& files : merge.outputs) {
      for (const FileRecord& file : files) {
        written.push_back(HG_TRY(get_file(transaction.catalog(), file.id)));
      }
    }
  }
  state_->merges.clear();
  return written;
}

}  // namespace headgate
