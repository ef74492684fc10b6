#include "table/read_ahead.h"

#include <array>
#include <atomic>
#include <semaphore>
#include <utility>
#include <vector>

#include "base/workers.h"

namespace headgate {
namespace {

/// Below this, a thread takes longer to start than it saves.
constexpr std::uint64_t file_rows_min = 16'384;

/// Carries batches from one thread to another, and their memory back.
class Conveyor {
 public:
  /// Leaves a used batch of the same layout in place of `rows`. Fails once the taker has.
  Status put(Batch& rows, std::span<const Position> positions) {
    if (has_taker_failed_) return fail(Errc::cancelled, "the rows are no longer wanted.");
    Slot& slot = next_free();
    for (std::size_t index = slot.rows.columns.size(); index < rows.columns.size(); ++index) {
      slot.rows.columns.push_back({.type = rows.columns[index].type});
    }
    std::swap(slot.rows, rows);
    slot.positions.assign(positions.begin(), positions.end());
    filled_.release();
    return {};
  }

  void end() {
    next_free().positions.clear();
    filled_.release();
  }

  /// Runs until end(), also after a failure, so that the other thread never waits in vain.
  Status take_all(const RowSink& sink) {
    Status outcome;
    for (std::size_t taken = 0;; ++taken) {
      filled_.acquire();
      Slot& slot = slots_[taken % slot_count];
      if (slot.positions.empty()) return outcome;
      if (outcome) outcome = sink(slot.rows, slot.positions);
      has_taker_failed_ = !outcome;
      free_.release();
    }
  }

 private:
  static constexpr std::size_t slot_count = 8;

  struct Slot {
    Batch rows;
    std::vector<Position> positions;
  };

  Slot& next_free() {
    free_.acquire();
    return slots_[put_count_++ % slot_count];
  }

  std::array<Slot, slot_count> slots_;
  std::counting_semaphore<> free_{slot_count};
  std::counting_semaphore<> filled_{0};
  std::size_t put_count_ = 0;
  std::atomic<bool> has_taker_failed_ = false;
};

}  // namespace

Status read_rows_ahead(const Home& home, const Table& table, const FileRecord& file,
                       const ReadOptions& options, const RowSink& sink) {
  if (file.rows < file_rows_min) return read_rows(home, table, file, options, sink);
  Conveyor conveyor;
  return run_workers(2, [&](std::size_t worker) {
    if (worker == 0) return conveyor.take_all(sink);
    const Status read =
        read_rows(home, table, file, options, std::bind_front(&Conveyor::put, &conveyor));
    conveyor.end();
    return read;
  });
}

}  // namespace headgate
