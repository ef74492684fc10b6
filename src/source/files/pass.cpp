#include "source/files/pass.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "catalog/home.h"
#include "decode/decode.h"
#include "load/verdict.h"

namespace headgate {
namespace {

/// Files are put away after so many, so that a backlog is seen to shrink.
constexpr std::size_t batch_files_max = 2048;
/// Smaller files share commits, and come in numbers that their hashes divide evenly.
constexpr std::uint64_t unclaimed_bytes_max = 1 << 20;

std::pair<Micros, std::string_view> age_of(const PlacedFile& file) {
  return {stamp_in_name(file.path).value_or(file.modified), file.path};
}

/// Files land in the order in which they were made, which decides between unstamped ones.
void sort_by_age(std::vector<FileDelivery>& deliveries) {
  std::vector<std::pair<std::pair<Micros, std::string_view>, FileDelivery*>> order;
  order.reserve(deliveries.size());
  for (FileDelivery& delivery : deliveries) order.emplace_back(age_of(delivery.file), &delivery);
  std::ranges::sort(order);
  std::vector<FileDelivery> sorted;
  sorted.reserve(order.size());
  for (const auto& each : order) sorted.push_back(std::move(*each.second));
  deliveries = std::move(sorted);
}

}  // namespace

bool FileSite::is_barred(const Home& home, std::string_view whole_path) const {
  const std::string& own = home.folder();
  const bool holds_home = path_within(place.root(), own) && !place.root().empty();
  return shelves.covers(whole_path) ||
         (holds_home && (whole_path == own || path_within(own, whole_path)));
}

std::optional<std::string_view> FileSite::own_path(const Home& home, const PlacedFile& file) const {
  const auto path = path_within(place.root(), file.path);
  if (!path || is_barred(home, file.path)) return std::nullopt;
  for (auto end = path->find('/'); rules.enters && end != std::string_view::npos;
       end = path->find('/', end + 1)) {
    if (!rules.enters(path->substr(0, end))) return std::nullopt;
  }
  return !rules.selects || rules.selects(*path, file) ? path : std::nullopt;
}

Result<std::vector<PlacedFile>> FileSite::list(const Home& home) const {
  return place.list([&](const std::string& folder) {
    const auto path = path_within(place.root(), folder);
    return path && !is_barred(home, folder) && (!rules.enters || rules.enters(*path));
  });
}

Arrival FileSite::arrival_for(const PlacedFile& file, std::string_view path,
                              const Contract& contract) const {
  Arrival arrival{.source = rules.job,
                  .path = std::string(path),
                  .name = std::string(path),
                  .found_in_folder = true,
                  .ignored_because = file.unfit_because};
  if (rules.prepare && file.unfit_because.empty()) rules.prepare(arrival);
  arrival.ignored_because = reason_to_ignore(arrival, contract);
  return arrival;
}

Status FilePass::scan() {
  const Micros began = steady_now();
  std::vector<PlacedFile> files = HG_TRY(site_.list(turn_.home));
  std::vector<std::string_view> present;
  for (const PlacedFile& file : files) {
    if (const auto path = path_within(site_.place.root(), file.path)) present.push_back(*path);
  }
  std::ranges::sort(present);
  for (auto entry = known_.begin(); entry != known_.end();) {
    const auto& [path, known] = *entry++;
    if (!std::ranges::binary_search(present, path)) HG_TRY(lose(path, known));
  }
  for (PlacedFile& file : files) HG_TRY(consider(std::move(file), Sight::scan));
  site_.settling.forget_unseen_since(began);
  return {};
}

Status FilePass::look_at(std::span<const std::string> paths, Sight sight) {
  site_.place.foresee(paths);
  for (const std::string& path : paths) {
    auto file = site_.place.find(path);
    if (!file) HG_TRY(tolerate(file.error()));
    if (auto found = std::move(file).value_or(std::nullopt)) {
      HG_TRY(consider(*std::move(found), sight));
    } else {
      site_.settling.forget(path);
    }
  }
  return {};
}

Status FilePass::consider(PlacedFile file, Sight sight) {
  const auto path = site_.own_path(turn_.home, file);
  if (path && !table_) table_ = HG_TRY(get_table(turn_.home.catalog(), site_.rules.table));
  if (path && sight != Sight::message && is_claimable(file, *path)) {
    if (!is_at_rest(file, *path)) claimable_.push_back(std::move(file));
    return {};
  }
  if (!path || taken_.contains(file.path) || (sight != Sight::message && !is_in_shard(*path))) {
    site_.settling.forget(file.path);
    return {};
  }
  if (site_.rules.is_shared) HG_TRY(recall_again(file, *path));
  if (const auto entry = known_.find(*path); entry != known_.end()) {
    if (entry->second.table == table_->id && HG_TRY(stands(file, *path, entry->second))) {
      site_.settling.forget(file.path);
      return put_away(file, *path);
    }
    if (entry->second.fate != Fate::unreadable) HG_TRY(lose(*path, entry->second));
  }

  Arrival arrival = site_.arrival_for(file, *path, *table_->contract);
  // A file may be closed under a name that is not taken, and then get its true one.
  const bool is_wanted = arrival.ignored_because.empty();
  const auto settled_at = site_.settling.see(site_.place, file, sight != Sight::scan && is_wanted);
  if (!settled_at) return {};
  // `run` has to wait for it anyway, so it reads meanwhile.
  if (*settled_at > steady_now() && !(turn_.is_only_turn && is_wanted)) return {};
  site_.settling.forget(file.path);
  taken_.insert(file.path);
  ready_.push_back(
      {.file = std::move(file), .arrival = std::move(arrival), .settled_at = *settled_at});
  return {};
}

bool FilePass::order_counts(std::string_view path) const {
  const Contract& contract = *table_->contract;
  return contract.primary_key.empty() ? site_.rules.holds_resends
                                      : !contract.order_by && !stamp_in_name(path);
}

bool FilePass::is_in_shard(std::string_view path) const {
  if (turn_.shards == 1) return true;
  return (order_counts(path) ? 0 : hash_block(path).low % turn_.shards) == turn_.shard;
}

bool FilePass::is_claimable(const PlacedFile& file, std::string_view path) const {
  // A file that has to settle must be watched by one server throughout.
  return turn_.shards > 1 && turn_.home.is_shared() && file.size > unclaimed_bytes_max &&
         !site_.place.shows_unfinished_files() && !order_counts(path);
}

bool FilePass::is_at_rest(const PlacedFile& file, std::string_view path) const {
  const auto entry = known_.find(path);
  if (entry == known_.end()) return false;
  const KnownFile& known = entry->second;
  return known.table == table_->id && known.version == file.version &&
         known.modified == file.modified && known.fate != Fate::unreadable &&
         known.fate != Fate::unwanted && !site_.shelves.takes(known.fate);
}

Status FilePass::recall_again(const PlacedFile& file, std::string_view path) {
  const auto entry = known_.find(path);
  if (entry != known_.end() && entry->second.version == file.version) return {};
  if (auto known = HG_TRY(recall_file(turn_.home.catalog(), site_.rules.job, path))) {
    known_.insert_or_assign(std::string(path), *std::move(known));
  }
  return {};
}

Result<bool> FilePass::stands(const PlacedFile& file, std::string_view path, KnownFile& known) {
  if (file.size != known.size || file.modified != known.modified) return false;
  if (known.fate == Fate::unwanted) {
    return !site_.arrival_for(file, path, *table_->contract).ignored_because.empty();
  }
  if (known.fate == Fate::unreadable) return !HG_TRY(hash_of(file)).has_value();

  const bool is_same_version = file.version == known.version;
  // After a crash, only its bytes can tell a file that was not moved from a namesake sent since.
  if (is_same_version && (known.is_confirmed || !site_.shelves.takes(known.fate))) return true;
  const auto hash = HG_TRY(get_load(turn_.home.catalog(), known.load)).hash;
  if (hash ? HG_TRY(hash_of(file)) != hash : !is_same_version) return false;
  known.version = file.version;
  known.is_confirmed = true;
  unsaved_paths_.emplace_back(path);
  return true;
}

Result<std::optional<Digest>> FilePass::hash_of(const PlacedFile& file) {
  const Result<Digest> hash =
      site_.place.open(file).and_then([](const auto& input) { return hash_input(*input, 1); });
  if (hash) return *hash;
  // A server shows the failed load instead, and must not slow down for one file.
  if (turn_.is_only_turn || !is_unreadable(hash.error())) HG_TRY(tolerate(hash.error()));
  return std::nullopt;
}

Status FilePass::finish() {
  HG_TRY(load_ready());
  std::ranges::sort(claimable_, {}, age_of);
  for (std::span left(claimable_); !left.empty(); left = left.subspan(1)) {
    Status loaded = load_unless_claimed(left.front());
    if (loaded) continue;
    // The servers' figures are added up.
    turn_.gauges["pending_files"] =
        std::ceil(static_cast<double>(left.size()) / static_cast<double>(turn_.shards));
    return loaded;
  }
  return {};
}

Status FilePass::load_unless_claimed(const PlacedFile& file) {
  const auto claim = HG_TRY(turn_.home.try_claim(site_.rules.job + " " + file.path));
  if (!claim) return {};
  // Since the listing, another server may have loaded it, and put it away.
  const std::string_view path = path_within(site_.place.root(), file.path).value_or("");
  HG_TRY(recall_again(file, path));
  if (is_at_rest(file, path)) return {};
  HG_TRY(look_at(std::span(&file.path, 1), Sight::message));
  return load_ready();
}

Status FilePass::load_ready() {
  HG_TRY(save());
  sort_by_age(ready_);
  for (std::span left(ready_); !left.empty();) {
    turn_.gauges["pending_files"] = static_cast<double>(left.size() + site_.settling.size());
    const std::span batch = left.first(std::min(left.size(), batch_files_max));
    HG_TRY(load_some(batch));
    left = left.subspan(batch.size());
  }
  ready_.clear();
  turn_.gauges["pending_files"] = static_cast<double>(site_.settling.size());
  return {};
}

Status FilePass::load_some(std::span<FileDelivery> deliveries) {
  LoadOptions options = turn_.load_options();
  options.holds_resends = site_.rules.holds_resends;
  const Status loaded =
      deliver(turn_, site_.place, table_->id, site_.rules.job, options, deliveries);
  for (FileDelivery& delivery : deliveries) {
    const std::string_view path = path_within(site_.place.root(), delivery.file.path).value_or("");
    if (delivery.outcome) {
      known_.insert_or_assign(std::string(path), *std::move(delivery.outcome));
      HG_TRY(put_away(delivery.file, path));
    } else {
      site_.settling.start_over(delivery.file.path);
    }
  }
  HG_TRY(save());
  return loaded;
}

Status FilePass::put_away(const PlacedFile& file, std::string_view path) {
  const auto entry = known_.find(path);
  const KnownFile& known = entry->second;
  if (!site_.shelves.takes(known.fate)) return {};
  const auto moved = site_.shelves.put_away(file, path, known.load, known.fate);
  if (!moved) return tolerate(moved.error());
  if (const auto& to = *moved) {
    copies_.push_back(
        {.load = known.load, .time = turn_.home.clock().now(), .size = file.size, .path = *to});
  }
  unsaved_paths_.emplace_back(path);
  known_.erase(entry);
  return {};
}

Status FilePass::lose(std::string_view path, const KnownFile& known) {
  const auto moved = site_.shelves.whereabouts(path, known.load, known.fate, known.size);
  if (!moved) HG_TRY(tolerate(moved.error()));
  if (const auto to = moved.value_or(std::nullopt)) {
    copies_.push_back(
        {.load = known.load, .time = turn_.home.clock().now(), .size = known.size, .path = *to});
  }
  known_.erase(unsaved_paths_.emplace_back(path));
  return {};
}

Status FilePass::save() {
  if (unsaved_paths_.empty()) return {};
  const std::string& owner = site_.rules.job;
  Transaction transaction = HG_TRY(Transaction::begin(turn_.home.catalog(), Durability::unsynced));
  for (const std::string& path : std::exchange(unsaved_paths_, {})) {
    const auto entry = known_.find(path);
    HG_TRY(entry == known_.end() ? forget_known_file(transaction, owner, path)
                                 : remember_file(transaction, owner, path, entry->second));
  }
  for (const ShelvedFile& copy : std::exchange(copies_, {})) {
    HG_TRY(site_.shelves.record(transaction, copy));
  }
  return transaction.commit();
}

Status FilePass::tolerate(const Error& error) {
  if (is_gone_or_changed(error)) return {};
  if (!is_unreadable(error)) return std::unexpected(error);
  if (trouble_) trouble_ = std::unexpected(error);
  return {};
}

}  // namespace headgate
