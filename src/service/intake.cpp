#include "service/intake.h"

#include <fmt/format.h>

#include <chrono>
#include <future>
#include <set>
#include <utility>

#include "catalog/ledger_rolls.h"
#include "decode/decode.h"
#include "load/compacting.h"
#include "load/verdict.h"
#include "work/log.h"
#include "work/runner.h"

namespace headgate {
namespace {

/// Each that waits may keep a file open.
constexpr std::size_t waiting_for_table_max = 1000;
constexpr std::size_t waiting_max = 4000;
constexpr std::size_t threads_max = 4096;
/// Compaction waits for a burst of commits to end, or to reach this many. It then rewrites their
/// rows once, where merging as they came would take them through each size of file in turn.
constexpr std::size_t burst_commits_max = 64;
constexpr std::chrono::milliseconds burst_gap(100);

/// Frees a key that has expired, and refuses one that stands for other bytes.
Status check_key(const Home& home, const Delivery& delivery, const LoadRecord& earlier) {
  const Arrival& arrival = delivery.arrival;
  if (earlier.arrived < home.clock().now() - idempotency_key_lifetime) {
    Transaction transaction = HG_TRY(Transaction::begin(home.catalog(), Durability::unsynced));
    // Not by its number: if it has gone into a roll meanwhile, it would be entered twice.
    std::optional<LoadRecord> expired = HG_TRY(last_landed(home.catalog(), identity_of(earlier)));
    if (!expired || expired->id != earlier.id) return {};
    expired->path.clear();
    HG_TRY(put_load(transaction, *expired));
    return transaction.commit();
  }
  if (earlier.bytes == delivery.bytes &&
      earlier.hash == HG_TRY(hash_input(*HG_TRY(arrival.open()), 1))) {
    return {};
  }
  return fail(Errc::refused,
              fmt::format("this Idempotency-Key was used for other bytes, in load {}. Nothing was "
                          "loaded; give new records a new key.",
                          earlier.id));
}

}  // namespace

Intake::Intake(HomePool& homes, std::size_t workers, std::stop_token stop)
    : homes_(homes), workers_(workers), stop_(std::move(stop)), threads_(threads_max) {}

Status Intake::check_room(TableId table) {
  std::size_t for_table = 0;
  std::size_t in_all = 0;
  const std::scoped_lock guard(mutex_);
  for (const auto& [lane, parcels] : lanes_) {
    in_all += parcels.size();
    if (lane.table == table) for_table += parcels.size();
  }
  if (for_table < waiting_for_table_max && in_all < waiting_max) return {};
  return fail(Errc::unavailable, "too many loads are waiting. Send this again shortly.");
}

void Intake::submit(Delivery delivery, Receipt receipt) {
  const Lane lane{.table = delivery.table,
                  .is_large = delivery.bytes > small_delivery_bytes_max,
                  .holds_resends = delivery.holds_resends};
  const std::scoped_lock guard(mutex_);
  const auto [entry, is_new] = lanes_.try_emplace(lane);
  entry->second.push_back({.delivery = std::move(delivery), .receipt = std::move(receipt)});
  if (is_new) threads_.run([this, lane] { work(lane); });
}

Result<LoadRecord> Intake::deliver(Delivery delivery) {
  const auto outcome = std::make_shared<std::promise<Result<LoadRecord>>>();
  auto awaited = outcome->get_future();
  submit(std::move(delivery),
         [outcome](const Home*, Result<LoadRecord> load) { outcome->set_value(std::move(load)); });
  return awaited.get();
}

void Intake::work(Lane lane) {
  while (true) {
    std::vector<Parcel> parcels;
    {
      const std::scoped_lock guard(mutex_);
      parcels.swap(lanes_.at(lane));
      if (parcels.empty()) {
        lanes_.erase(lane);
        return;
      }
    }
    const Status loaded = load_parcels(lane, parcels);
    for (Parcel& parcel : parcels) {
      if (parcel.receipt) parcel.receipt(nullptr, std::unexpected(loaded.error()));
    }
  }
}

/// What has landed under each parcel's key. It ends before a key that comes again, which is judged
/// once its first use has been settled.
Result<std::vector<std::optional<LoadRecord>>> Intake::earlier_uses(
    const Home& home, std::span<const Parcel> parcels) {
  const auto reading = HG_TRY(ReadTransaction::begin(home.catalog()));
  std::vector<std::optional<LoadRecord>> uses;
  std::set<std::string_view> keys;
  for (const auto& [delivery, receipt] : parcels) {
    const Arrival& arrival = delivery.arrival;
    if (delivery.has_key && !keys.insert(arrival.path).second) break;
    const FileIdentity file{
        .table = delivery.table, .source = arrival.source, .path = arrival.path};
    uses.push_back(delivery.has_key ? HG_TRY(last_landed(home.catalog(), file)) : std::nullopt);
  }
  return uses;
}

/// Takes the receipt of each parcel that it settles, and succeeds only if that is all.
Status Intake::load_parcels(const Lane& lane, std::span<Parcel> parcels) {
  const auto home = HG_TRY(homes_.borrow());
  const LoadOptions options{.holds_resends = lane.holds_resends,
                            .compacts = false,
                            .workers = workers_,
                            .stop = stop_,
                            .yields = lane.is_large,
                            .on_warning = log_line};
  while (!parcels.empty()) {
    const std::vector<std::optional<LoadRecord>> uses = HG_TRY(earlier_uses(*home, parcels));
    std::vector<Arrival> arrivals;
    std::vector<Parcel*> taken;
    for (const std::optional<LoadRecord>& earlier : uses) {
      Parcel& parcel = parcels.front();
      parcels = parcels.subspan(1);
      if (const Status fit = earlier ? check_key(*home, parcel.delivery, *earlier) : Status();
          !fit) {
        std::exchange(parcel.receipt, nullptr)(nullptr, std::unexpected(fit.error()));
        continue;
      }
      arrivals.push_back(std::move(parcel.delivery.arrival));
      taken.push_back(&parcel);
    }
    auto next = taken.begin();
    HG_TRY(load(*home, lane.table, arrivals, options, [&](const LoadOutcome& outcome) {
      std::exchange((*next++)->receipt, nullptr)(home.get(), outcome.record);
    }));
    announce_commit();
    compact_soon(lane.table);
  }
  return {};
}

void Intake::compact_soon(TableId table) {
  const std::scoped_lock guard(mutex_);
  const auto [entry, is_new] = compacting_.try_emplace(table, 0);
  if (++entry->second == burst_commits_max) has_many_commits_.notify_all();
  if (is_new) threads_.run([this, table] { keep_compacted(table); });
}

void Intake::keep_compacted(TableId table) {
  std::unique_lock guard(mutex_);
  std::size_t& commits = compacting_.at(table);
  const auto are_many = [&] { return commits >= burst_commits_max; };
  while (commits > 0) {
    const std::size_t before = commits;
    has_many_commits_.wait_for(guard, stop_, burst_gap, are_many);
    if (stop_.stop_requested()) break;
    if (commits > before && !are_many()) continue;
    commits = 0;
    guard.unlock();
    if (const auto home = homes_.borrow()) {
      compact_if_due(**home, table, {.stop = stop_}, log_line);
    }
    guard.lock();
  }
  compacting_.erase(table);
}

}  // namespace headgate
