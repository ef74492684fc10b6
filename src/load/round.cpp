#include "load/round.h"

#include <fmt/format.h>

#include <algorithm>
#include <optional>

#include "load/wording.h"

namespace headgate {
namespace {

constexpr std::uint64_t small_file_bytes_max = 1 << 20;
constexpr std::uint64_t group_bytes_max = 16 << 20;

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

/// The reason why a file could not be read may quote a record, whose key nobody knows.
LoadRecord without_quotations(LoadRecord load) {
  const std::size_t first = load.message.find('"');
  if (load.status != LoadStatus::failed || first == std::string::npos) return load;
  load.message.replace(first, load.message.rfind('"') + 1 - first, "…");
  add_sentence(load.message, "What this quoted is not kept, since the table has erased keys.");
  return load;
}

}  // namespace

Result<std::vector<LoadOutcome>> Round::run(std::span<const Arrival> arrivals,
                                            std::size_t group_size_max) {
  HG_TRY(stage_group(arrivals, group_size_max));
  if (stager_.options.replace) {
    while (staged_.size() < arrivals.size()) {
      HG_TRY(stage_group(arrivals.subspan(staged_.size()), group_size_max));
    }
    judge_replace();
  }
  HG_TRY(commit());

  std::vector<LoadOutcome> outcomes;
  outcomes.reserve(staged_.size());
  for (Staged& staged : staged_) outcomes.push_back(std::move(staged.outcome));
  return outcomes;
}

Staged Round::open(const Arrival& arrival) const {
  const Table& table = stager_.table;
  Staged staged{.arrival = &arrival, .files = NewFiles(stager_.home)};
  LoadRecord& load = record_of(staged);
  load = {.table = table.id,
          .table_name = table.name.full(),
          .source = arrival.source,
          .path = arrival.path,
          .file = arrival.name,
          .contract_version = table.contract_version};

  if (const std::string reason = reason_to_ignore(arrival, *table.contract); !reason.empty()) {
    mark_not_landed(load, LoadStatus::ignored, reason);
  } else if (paths_.contains({arrival.source, arrival.path})) {
    mark_not_landed(load, LoadStatus::duplicate, "The same file is already part of this replace.");
  } else if (auto input = arrival.open()) {
    staged.input = *std::move(input);
  } else {
    mark_not_landed(load, LoadStatus::failed, input.error().message);
  }
  return staged;
}

Result<bool> Round::must_come_first(const Arrival& arrival) const {
  // It may be a stream, which cannot be opened twice.
  if (arrival.open && arrival.path.empty() && arrival.source.empty()) return true;
  if (stager_.options.replace) return false;
  // Its verdict depends on the fate of its namesake.
  if (paths_.contains({arrival.source, arrival.path})) return true;
  // The arrivals before it must be counted, and be read as of then, with the rows that it replaces.
  const Table& table = stager_.table;
  if (table.contract->on_changed_file != OnChangedFile::replace) return false;
  const FileIdentity file{.table = table.id, .source = arrival.source, .path = arrival.path};
  return HG_TRY(last_landed(stager_.home.catalog(), file)).has_value();
}

Status Round::stage_group(std::span<const Arrival> arrivals, std::size_t size_max) {
  const std::size_t first = staged_.size();
  std::uint64_t bytes = 0;
  for (const Arrival& arrival : arrivals.first(std::min(arrivals.size(), size_max))) {
    const bool is_first = staged_.size() == first;
    if (!is_first && HG_TRY(must_come_first(arrival))) break;

    Staged staged = open(arrival);
    const auto size = staged.input ? staged.input->size() : 0;
    const bool is_small = size && *size <= small_file_bytes_max;
    if (!is_first && !is_small) break;
    if (!size) can_repeat_ = false;
    if (!arrival.path.empty()) paths_.emplace(arrival.source, arrival.path);
    staged_.push_back(std::move(staged));
    bytes += size.value_or(0);
    if (!is_small || bytes >= group_bytes_max) break;
  }

  const std::span group = std::span(staged_).subspan(first);
  HG_TRY(number(group));
  files_.add(HG_TRY(stager_.stage(group)));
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
      staged.history =
          HG_TRY(FileHistory::read(catalog, identity_of(record_of(staged)), stager_.options));
    }
  }
  Reservation next = HG_TRY(reserve_loads(catalog, group.size(), stager_.home.clock().now()));
  for (Staged& staged : group) {
    LoadRecord& load = record_of(staged);
    load.id = next.first++;
    load.arrived = next.time++;
    load.time = staged.arrival->time.value_or(stamp_in_name(load.file).value_or(load.arrived));
  }
  return {};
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
      reason_to_hold_all(loads, *stager_.table.contract, stager_.home.clock().now());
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

Status Round::check_verdicts_stand() const {
  Catalog& catalog = stager_.home.catalog();
  const auto reading = HG_TRY(ReadTransaction::begin(catalog));
  HG_TRY(check_table_current(catalog, stager_.table));
  for (const Staged& staged : staged_) {
    const LoadRecord& load = staged.outcome.record;
    const auto history = HG_TRY(FileHistory::read(catalog, identity_of(load), stager_.options));
    if (!history.is_same(staged.history)) {
      return fail(Errc::conflict,
                  fmt::format("{} was loaded or undone meanwhile.", describe(load)));
    }
  }
  return {};
}

Result<std::optional<Landing>> Round::elect(const Landing::Cargo& cargo) {
  if (cargo.loads.empty()) return std::nullopt;
  auto landing = Landing::elect(stager_.home, stager_.table, cargo, stager_.options.workers);
  if (landing || landing.error().code != Errc::refused) return landing;
  if (staged_.size() > 1 && !stager_.options.replace) {
    return fail(Errc::bad_input, landing.error().message);
  }
  fail_all(cargo.loads, landing.error().message);
  return std::nullopt;
}

Status Round::commit() {
  const Home& home = stager_.home;
  Landing::Cargo cargo{.kind = stager_.options.replace ? CommitKind::replace : CommitKind::load,
                       .files = {files_.records().begin(), files_.records().end()}};
  std::vector<const LoadRecord*> others;
  std::vector<std::pair<LoadId, FileRecord>> held;
  for (Staged& staged : staged_) {
    LoadRecord& load = record_of(staged);
    if (staged.is_queued()) {
      load.status = status_on_landing(load);
      cargo.loads.push_back(&load);
      continue;
    }
    others.push_back(&load);
    for (const FileRecord& file : staged.files.records()) held.emplace_back(load.id, file);
    files_.add(std::move(staged.files));
  }
  HG_TRY(files_.sync_folder());

  const auto lock = HG_TRY(home.lock_table(stager_.table.id));
  HG_TRY(check_verdicts_stand());
  std::optional<Landing> landing = HG_TRY(elect(cargo));
  if (!landing) others.insert(others.end(), cargo.loads.begin(), cargo.loads.end());
  // Synced even for a duplicate: the load that it vouches for may have died before its own sync.
  Transaction transaction = HG_TRY(Transaction::begin(home.catalog()));
  HG_TRY(stager_.pin.confirm(transaction));
  if (landing) HG_TRY(landing->apply(transaction));
  for (const LoadRecord* load : others) {
    HG_TRY(put_load(transaction, stager_.erased.empty() ? *load : without_quotations(*load)));
  }
  for (const auto& [load, file] : held) HG_TRY(add_held_file(transaction, load, file));
  files_.keep();
  return transaction.commit();
}

}  // namespace headgate
