#include "load/round.h"

#include <fmt/format.h>

#include <algorithm>
#include <optional>

#include "base/workers.h"
#include "catalog/child_tables.h"
#include "load/mapping/stopped.h"
#include "load/wording.h"
#include "storage/memory_input.h"

namespace headgate {
namespace {

constexpr std::uint64_t small_file_bytes_max = 1 << 20;
constexpr std::uint64_t group_bytes_max = 16 << 20;
/// Groups go on sharing files and a commit up to these, so that their files need no merging.
constexpr std::uint64_t shared_bytes_max = 1 << 30;
/// An election counts losses for each pair of them.
constexpr std::size_t shared_arrivals_max = 1024;

LoadRecord& record_of(Staged& staged) {
  return staged.outcome.record;
}

/// Why the files of a replace must all wait, or nothing.
std::string reason_to_hold_all(std::span<LoadRecord* const> loads, const Contract& contract,
                               Micros now) {
  for (const LoadRecord* load : loads) {
    const std::string reason = reason_to_hold(*load, {}, contract, now);
    if (reason.empty()) continue;
    return loads.size() == 1 ? reason : fmt::format("In {}: {}", describe(*load), reason);
  }
  if (std::ranges::all_of(loads, [](const auto* load) { return load->read == load->rejected; })) {
    return "The replace has no rows to load, so it would empty the table.";
  }
  return {};
}

}  // namespace

Result<std::unique_ptr<Round>> Round::begin(const Home& home, TableId table,
                                            const LoadOptions& options) {
  // An erasure that is made after the pin was taken breaks it.
  Pin pin = HG_TRY(Pin::take(home, table));
  Table current = HG_TRY(get_table(home.catalog(), table));
  HG_TRY(check_not_child(home.catalog(), current, "Load"));
  auto round = std::make_unique<Round>(home, std::move(pin), std::move(current), options);
  // They point at the table, which must be in its place first.
  round->erased_ = HG_TRY(ErasedKeys::read(home.catalog(), round->table_));
  return round;
}

Round::Round(const Home& home, Pin pin, Table table, LoadOptions options)
    : pin_(std::move(pin)),
      table_(std::move(table)),
      erased_(table_, {}),
      options_(std::move(options)),
      writers_(home, table_, pin_, options_.workers),
      stager_{.home = home,
              .table = table_,
              .pin = pin_,
              .erased = erased_,
              .options = options_,
              .writers = writers_},
      files_(home) {}

Status Round::stage_all(std::span<const Arrival> arrivals) {
  takes_all_ = true;
  while (staged_.size() < arrivals.size()) {
    if (!staged_.empty() && !may_share_files(arrivals[staged_.size()])) HG_TRY(close_files());
    HG_TRY(stage_group(arrivals.subspan(staged_.size()), group_size_max));
  }
  HG_TRY(close_files());
  if (options_.replace) judge_replace();
  return {};
}

std::vector<LoadOutcome> Round::take_outcomes() {
  std::vector<LoadOutcome> outcomes;
  outcomes.reserve(staged_.size());
  for (Staged& staged : staged_) outcomes.push_back(std::move(staged.outcome));
  return outcomes;
}

Result<Staged> Round::open(const Arrival& arrival) const {
  Staged staged{.arrival = &arrival, .files = NewFiles(stager_.home)};
  LoadRecord& load = record_of(staged);
  load = {.table = table_.id,
          .table_name = table_.name.full(),
          .source = arrival.source,
          .path = arrival.path,
          .file = arrival.name,
          .contract_version = table_.contract_version,
          .sender = arrival.sender};
  if (arrival.queued_as) {
    LoadRecord entry = HG_TRY(get_load(stager_.home.catalog(), *arrival.queued_as));
    staged.was_settled = entry.status != LoadStatus::queued;
    if (staged.was_settled) {
      load = std::move(entry);
      return staged;
    }
    load.id = entry.id;
    load.arrived = entry.arrived;
    load.sender = entry.sender;
  }

  if (const std::string reason = reason_to_ignore(arrival, *table_.contract); !reason.empty()) {
    mark_not_landed(load, LoadStatus::ignored, reason);
  } else if (paths_.contains({arrival.source, arrival.path})) {
    mark_not_landed(load, LoadStatus::duplicate, "The same file is already part of this commit.");
  } else if (auto input = arrival.open ? arrival.open() : memory_input("")) {
    staged.input = *std::move(input);
  } else if (is_passing(input.error())) {
    return std::unexpected(input.error());
  } else {
    mark_not_landed(load, LoadStatus::failed, input.error().message);
  }
  return staged;
}

Result<bool> Round::must_come_first(const Arrival& arrival) const {
  // It may be a stream, which cannot be opened twice.
  if (arrival.open && arrival.path.empty() && arrival.source.empty()) return true;
  if (takes_all_) return false;
  // Its verdict depends on the fate of its namesake.
  if (paths_.contains({arrival.source, arrival.path})) return true;
  if (stager_.holds_resends() && arrival.source != staged_.back().arrival->source) return true;
  // The arrivals before it must be counted, and be read as of then, with the rows that it replaces.
  if (!replaces_earlier(arrival, *table_.contract)) return false;
  const FileIdentity file{.table = table_.id, .source = arrival.source, .path = arrival.path};
  return HG_TRY(last_landed(stager_.home.catalog(), file)).has_value();
}

bool Round::may_share_files(const Arrival& next) const {
  // A source's next file may be long in coming, and too many partitions must fail only one file.
  return options_.compacts && next.source.empty() && !stager_.holds_resends() &&
         !table_.contract->partition_by && open_bytes_ < shared_bytes_max;
}

Status Round::stage_some(std::span<const Arrival> arrivals, std::size_t size_max) {
  HG_TRY(stage_group(arrivals, size_max));
  while (size_max > 1 && can_repeat_ &&
         staged_.size() < std::min(arrivals.size(), shared_arrivals_max)) {
    const auto rest = arrivals.subspan(staged_.size());
    if (!may_share_files(rest.front()) || HG_TRY(must_come_first(rest.front()))) break;
    HG_TRY(stage_group(rest, std::min(size_max, shared_arrivals_max - staged_.size())));
  }
  return close_files();
}

Status Round::close_files() {
  return work_on(std::exchange(open_bytes_, 0), [&]() -> Status {
    files_.add(HG_TRY(writers_.finish()));
    return {};
  });
}

Status Round::work_on(std::uint64_t bytes, const std::function<Status()>& work) const {
  return options_.yields && bytes > small_file_bytes_max ? run_at_low_priority(work) : work();
}

Status Round::stage_group(std::span<const Arrival> arrivals, std::size_t size_max) {
  HG_TRY(check_not_stopped(options_));
  const std::size_t first = staged_.size();
  std::uint64_t bytes = 0;
  for (const Arrival& arrival : arrivals.first(std::min(arrivals.size(), size_max))) {
    const bool is_first = staged_.size() == first;
    if (!is_first && HG_TRY(must_come_first(arrival))) break;

    Staged staged = HG_TRY(open(arrival));
    const auto size = staged.input ? staged.input->size() : 0;
    // Nothing says how much a decoder with no input will give.
    const bool is_small = size && *size <= small_file_bytes_max && (arrival.open || !staged.input);
    if (!is_first && !is_small) break;
    if (!size) can_repeat_ = false;
    if (!arrival.path.empty()) paths_.emplace(arrival.source, arrival.path);
    staged_.push_back(std::move(staged));
    bytes += size.value_or(0);
    if (!is_small || bytes >= group_bytes_max) break;
  }

  const std::span group = std::span(staged_).subspan(first);
  HG_TRY(number(group));
  if (stager_.holds_resends()) {
    const std::string& source = group.front().arrival->source;
    preceding_ = HG_TRY(last_landed_from(stager_.home.catalog(), table_.id, source));
  }
  open_bytes_ += bytes;
  HG_TRY(work_on(bytes, [&] { return stager_.stage(group, preceding_); }));
  for (Staged& staged : group) {
    if (staged.is_queued()) files_.add(std::move(staged.files));
  }
  return {};
}

Status Round::number(std::span<Staged> group) const {
  Catalog& catalog = stager_.home.catalog();
  // The ledger comes first, so that a load's number is greater than that of the version it follows.
  {
    const auto reading = HG_TRY(ReadTransaction::begin(catalog));
    for (Staged& staged : group) {
      staged.history = HG_TRY(FileHistory::read(catalog, identity_of(record_of(staged)), options_));
    }
  }
  const auto count = static_cast<std::size_t>(
      std::ranges::count_if(group, [](Staged& staged) { return record_of(staged).id == 0; }));
  Reservation next;
  if (count > 0) next = HG_TRY(reserve_loads(catalog, count, stager_.home.clock().now()));
  for (Staged& staged : group) {
    if (staged.was_settled) continue;
    LoadRecord& load = record_of(staged);
    if (load.id == 0) {
      load.id = next.first++;
      load.arrived = next.time++;
    }
    load.time = staged.arrival->time.value_or(stamp_in_name(load.file).value_or(load.arrived));
  }
  return {};
}

const LoadRecord* Round::find_stopped(bool may_reject_all) const {
  for (const Staged& staged : staged_) {
    const LoadRecord& load = staged.outcome.record;
    const LoadStatus status =
        staged.is_queued() && !may_reject_all ? status_on_landing(load) : load.status;
    if (status == LoadStatus::failed || status == LoadStatus::held) return &load;
  }
  return nullptr;
}

void Round::abandon(const LoadRecord& stopped) {
  const auto has_rejects = [](Staged& it) { return it.is_queued() && record_of(it).rejected > 0; };
  // Rejects share files, so they stay only if all are of stopped files, which no replay can land.
  const bool keeps_rejects = std::ranges::all_of(
      staged_, [&](Staged& it) { return !has_rejects(it) || is_stopped_file(record_of(it)); });
  NewFiles rejects = files_.take(FileKind::rejects);
  files_.discard();
  if (keeps_rejects) files_.add(std::move(rejects));
  for (Staged& staged : staged_) {
    LoadRecord& load = record_of(staged);
    if (keeps_rejects && has_rejects(staged)) continue;
    if (staged.was_settled || (!staged.is_queued() && load.status != LoadStatus::held)) continue;
    std::string reason = load.status == LoadStatus::held ? reason_of_held(load) : "";
    if (load.id != stopped.id) {
      add_sentence(
          reason, fmt::format("It was to land together with {}, which failed.", describe(stopped)));
    } else if (staged.is_queued()) {
      const Reject first = staged.outcome.first_rejects(1).at(0);
      reason = fmt::format("Every row was rejected. Line {}: {}", first.line, first.message);
    }
    staged.files.discard();
    staged.outcome.reject_groups.clear();
    mark_not_landed(load, LoadStatus::failed, reason);
  }
}

void Round::judge_replace() {
  std::vector<LoadRecord*> loads;
  const LoadRecord* failed = nullptr;
  for (Staged& staged : staged_) {
    if (staged.is_queued()) loads.push_back(&record_of(staged));
    if (record_of(staged).status == LoadStatus::failed) failed = &record_of(staged);
  }
  if (loads.empty()) return;
  if (failed != nullptr) {
    fail_all(loads,
             fmt::format("The files of a replace land together, and {} failed. Send all again.",
                         describe(*failed)));
    return;
  }

  const auto place_of = [](const LoadRecord* load) {
    return Floor{.time = load->time, .load = load->id};
  };
  const Floor floor = place_of(std::ranges::min(loads, {}, place_of));
  for (LoadRecord* load : loads) load->floor = floor;
  const std::string reason =
      reason_to_hold_all(loads, *table_.contract, stager_.home.clock().now());
  if (reason.empty()) return;
  // They are settled together, so the first holds the files of all.
  std::ranges::find_if(staged_, &Staged::is_queued)->files.add(std::move(files_));
  for (LoadRecord* load : loads) mark_held(*load, reason);
}

void Round::fail_all(std::span<LoadRecord* const> loads, std::string_view reason) {
  files_.discard();
  for (LoadRecord* load : loads) mark_not_landed(*load, LoadStatus::failed, reason);
  for (Staged& staged : staged_) staged.outcome.reject_groups.clear();
}

}  // namespace headgate
