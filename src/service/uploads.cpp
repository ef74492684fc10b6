#include "service/uploads.h"

#include <fmt/format.h>

#include <algorithm>

#include "catalog/granted.h"
#include "catalog/leases.h"
#include "catalog/states.h"
#include "cqube/arrivals.h"
#include "cqube/shelves.h"
#include "load/verdict.h"
#include "source/files/words.h"
#include "value/text.h"
#include "work/log.h"

namespace headgate {
namespace {

/// Its states are the queue: from a spool's name to `LOAD FOLDER_ID`, where the id may be empty.
constexpr std::string_view queue_job = "system/uploads";
/// The ledger's source for a table that has no folder.
constexpr std::string_view upload_source = "upload";

std::string reason_to_refuse(std::string_view name, const Contract& contract) {
  if (std::string reason = reason_to_distrust(name); !reason.empty()) return reason;
  if (!is_utf8(name)) return "Its name is not UTF-8.";
  return reason_to_ignore({.name = std::string(name), .found_in_folder = true}, contract);
}

Result<Upload> checked(Upload upload, const Table& table) {
  upload.table = table.id;
  const std::string reason = upload.folder ? reason_to_ignore_drop(upload.name)
                                           : reason_to_refuse(upload.name, *table.contract);
  if (reason.empty()) return upload;
  return fail(Errc::usage, fmt::format("{} was not taken. {}", enquote(upload.name), reason));
}

Delivery delivery_of(const Upload& upload, const std::shared_ptr<Spool>& spool) {
  Delivery delivery{
      .table = upload.table, .bytes = spool->bytes(), .holds_resends = upload.folder.has_value()};
  Arrival& arrival = delivery.arrival;
  arrival.source = upload.folder ? upload.folder->source() : upload_source;
  arrival.path = arrival.name = upload.name;
  if (upload.known_by) arrival.path = upload.known_by->hex();
  arrival.sender = upload.sender;
  arrival.time = upload.time;
  arrival.open = [spool] { return spool->open(); };
  if (upload.is_cqube) {
    arrival.source = cqube::csv_source;
    cqube::prepare_arrival(arrival);
  }
  return delivery;
}

/// A queued upload, as the catalog has it.
struct Queued {
  std::string spool;
  LoadRecord load;
  std::optional<DropFolder> folder;

  [[nodiscard]] static Result<Queued> read(Catalog& catalog, const std::string& spool,
                                           std::string_view state) {
    Words words(state);
    return Queued{.spool = spool,
                  .load = HG_TRY(get_load(catalog, words.number())),
                  .folder = HG_TRY(find_drop_folder(catalog, words.rest()))};
  }

  [[nodiscard]] Result<std::unique_ptr<InputFile>> open(const Home& home) const {
    auto file = home.files().open(spool_path(home, spool));
    if (file ? (*file)->size() == load.bytes : file.error().code != Errc::not_found) {
      return std::move(file).transform_error(
          [](Error error) { return Error{Errc::unavailable, std::move(error.message)}; });
    }
    return fail(Errc::bad_input, "the uploaded bytes are no longer in the home. Send it again.");
  }

  /// Once `load` has been settled.
  [[nodiscard]] Status leave_queue(const Home& home) const {
    const std::string path = spool_path(home, spool);
    // Asking whether a file is abandoned can leave an empty one where it has just been archived.
    const auto file = home.files().open(path);
    if (folder && (!file || (*file)->size() > 0)) HG_TRY(archive_upload(home, *folder, load, path));
    if (load.source == cqube::csv_source) HG_TRY(cqube::keep_for_archive(home, load, path));
    Transaction transaction = HG_TRY(Transaction::begin(home.catalog(), Durability::unsynced));
    HG_TRY(remove_state(transaction, queue_job, spool));
    HG_TRY(transaction.commit());
    return home.files().remove(path);
  }
};

class Recovery final : public Job {
 public:
  Status work(Turn& turn) override {
    const Home& home = turn.home;
    // In this order: a spool that was abandoned can no longer join the queue.
    const std::vector<std::string> abandoned = HG_TRY(abandoned_spools(home));
    const auto queue = HG_TRY(list_states(home.catalog(), queue_job));
    for (const std::string& spool : abandoned) {
      if (!queue.contains(spool)) HG_TRY(home.files().remove(spool_path(home, spool)));
    }
    std::vector<Queued> orphans;
    for (const auto& [spool, state] : queue) {
      Queued queued = HG_TRY(Queued::read(home.catalog(), spool, state));
      // Whether another machine still works on it cannot be seen. If it does, it lands only once.
      const bool is_overdue =
          home.is_shared() && queued.load.arrived < home.clock().now() - worker_lifetime;
      if (is_overdue || std::ranges::binary_search(abandoned, spool) ||
          !HG_TRY(home.files().kind_of(spool_path(home, spool)))) {
        orphans.push_back(std::move(queued));
      }
    }
    // Small ones first, so that one team's huge file delays nobody. Each keeps its time of arrival.
    std::ranges::sort(orphans, {}, [](const Queued& queued) {
      return std::pair(queued.load.bytes > small_delivery_bytes_max, queued.load.id);
    });
    Status outcome;
    for (Queued& orphan : orphans) {
      if (Status settled = settle(turn, orphan); !settled) outcome = std::move(settled);
    }
    return outcome;
  }

 private:
  static Status settle(Turn& turn, Queued& queued) {
    const Home& home = turn.home;
    LoadRecord& entry = queued.load;
    if (entry.status != LoadStatus::queued) return queued.leave_queue(home);

    if (std::ranges::contains(HG_TRY(dropped_tables(home.catalog())), entry.table)) {
      mark_not_landed(entry, LoadStatus::failed, "Its table was dropped while it waited.");
      Transaction transaction = HG_TRY(Transaction::begin(home.catalog()));
      HG_TRY(put_load(transaction, entry));
      HG_TRY(transaction.commit());
      return queued.leave_queue(home);
    }
    Arrival arrival{.source = entry.source, .path = entry.path, .name = entry.file};
    arrival.open = [&] { return queued.open(home); };
    arrival.queued_as = entry.id;
    arrival.time = entry.time;
    LoadOptions options = turn.load_options();
    const bool is_cqube = entry.source == cqube::csv_source;
    if (is_cqube) cqube::prepare_arrival(arrival);
    options.holds_resends = entry.source != upload_source && !is_cqube;
    HG_TRY(load(home, entry.table, {&arrival, 1}, options, [&](const LoadOutcome& outcome) {
      entry = outcome.record;
      turn.on_outcome(outcome);
    }));
    return queued.leave_queue(home);
  }
};

}  // namespace

Result<Upload> Upload::to_folder(const Home& home, const Caller& caller, std::string_view folder_id,
                                 std::string name) {
  auto folder = HG_TRY(find_drop_folder(home.catalog(), folder_id));
  if (!folder || !caller.sees(folder->table)) {
    return fail(Errc::not_found, fmt::format("there is no folder {}. GET /v1/folders lists yours.",
                                             enquote(folder_id)));
  }
  const Table table = HG_TRY(get_table(home.catalog(), folder->table, caller, Right::write));
  return checked({.folder = std::move(folder), .name = std::move(name), .sender = caller.app},
                 table);
}

Result<Upload> Upload::to_table(const Home& home, const Caller& caller, const TableName& table,
                                std::string name) {
  const Table found = HG_TRY(get_table(home.catalog(), table, caller, Right::write));
  return checked({.folder = HG_TRY(drop_folder_of(home.catalog(), table)),
                  .name = std::move(name),
                  .sender = caller.app},
                 found);
}

Result<LoadRecord> load_upload(HomePool& homes, Intake& intake, const Upload& upload,
                               const std::shared_ptr<Spool>& spool) {
  // Nothing is promised before the commit, so the file itself need not be durable.
  HG_TRY(spool->close());
  LoadRecord load = HG_TRY(intake.deliver(delivery_of(upload, spool)));
  if (!upload.folder) return load;
  const Status archived = homes.borrow().and_then([&](const HomePool::Loan& home) {
    return archive_upload(*home, *upload.folder, load, spool->path());
  });
  if (!archived) log_line(fmt::format("load {}: {}", load.id, archived.error().message));
  return load;
}

Result<LoadRecord> queue_upload(HomePool& homes, Intake& intake, const Upload& upload,
                                const std::shared_ptr<Spool>& spool) {
  HG_TRY(spool->sync());
  const auto home = HG_TRY(homes.borrow());
  Catalog& catalog = home->catalog();
  Delivery delivery = delivery_of(upload, spool);
  const Reservation place = HG_TRY(reserve_loads(catalog, 1, home->clock().now()));
  Transaction transaction = HG_TRY(Transaction::begin(catalog));
  HG_TRY(put_load(transaction,
                  {.id = place.first,
                   .table = upload.table,
                   .source = delivery.arrival.source,
                   .path = delivery.arrival.path,
                   .file = upload.name,
                   .bytes = spool->bytes(),
                   .time = upload.time.value_or(stamp_in_name(upload.name).value_or(place.time)),
                   .arrived = place.time,
                   .sender = upload.sender}));
  HG_TRY(put_state(transaction, queue_job, spool->name(),
                   fmt::format("{} {}", place.first, upload.folder ? upload.folder->id : "")));
  LoadRecord entry = HG_TRY(get_load(catalog, place.first));
  spool->keep();
  HG_TRY(transaction.commit());

  delivery.arrival.queued_as = entry.id;
  intake.submit(std::move(delivery),
                [spool, folder = upload.folder](const Home* settled_in, Result<LoadRecord> load) {
                  // After a failure it stays in the queue, for the recovery job.
                  const Status left = load.and_then([&](const LoadRecord& settled) {
                    return Queued{spool->name(), settled, folder}.leave_queue(*settled_in);
                  });
                  if (!left && left.error().code != Errc::cancelled) log_line(left.error().message);
                });
  return entry;
}

JobPlan upload_recovery_plan() {
  return {.name = std::string(queue_job),
          .stage = Stage::source,
          .schedule = Schedule::every(5 * micros_in_second),
          .start = [](const Wake&) -> Result<std::unique_ptr<Job>> {
            return std::make_unique<Recovery>();
          }};
}

}  // namespace headgate
