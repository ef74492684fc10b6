#pragma once

#include <compare>
#include <condition_variable>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <mutex>
#include <optional>
#include <span>
#include <stop_token>
#include <vector>

#include "base/result.h"
#include "catalog/home_pool.h"
#include "load/load.h"
#include "work/threads.h"

namespace headgate {

inline constexpr std::uint64_t small_delivery_bytes_max = 8 << 20;

/// What a client has sent for a table.
struct Delivery {
  TableId table = 0;
  Arrival arrival;
  std::uint64_t bytes = 0;
  /// As in LoadOptions.
  bool holds_resends = false;
  /// Its path is an idempotency key. While that lasts, other bytes under it are Errc::refused.
  bool has_key = false;
};

/// Loads deliveries. Those that come while a table commits share its next commit. No table waits
/// for another, no small delivery for a large one, and none for a compaction. Thread-safe.
class Intake {
 public:
  /// Told of the durable outcome, on another thread. `home` is null after an error.
  using Receipt = std::move_only_function<void(const Home* home, Result<LoadRecord> load)>;

  /// After `stop`, what has not been committed fails with Errc::cancelled.
  Intake(HomePool& homes, std::size_t workers, std::stop_token stop);

  /// Fails with Errc::unavailable if too many deliveries wait.
  [[nodiscard]] Status check_room(TableId table);
  void submit(Delivery delivery, Receipt receipt);
  /// Submits, and waits.
  [[nodiscard]] Result<LoadRecord> deliver(Delivery delivery);

 private:
  struct Lane {
    TableId table;
    bool is_large;
    bool holds_resends;

    auto operator<=>(const Lane&) const = default;
  };
  struct Parcel {
    Delivery delivery;
    Receipt receipt;
  };

  void work(Lane lane);
  [[nodiscard]] static Result<std::vector<std::optional<LoadRecord>>> earlier_uses(
      const Home& home, std::span<const Parcel> parcels);
  [[nodiscard]] Status load_parcels(const Lane& lane, std::span<Parcel> parcels);
  void compact_soon(TableId table);
  void keep_compacted(TableId table);

  HomePool& homes_;
  std::size_t workers_;
  std::stop_token stop_;
  std::mutex mutex_;
  /// A lane is listed for as long as a thread works it.
  std::map<Lane, std::vector<Parcel>> lanes_;
  /// For each table that a thread is to compact, the commits since its last compaction began.
  std::map<TableId, std::size_t> compacting_;
  std::condition_variable_any has_many_commits_;
  Threads threads_;
};

}  // namespace headgate
