#include "load/open_rejects.h"

#include <fmt/format.h>

#include <algorithm>
#include <ranges>
#include <utility>

#include "catalog/deletes.h"
#include "load/reject_tally.h"
#include "load/wording.h"
#include "table/file_reader.h"

namespace headgate {
namespace {

constexpr std::size_t rejects_in_memory_max = 1 << 16;

std::size_t index_of(Lineage column) {
  return reject_types().size() - lineage_column_count + std::to_underlying(column);
}

}  // namespace

Result<Layout> layout_of(const LoadRecord& load) {
  return Layout::from_json(load.layout).transform_error([&](const Error& error) {
    return Error{.code = Errc::corrupt, .message = error.message}.in(describe(load));
  });
}

Result<OpenRejects> OpenRejects::find(const Home& home, const Table& table,
                                      std::optional<LoadId> load, Held held) {
  bool reads_held = false;
  if (load) {
    const LoadRecord record = HG_TRY(get_load(home.catalog(), *load));
    if (record.table != table.id) {
      return fail(Errc::not_found,
                  fmt::format("load {} is not a load of {}.", *load, table.name.brief()));
    }
    reads_held = held == Held::included && record.status == LoadStatus::held;
  }
  OpenRejects rejects(home, table);
  Snapshot snapshot = HG_TRY(read_snapshot(home.catalog(), table.id));
  if (reads_held) {
    // The loads of a held replace share their files, which only one of them holds.
    snapshot.files = HG_TRY(all_files(home.catalog(), table.id));
    std::erase_if(snapshot.files, [](const FileRecord& file) { return !file.held_by; });
  }
  for (const FileRecord& file : snapshot.files) {
    if (file.kind != FileKind::rejects || file.live_rows() == 0) continue;
    if (load && (*load < file.load_min || *load > file.load_max)) continue;
    HG_TRY(rejects.add_places(file, snapshot.commit, load));
  }
  std::ranges::stable_sort(rejects.places_, {},
                           [](const Place& place) { return std::pair(place.load, place.ordinal); });
  for (const Place& place : rejects.places_) {
    if (rejects.origins_.contains(place.load)) continue;
    Origin& origin = rejects.origins_[place.load];
    origin.load = HG_TRY(get_load(home.catalog(), place.load));
    origin.layout = HG_TRY(layout_of(origin.load));
  }
  return rejects;
}

Status OpenRejects::add_places(const FileRecord& file, CommitId as_of, std::optional<LoadId> load) {
  const auto file_index = static_cast<std::uint32_t>(files_.size());
  files_.push_back(file);
  const PositionSet closed = HG_TRY(deleted_positions(home_->catalog(), file.id, as_of));
  const ReadOptions options{
      .columns = std::vector{index_of(Lineage::ordinal), index_of(Lineage::load)},
      .except = &closed};
  return read_rows(*home_, *table_, file, options, [&](Batch& rejects, auto positions) {
    for (std::size_t row = 0; row < positions.size(); ++row) {
      const Place place{.load = column_of(rejects, Lineage::load).integers[row],
                        .ordinal = column_of(rejects, Lineage::ordinal).integers[row],
                        .file = file_index,
                        .position = positions[row]};
      if (!load || place.load == load) places_.push_back(place);
    }
    return Status();
  });
}

Result<std::vector<OpenReject>> OpenRejects::read(std::span<const Place> places) const {
  // By file, the position of each place and its index.
  std::map<std::uint32_t, std::vector<std::pair<Position, std::uint32_t>>> wanted;
  for (std::uint32_t index = 0; index < places.size(); ++index) {
    wanted[places[index].file].emplace_back(places[index].position, index);
  }
  std::vector<OpenReject> found(places.size());
  for (auto& [file_index, its] : wanted) {
    if (!std::ranges::is_sorted(its)) std::ranges::sort(its);
    PositionSet only;
    for (const auto& [position, index] : its) only.add(position);
    const FileRecord& file = files_[file_index];
    auto next = its.begin();
    HG_TRY(read_rows(*home_, *table_, file, {.only = &only}, [&](Batch& rejects, auto positions) {
      for (std::size_t row = 0; row < positions.size(); ++row) {
        Reject reject = reject_at(rejects, row);
        reject.record = column_of(rejects, RejectColumn::record).texts[row];
        reject.file = origins_.at(reject.load).load.file;
        found[next++->second] = {
            .reject = std::move(reject), .file = file.id, .position = positions[row]};
      }
      return Status();
    }));
  }
  return found;
}

Status OpenRejects::for_each(const Sink& sink) const {
  const auto same_load = [](const OpenReject& left, const OpenReject& right) {
    return left.reject.load == right.reject.load;
  };
  for (const auto places : places_ | std::views::chunk(rejects_in_memory_max)) {
    const std::vector<OpenReject> rejects = HG_TRY(read(places));
    for (const auto of_one_load : rejects | std::views::chunk_by(same_load)) {
      HG_TRY(sink(origins_.at(of_one_load.front().reject.load), of_one_load));
    }
  }
  return {};
}

}  // namespace headgate
