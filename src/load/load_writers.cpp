#include "load/load_writers.h"

#include <algorithm>

#include "base/workers.h"
#include "table/file_reader.h"
#include "table/index.h"

namespace headgate {

LoadWriters::LoadWriters(const Home& home, const Table& table, const Pin& pin, std::size_t workers)
    : home_(home), table_(table), pin_(pin), loads_(workers), closed_(home) {
  while (writers_.size() < workers) writers_.emplace_back(home, table, pin);
}

Status LoadWriters::write(std::size_t worker, LoadId load, const Decoded& decoded) {
  Loads& loads = loads_[worker];
  loads = {.first = loads.first != 0 ? loads.first : load, .last = load};
  return write_decoded(writers_[worker], decoded);
}

Result<NewFiles> LoadWriters::take_out(LoadId load) {
  const auto has_others = [&](const Loads& loads) {
    return loads.first != 0 && loads.first != load;
  };
  if (std::ranges::none_of(loads_, has_others)) return close_open_files();
  TableWriter own(home_, table_, pin_);
  HG_TRY(separate(load, &own));
  NewFiles files(home_);
  HG_TRY(files.add(own));
  return files;
}

Status LoadWriters::drop(LoadId load) {
  for (std::size_t worker = 0; worker < workers(); ++worker) {
    if (loads_[worker].first != load) continue;
    writers_[worker] = TableWriter(home_, table_, pin_);
    loads_[worker] = {};
  }
  return separate(load, nullptr);
}

Status LoadWriters::separate(LoadId load, TableWriter* own) {
  if (!std::ranges::contains(loads_, load, &Loads::last)) return {};
  const NewFiles mixed = HG_TRY(close_open_files());
  TableWriter others(home_, table_, pin_);
  for (const FileRecord& file : mixed.records()) {
    PositionSet its;
    for (const Run& run : HG_TRY(read_runs(home_, file))) {
      if (run.load == load) its.add_range(run.begin, run.end);
    }
    const auto copy = [&](const ReadOptions& which, TableWriter& to) {
      return read_rows(home_, table_, file, which,
                       [&](Batch& rows, auto) { return to.write(file.kind, rows); });
    };
    HG_TRY(copy({.except = &its}, others));
    if (own != nullptr) HG_TRY(copy({.only = &its}, *own));
  }
  return closed_.add(others);
}

Result<NewFiles> LoadWriters::close_open_files() {
  std::vector<TableWriter*> used;
  std::vector<NewFiles> parts;
  for (std::size_t worker = 0; worker < workers(); ++worker) {
    if (std::exchange(loads_[worker], {}).first == 0) continue;
    used.push_back(&writers_[worker]);
    parts.emplace_back(home_);
  }
  HG_TRY(run_workers(used.size(), [&](std::size_t part) { return parts[part].add(*used[part]); }));
  NewFiles files(home_);
  for (NewFiles& part : parts) files.add(std::move(part));
  return files;
}

Result<NewFiles> LoadWriters::finish() {
  closed_.add(HG_TRY(close_open_files()));
  return std::move(closed_);
}

}  // namespace headgate
