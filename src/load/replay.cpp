#include "load/replay.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <ranges>
#include <vector>

#include "catalog/deletes.h"
#include "catalog/pins.h"
#include "load/compacting.h"
#include "load/corrections.h"
#include "load/erased_keys.h"
#include "load/expressions.h"
#include "load/landing.h"
#include "load/mapping/mapper.h"
#include "load/mapping/stopped.h"
#include "load/new_files.h"
#include "load/open_rejects.h"
#include "load/reject_tally.h"
#include "load/wording.h"

namespace headgate {
namespace {

using Origin = OpenRejects::Origin;

/// Rejects of one load that are read again under one layout.
struct Bundle {
  Layout layout;
  std::vector<std::string_view> records;
  std::vector<const OpenReject*> rejects;
};

/// Runs under the table's lock, so that no other replay can land the same rejects.
class Replayer {
 public:
  Replayer(const Home& home, const Table& table, const Pin& pin, const ErasedKeys& erased,
           const Corrections* corrections, LoadRecord load)
      : home_(home),
        table_(table),
        pin_(pin),
        erased_(erased),
        corrections_(corrections),
        load_(std::move(load)),
        writer_(home, table, pin),
        decoded_(*table.contract) {}

  Status try_again(const Origin& origin, std::span<const OpenReject> rejects, std::size_t workers) {
    std::vector<Bundle> bundles;
    const auto add = [&](const OpenReject& open, const Layout& layout, std::string_view record) {
      auto bundle = std::ranges::find(bundles, layout, &Bundle::layout);
      if (bundle == bundles.end()) bundle = bundles.insert(bundle, {.layout = layout});
      bundle->records.push_back(record);
      bundle->rejects.push_back(&open);
    };
    std::vector<std::optional<Retry>> retries;
    if (corrections_ == nullptr) {
      for (const OpenReject& open : rejects) add(open, origin.layout, open.reject.record);
    } else {
      retries = corrections_->retries_for(rejects, origin.layout, workers);
      for (const auto& [open, retry] : std::views::zip(rejects, retries)) {
        if (retry) add(open, retry->layout, retry->record);
      }
    }
    for (const Bundle& bundle : bundles) HG_TRY(try_bundle(origin, bundle));
    return {};
  }

  Result<LoadOutcome> commit(std::size_t workers) {
    NewFiles files(home_);
    HG_TRY(files.add(writer_));
    HG_TRY(files.sync_folder());

    sum_up();
    Landing::Cargo cargo{.kind = CommitKind::replay,
                         .files = {files.records().begin(), files.records().end()},
                         .loads = {&load_}};
    for (auto& [id, load] : revived_) cargo.revived.push_back(&load);
    Landing landing = HG_TRY(Landing::elect(home_, table_, std::move(cargo), workers));

    Transaction transaction = HG_TRY(Transaction::begin(home_.catalog()));
    HG_TRY(pin_.confirm(transaction));
    const CommitId commit = HG_TRY(landing.apply(transaction));
    for (const auto& [file, positions] : closed_) {
      HG_TRY(add_delete(transaction, commit, file, positions, load_.id));
    }
    files.keep();
    HG_TRY(transaction.commit());
    return LoadOutcome{.record = load_, .reject_groups = still_bad_.groups()};
  }

 private:
  Status try_bundle(const Origin& from, const Bundle& bundle) {
    const LoadRecord& origin = from.load;
    const Expressions expressions = HG_TRY(Expressions::prepare(*table_.contract));
    load_.read += bundle.records.size();
    if (is_stopped_file(origin)) {
      keep_all_open(bundle, {.rule = "ON_ERROR",
                             .message = "none of its file has loaded, so it cannot land alone. "
                                        "Correct the file, or COPY it with ON_ERROR = CONTINUE."});
      return {};
    }
    std::vector<std::int64_t> ordinals;
    ordinals.reserve(bundle.rejects.size());
    for (const OpenReject* open : bundle.rejects) ordinals.push_back(open->reject.ordinal);
    const Contract& contract =
        from.layout.skips_expressions ? *table_.contract : expressions.contract();
    const Status read =
        reread_any(contract, bundle.layout, bundle.records, decoded_, {.ordinals = ordinals});
    HG_TRY(expressions.status());
    if (!read && read.error().code != Errc::bad_input) return read;
    if (!read) {
      keep_all_open(bundle, {.rule = "header", .message = read.error().message});
      return {};
    }

    decoded_.stamp(origin.id, origin.time);
    for (std::size_t row = 0; row < decoded_.rejects.size(); ++row) {
      keep_open(source_of(bundle, decoded_.rejects, row).reject, reject_at(decoded_.rejects, row));
    }
    decoded_.rejects.clear();
    close(bundle, decoded_.rows);
    close(bundle, decoded_.tombstones);
    load_.rows_dropped += erased_.remove_rows(decoded_);
    if (decoded_.record_count() > 0 && origin.status == LoadStatus::failed) {
      revived_.try_emplace(origin.id, origin).first->second.status = LoadStatus::partial;
    }
    return write_decoded(writer_, decoded_);
  }

  static const OpenReject& source_of(const Bundle& bundle, const Batch& batch, std::size_t row) {
    const std::int64_t index = column_of(batch, Lineage::ordinal).integers[row];
    return *bundle.rejects[static_cast<std::size_t>(index)];
  }

  void keep_open(const Reject& first, Reject now) {
    now.load = first.load;
    now.file = first.file;
    now.line = first.line;
    now.ordinal = first.ordinal;
    still_bad_.add(now);
  }

  void keep_all_open(const Bundle& bundle, const Reject& now) {
    for (const OpenReject* open : bundle.rejects) keep_open(open->reject, now);
  }

  /// Gives each row the place that its reject had.
  void close(const Bundle& bundle, Batch& rows) {
    for (std::size_t row = 0; row < rows.size(); ++row) {
      const OpenReject& open = source_of(bundle, rows, row);
      column_of(rows, Lineage::ordinal).integers[row] = open.reject.ordinal;
      column_of(rows, Lineage::line).integers[row] = open.reject.line;
      closed_[open.file].add(open.position);
    }
    column_of(rows, Lineage::replay).assign_integer(rows.size(), load_.id);
  }

  void sum_up() {
    // Its rejects are stored under the loads that first read them.
    load_.rejected = load_.rejects_dropped = still_bad_.count();
    load_.status = load_.rejected == 0 ? LoadStatus::loaded : LoadStatus::partial;
    if (corrections_ != nullptr && corrections_->size() > load_.read) {
      add_sentence(load_.message, fmt::format("Passed over {} of the file with no open reject.",
                                              counted(corrections_->size() - load_.read, "row")));
    } else if (load_.read == 0) {
      add_sentence(load_.message, "There were no rejects to try.");
    }
    if (load_.rejected > 0) {
      add_sentence(load_.message, fmt::format("Left {} open.", counted(load_.rejected, "reject")));
    }
  }

  const Home& home_;
  const Table& table_;
  const Pin& pin_;
  const ErasedKeys& erased_;
  const Corrections* corrections_;
  LoadRecord load_;
  TableWriter writer_;
  Decoded decoded_;
  RejectTally still_bad_;
  std::map<FileId, PositionSet> closed_;
  std::map<LoadId, LoadRecord> revived_;
};

Result<Corrections> read_corrections(const Home& home, const Table& table, FileSystem& files,
                                     const std::string& path) {
  Corrections corrections = HG_TRY(Corrections::read(files, path, *table.contract));
  for (const LoadId id : corrections.loads()) {
    const LoadRecord load = HG_TRY(get_load(home.catalog(), id));
    if (load.table == table.id) continue;
    return fail(Errc::refused,
                fmt::format("the file has rejects of load {}, which is not a load of {}.", id,
                            table.name.brief()));
  }
  return corrections;
}

Result<LoadOutcome> replay_under_lock(const Home& home, TableId table_id,
                                      const ReplayOptions& options) {
  const auto lock = HG_TRY(home.lock_table(table_id));
  const Pin pin = HG_TRY(Pin::take(home, table_id));
  const Table table = HG_TRY(get_table(home.catalog(), table_id));
  const ErasedKeys erased = HG_TRY(ErasedKeys::read(home.catalog(), table));
  std::optional<Corrections> corrections;
  if (options.from)
    corrections = HG_TRY(read_corrections(home, table, *options.files, *options.from));
  const OpenRejects rejects = HG_TRY(OpenRejects::find(home, table, options.load));

  const Reservation number = HG_TRY(reserve_loads(home.catalog(), 1, home.clock().now()));
  Replayer replayer(home, table, pin, erased, corrections ? &*corrections : nullptr,
                    {.id = number.first,
                     .table = table.id,
                     .table_name = table.name.full(),
                     .file = options.name.value_or(options.from.value_or("replay")),
                     .time = number.time,
                     .arrived = number.time,
                     .contract_version = table.contract_version,
                     .is_replay = true,
                     .sender = options.sender});
  HG_TRY(rejects.for_each([&](const Origin& origin, auto some) {
    return replayer.try_again(origin, some, options.workers);
  }));
  return replayer.commit(options.workers);
}

}  // namespace

Result<LoadOutcome> replay(const Home& home, TableId table, const ReplayOptions& options) {
  LoadOutcome outcome = HG_TRY(replay_under_lock(home, table, options));
  compact_if_due(home, table, {.workers = options.workers});
  return outcome;
}

}  // namespace headgate
