#include "load/staging.h"

#include <fmt/format.h>

#include <algorithm>
#include <vector>

#include "base/workers.h"
#include "decode/decode.h"
#include "load/export_format.h"
#include "load/expressions.h"
#include "load/mapping/stopped.h"
#include "load/reject_tally.h"
#include "load/wording.h"
#include "table/file_reader.h"
#include "table/file_series.h"

namespace headgate {
namespace {

/// For a whole group. A small file can unpack to any size; past this it gets files of its own.
constexpr std::int64_t group_memory_bytes_max = 96 << 20;
/// A further shared file pays for its syncs once there is this much input for it.
constexpr std::uint64_t shared_file_input_bytes_min = 4 << 20;

using MemoryBudget = std::atomic<std::int64_t>;

std::int64_t bytes_of(const Decoded& decoded) {
  return static_cast<std::int64_t>(memory_bytes_of(decoded.rows) +
                                   memory_bytes_of(decoded.tombstones) +
                                   memory_bytes_of(decoded.rejects));
}

/// Reads one arrival. With a budget it works on one thread, and in memory while that lasts.
class ArrivalReader {
 public:
  ArrivalReader(const Stager& stager, Staged& staged, MemoryBudget* budget)
      : stager_(stager), staged_(staged), load_(staged.outcome.record), budget_(budget) {
    if (budget != nullptr) own_writers_.emplace(stager.home, stager.table, stager.pin, 1);
    lanes_.resize(writers().workers());
  }

  /// An error is the home's. What is wrong with the input is the load's.
  Status run() {
    const Status read = read_input();
    staged_.input.reset();
    if (read) return {};
    if (is_passing(read.error())) return read;
    if (is_home_at_fault_ && read.error().code != Errc::bad_input) return read;
    staged_.in_memory.reset();
    staged_.files.discard();
    staged_.outcome.reject_groups.clear();
    mark_not_landed(load_, LoadStatus::failed, read.error().message);
    return writers().drop(load_.id);
  }

 private:
  /// What one worker has made.
  struct Lane {
    RejectTally rejects;
    std::uint64_t erased_rows = 0;
  };

  LoadWriters& writers() { return own_writers_ ? *own_writers_ : stager_.writers; }

  Status read_input() {
    const Arrival& arrival = *staged_.arrival;
    if (!arrival.decoder) HG_TRY(export_format::check_not_export(*staged_.input));
    HG_TRY(look_for_known_bytes());
    if (!staged_.is_queued()) return {};

    if (budget_ != nullptr) staged_.in_memory.emplace(*stager_.table.contract);
    const DecodeOptions options{.name = arrival.name,
                                .format = arrival.format,
                                .workers = lanes_.size(),
                                .on_progress = stager_.options.on_progress};
    const Expressions expressions = HG_TRY(Expressions::prepare(*stager_.table.contract));
    const DecodeReport report = HG_TRY((arrival.decoder ? arrival.decoder : decode)(
        expressions.contract(), *staged_.input, options,
        [&](std::size_t worker, Decoded& decoded) { return ours(take(worker, decoded)); }));
    HG_TRY(ours(expressions.status()));
    note(report);
    if (is_stopped_file(load_)) return ours(keep_only_rejects(report.layout));
    judge();
    return ours(finish(report.layout));
  }

  Status ours(Status status) {
    if (!status) is_home_at_fault_ = true;
    return status;
  }

  Status look_for_known_bytes() {
    const auto size = staged_.input->size();
    if (stager_.options.force || !size || !may_be_known(*size, staged_.history)) return {};
    load_.bytes = *size;
    load_.hash = HG_TRY(hash_input(*staged_.input, lanes_.size()));
    judge_hash(load_, staged_.history);
    if (!staged_.is_queued() && stager_.options.on_progress) stager_.options.on_progress(*size);
    return {};
  }

  Status take(std::size_t worker, Decoded& decoded) {
    Lane& lane = lanes_[worker];
    HG_TRY(check_not_stopped(stager_.options));
    lane.erased_rows += stager_.erased.remove_rows(decoded);
    decoded.stamp(load_.id, load_.time);
    lane.rejects.add(decoded.rejects);
    if (staged_.in_memory) *budget_ -= bytes_of(decoded);
    if (auto& memory = staged_.in_memory; memory && *budget_ >= 0) {
      memory->rows.append_copy(decoded.rows);
      memory->tombstones.append_copy(decoded.tombstones);
      memory->rejects.append_copy(decoded.rejects);
      return {};
    }
    HG_TRY(spill());
    return writers().write(worker, load_.id, decoded);
  }

  Status spill() {
    if (!staged_.in_memory) return {};
    HG_TRY(writers().write(0, load_.id, *staged_.in_memory));
    staged_.in_memory.reset();
    return {};
  }

  void note(const DecodeReport& report) {
    load_.hash = report.hash;
    load_.bytes = report.bytes;
    load_.read = report.read;
    load_.rejected = report.rejected;
    load_.layout = report.layout.to_json();
    for (const std::string& note : report.notes) add_sentence(load_.message, note);

    RejectTally rejects;
    for (const Lane& lane : lanes_) {
      rejects.add(lane.rejects);
      load_.rows_dropped += lane.erased_rows;
    }
    HG_ASSERT(rejects.count() == report.rejected);
    staged_.outcome.reject_groups = rejects.groups();
    for (RejectGroup& group : staged_.outcome.reject_groups) {
      for (Reject& example : group.examples) example.file = load_.file;
    }
  }

  /// The files of a replace are judged together, later.
  void judge() {
    if (stager_.options.replace) return;
    const Contract& contract = *stager_.table.contract;
    load_.replaces_file = staged_.history.landed && replaces_earlier(*staged_.arrival, contract);
    const std::string reason =
        reason_to_hold(load_, staged_.history, contract, stager_.home.clock().now());
    if (reason.empty()) return;
    mark_held(load_, reason);
    // A release decides that anew from the contract, which knows nothing of the arrival.
    load_.replaces_file = load_.replaces_file && staged_.arrival->replaces_earlier;
  }

  Status finish(const Layout& layout) {
    const bool may_name_erased = !stager_.erased.empty() && !staged_.outcome.reject_groups.empty();
    if (!staged_.is_queued() || may_name_erased) HG_TRY(spill());
    const bool shares_files = staged_.is_queued() && !may_name_erased && !own_writers_ &&
                              !is_stopped_file(load_) && !stager_.holds_resends();
    if (staged_.in_memory || shares_files) return {};
    staged_.files.add(HG_TRY(writers().take_out(load_.id)));
    return may_name_erased ? remove_erased_rejects(layout) : Status();
  }

  /// With no row left, the load fails as one whose every row is rejected does.
  Status keep_only_rejects(const Layout& layout) {
    load_.read = load_.rejected;
    load_.rows_dropped = 0;
    if (auto& memory = staged_.in_memory) {
      memory->rows.clear();
      memory->tombstones.clear();
    }
    HG_TRY(finish(layout));
    NewFiles rejects = staged_.files.take(FileKind::rejects);
    staged_.files.discard();
    staged_.files.add(std::move(rejects));
    return {};
  }

  /// Finding a reject's key takes the file's layout, which is known only at its end.
  Status remove_erased_rejects(const Layout& layout) {
    TableWriter writer(stager_.home, stager_.table, stager_.pin);
    const NewFiles unfiltered = staged_.files.take(FileKind::rejects);
    for (const FileRecord& file : unfiltered.records()) {
      HG_TRY(read_rows(stager_.home, stager_.table, file, {}, [&](Batch& rejects, auto) {
        load_.rejects_dropped += stager_.erased.remove_rejects(rejects, layout);
        return writer.write(FileKind::rejects, rejects);
      }));
    }
    return staged_.files.add(writer);
  }

  const Stager& stager_;
  Staged& staged_;
  LoadRecord& load_;
  MemoryBudget* budget_;
  /// With a budget, for what does not stay in memory.
  std::optional<LoadWriters> own_writers_;
  std::vector<Lane> lanes_;
  std::atomic<bool> is_home_at_fault_ = false;
};

/// Whether one is a resend depends on the fate of the one before.
Status hold_resends(const Stager& stager, std::span<Staged> group,
                    std::optional<LoadRecord> preceding) {
  for (Staged& staged : group) {
    LoadRecord& load = staged.outcome.record;
    if (!staged.is_queued()) continue;
    if (!is_resend(load, preceding)) {
      if (has_landed(status_on_landing(load))) preceding = load;
      continue;
    }
    mark_held(load, fmt::format("It has the same bytes as {}, so it is likely a resend.",
                                describe(*preceding)));
    if (!staged.in_memory) continue;
    TableWriter writer(stager.home, stager.table, stager.pin);
    HG_TRY(write_decoded(writer, *staged.in_memory));
    staged.in_memory.reset();
    HG_TRY(staged.files.add(writer));
  }
  return {};
}

Status write_from_memory(Staged& staged, LoadWriters& writers, std::size_t worker) {
  if (!staged.in_memory) return {};
  HG_TRY(writers.write(worker, staged.outcome.record.id, *staged.in_memory));
  staged.in_memory.reset();
  return {};
}

}  // namespace

bool is_passing(const Error& error) {
  return error.code == Errc::unavailable || error.code == Errc::cancelled;
}

Status check_not_stopped(const LoadOptions& options) {
  if (!options.stop.stop_requested()) return {};
  return fail(Errc::cancelled, "the load was stopped, and none of it has landed.");
}

bool replaces_earlier(const Arrival& arrival, const Contract& contract) {
  return arrival.replaces_earlier || contract.on_changed_file == OnChangedFile::replace;
}

Status Stager::stage(std::span<Staged> group, std::optional<LoadRecord> preceding) const {
  std::uint64_t input_bytes = 0;
  for (const Staged& staged : group) {
    if (staged.input) input_bytes += staged.input->size().value_or(0);
  }
  const std::size_t parts =
      std::clamp<std::size_t>(input_bytes / shared_file_input_bytes_min, 1, options.workers);
  // Records that need not wait are written while they are in the cache.
  const bool writes_at_once = parts == options.workers && !holds_resends();

  MemoryBudget budget = group_memory_bytes_max;
  HG_TRY(for_each_parallel(
      group.size(), options.workers, [&](std::size_t item, std::size_t worker) -> Status {
        Staged& staged = group[item];
        if (!staged.is_queued()) return {};
        HG_TRY(ArrivalReader(*this, staged, group.size() > 1 ? &budget : nullptr).run());
        return writes_at_once ? write_from_memory(staged, writers, worker) : Status();
      }));
  if (writes_at_once) return {};
  if (holds_resends()) HG_TRY(hold_resends(*this, group, std::move(preceding)));
  if (group.size() == 1) return {};
  return run_workers(parts, [&](std::size_t part) -> Status {
    for (std::size_t i = group.size() * part / parts; i < group.size() * (part + 1) / parts; ++i) {
      HG_TRY(write_from_memory(group[i], writers, part));
    }
    return {};
  });
}

}  // namespace headgate
