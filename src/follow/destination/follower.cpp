#include "follow/destination/follower.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <numeric>

#include "catalog/commits.h"
#include "catalog/cursors.h"
#include "follow/destination/copies.h"
#include "follow/destination/row_checksum.h"
#include "follow/destination/row_screen.h"
#include "follow/destination/sent_keys.h"
#include "load/wording.h"

namespace headgate {
namespace {

/// Gives the sink those of the rows that the warehouse can hold, and counts the others.
Result<std::int64_t> read_fitting(const Home& home, const Table& table, Dialect dialect,
                                  std::span<const FileRows> rows,
                                  const std::function<Status(Batch&)>& sink) {
  std::vector<std::size_t> columns(table.field_ids.size());
  std::ranges::iota(columns, 0);
  RowScreen screen(*table.contract, dialect);
  std::size_t misfits = 0;
  HG_TRY(read_changed_rows(home, table, rows, columns, [&](Batch& batch, auto /*positions*/) {
    misfits += screen.sift(batch);
    return batch.size() > 0 ? sink(batch) : Status();
  }));
  return static_cast<std::int64_t>(misfits);
}

}  // namespace

Result<std::vector<NamedTable>> followed_tables(Catalog& catalog, const Destination& destination,
                                                const std::optional<TableName>& only) {
  std::vector<NamedTable> tables = HG_TRY(list_table_names(catalog));
  std::erase_if(tables, [&](const NamedTable& table) {
    return !destination.follows(table.name) || (only && table.name != only);
  });
  if (only && tables.empty()) {
    return fail(Errc::not_found, fmt::format("the destination {} delivers no table {}.",
                                             destination.name, only->brief()));
  }
  return tables;
}

Follower::Follower(const Home& home, const Destination& destination, Warehouse& warehouse, Pin pin)
    : home_(home), destination_(destination), warehouse_(warehouse), pin_(std::move(pin)) {}

Result<Follower> Follower::begin(const Home& home, const Destination& destination,
                                 Warehouse& warehouse, TableId table) {
  Catalog& catalog = home.catalog();
  const auto cursor = HG_TRY(find_cursor(catalog, destination.job(), table));
  Follower follower(home, destination, warehouse, HG_TRY(Pin::take(home, table, cursor)));
  follower.origin_ = HG_TRY(home_id(catalog)) + "/" + destination.name;

  const auto reading = HG_TRY(ReadTransaction::begin(catalog));
  follower.last_ = HG_TRY(last_commit(catalog));
  follower.table_ = HG_TRY(get_table(catalog, table));
  follower.target_ = warehouse.target_of(follower.table_.name);
  follower.state_ = HG_TRY(DeliveryState::read(catalog, destination.job(), table));
  if (HG_TRY(last_erasure_after(catalog, table, follower.state_.delivered()))) {
    follower.state_.must_purge = true;
  }
  return follower;
}

Status Follower::catch_up(std::span<const std::string> readers, bool is_thorough) {
  if (state_.cursor && !is_thorough) {
    const auto commits = HG_TRY(commits_of(home_.catalog(), table_.id, *state_.cursor));
    if (std::ranges::all_of(commits,
                            [](const Commit& each) { return each.kind == CommitKind::compact; })) {
      state_.cursor = last_;
      return remember();
    }
  }
  HG_TRY(inspect(false));
  HG_TRY(note_copy(home_.catalog(), destination_, table_.name, target_));
  if (found_.unfinished) {
    const bool can_finish =
        position_ && *found_.unfinished > *position_ && *found_.unfinished <= last_;
    HG_TRY(can_finish ? send_changes(*found_.unfinished) : send_all());
    HG_TRY(inspect(false));
  }
  HG_TRY(send_changes(last_));
  return settle(readers, is_thorough || was_rebuilt_);
}

Status Follower::resync(std::span<const std::string> readers) {
  HG_TRY(inspect(true));
  HG_TRY(note_copy(home_.catalog(), destination_, table_.name, target_));
  HG_TRY(send_all());
  return settle(readers, true);
}

Status Follower::inspect(bool takes_over) {
  found_ = HG_TRY(warehouse_.inspect(target_));
  was_reached_ = true;
  mark_ = found_.mark.and_then(TableMark::parse);
  previous_.reset();
  position_.reset();
  if (!found_.exists) return {};
  HG_TRY(check_owner(takes_over));
  if (!mark_ || mark_->origin != origin_ || mark_->table != table_.id) return {};
  Catalog& catalog = home_.catalog();
  const bool is_our_past = mark_->commit > 0 && mark_->commit <= last_ &&
                           HG_TRY(get_commit(catalog, mark_->commit)).time == mark_->time;
  if (!is_our_past) return {};
  previous_ = HG_TRY(table_at_version(catalog, table_.id, mark_->contract_version));
  if (!state_.cursor) return {};
  if (state_.mark && state_.mark->text() == mark_->text()) {
    position_ = state_.cursor;
  } else if (mark_->commit >= *state_.cursor) {
    position_ = mark_->commit;
  }
  return {};
}

Status Follower::check_owner(bool takes_over) const {
  const auto refuse = [&](std::string_view why) {
    return fail(Errc::refused, fmt::format("{} {}", place(), why));
  };
  if (!found_.mark) {
    return refuse(
        "exists already, and Headgate did not create it. Rename it, or give the destination "
        "another \"schema\".");
  }
  const bool is_from_here = mark_ && mark_->origin == origin_;
  if (is_from_here && mark_->source == table_.name.full()) return {};
  if (is_from_here) {
    for (const NamedTable& other : HG_TRY(followed_tables(home_.catalog(), destination_))) {
      if (other.name.full() != mark_->source) continue;
      return refuse(fmt::format("already takes {}. Give one of the two a destination of its own.",
                                mark_->source));
    }
  }
  if (takes_over) return {};
  return refuse(
      fmt::format("was filled from another home, destination or table. To replace its "
                  "rows, run `headgate destination resync {}`.",
                  destination_.name));
}

Status Follower::send_changes(CommitId to) {
  if (!position_ || !mark_ || mark_->shape != shape_of(table_)) return send_all();
  // A replace changes most rows, and must show at one stroke in every warehouse.
  const auto commits = HG_TRY(commits_of(home_.catalog(), table_.id, *position_));
  if (std::ranges::any_of(commits, [&](const Commit& each) {
        return each.kind == CommitKind::replace && each.id <= last_;
      })) {
    return send_all();
  }
  const Changes changes = HG_TRY(changes_between(home_, table_, position_, to));
  const bool can_remove = !table_.contract->primary_key.empty() || warehouse_.removes_by_value();
  if (!changes.removed.empty() && !can_remove) return send_all();
  if (!changes.empty() || found_.unfinished || mark_->contract_version != table_.contract_version) {
    return send(TableDelivery::Mode::change, changes, to);
  }
  state_.cursor = to;
  state_.mark = mark_;
  return remember();
}

Status Follower::send_all() {
  const bool is_alike = mark_ && mark_->shape == shape_of(table_);
  was_rebuilt_ = true;
  if (!found_.exists) state_.must_purge = false;
  return send(is_alike ? TableDelivery::Mode::refill : TableDelivery::Mode::rebuild,
              HG_TRY(changes_between(home_, table_, std::nullopt, last_)), last_);
}

Status Follower::send(TableDelivery::Mode mode, const Changes& changes, CommitId to) {
  TableMark mark{.origin = origin_,
                 .source = table_.name.full(),
                 .dialect = warehouse_.dialect(),
                 .table = table_.id,
                 .commit = to,
                 .time = HG_TRY(get_commit(home_.catalog(), to)).time,
                 .contract_version = table_.contract_version,
                 .shape = shape_of(table_)};
  const std::int64_t before =
      mode == TableDelivery::Mode::change && mark_ ? mark_->rows_set_aside : 0;
  std::int64_t misfits = 0;
  const auto read = [&](const ChangeSink& sink) -> Result<std::string> {
    const std::vector<std::size_t>& key = table_.contract->primary_key;
    SentKeys sent(changes.removed.empty() ? std::span<const std::size_t>() : key);
    misfits = HG_TRY(read_fitting(home_, table_, mark.dialect, changes.added, [&](Batch& rows) {
      sent.add(rows);
      return sink(rows, false);
    }));
    mark.rows_set_aside = before + misfits;
    const auto remove = [&](Batch& rows, auto... /*positions*/) {
      sent.sift(rows);
      return rows.size() > 0 ? sink(rows, true) : Status();
    };
    // A key is enough to remove a row, but not to tell whether it had been set aside.
    if (before == 0 && !key.empty()) {
      HG_TRY(read_changed_rows(home_, table_, changes.removed, key, remove));
    } else {
      mark.rows_set_aside -=
          HG_TRY(read_fitting(home_, table_, mark.dialect, changes.removed, remove));
    }
    return mark.text();
  };
  HG_TRY(warehouse_.deliver({.mode = mode,
                             .target = target_,
                             .found = found_,
                             .table = table_,
                             .previous = previous_,
                             .commit = to,
                             .added_rows = count_rows(changes.added),
                             .removed_rows = count_rows(changes.removed),
                             .read = read}));
  rows_set_aside_ +=
      mode == TableDelivery::Mode::change ? misfits : HG_TRY(count_new_misfits(misfits));
  state_.cursor = to;
  state_.mark = mark;
  return remember();
}

/// Of those in a table that has been sent whole.
Result<std::int64_t> Follower::count_new_misfits(std::int64_t misfits) const {
  const std::int64_t known = mark_ ? mark_->rows_set_aside : 0;
  if (misfits == 0 || known == 0) return misfits;
  const std::int64_t growth = std::max<std::int64_t>(misfits - known, 0);
  if (!position_) return growth;
  const Changes changes = HG_TRY(changes_between(home_, table_, position_, last_));
  return std::max(growth, HG_TRY(read_fitting(home_, table_, warehouse_.dialect(), changes.added,
                                              [](Batch&) { return Status(); })));
}

Status Follower::settle(std::span<const std::string> readers, bool grants_anew) {
  // An erasure does not wait for a role that is missing.
  Status granted;
  if (grants_anew || !std::ranges::equal(readers, state_.readers)) {
    for (const std::string& former : state_.readers) {
      if (!std::ranges::contains(readers, former)) HG_TRY(warehouse_.revoke(target_, former));
    }
    state_.readers.assign(readers.begin(), readers.end());
    HG_TRY(remember());
    for (const std::string& reader : readers) {
      if (Status each = warehouse_.grant(target_, reader); !each) granted = std::move(each);
    }
  }
  HG_TRY(warehouse_.tidy(target_));
  if (state_.must_purge) {
    HG_TRY(warehouse_.purge(target_));
    state_.must_purge = false;
    HG_TRY(remember());
  }
  return granted;
}

Status Follower::remember() {
  // If a power cut loses this, the warehouse's mark still tells how far it has got.
  Transaction transaction = HG_TRY(Transaction::begin(home_.catalog(), Durability::unsynced));
  HG_TRY(pin_.confirm(transaction));
  HG_TRY(state_.write(transaction, destination_.job(), table_.id));
  return transaction.commit();
}

Result<Comparison> Follower::compare() {
  HG_TRY(inspect(false));
  if (!found_.exists) return Comparison{.problem = place() + " does not exist."};
  if (!position_ || !previous_ || found_.unfinished) {
    return Comparison{.problem = place() + " waits for a delivery; `headgate run` makes it."};
  }
  const Table& table = *previous_;
  RowChecksum here(*table.contract);
  const Changes snapshot = HG_TRY(changes_between(home_, table, std::nullopt, *position_));
  const std::int64_t misfits =
      HG_TRY(read_fitting(home_, table, warehouse_.dialect(), snapshot.added, [&](Batch& rows) {
        here.add(rows);
        return Status();
      }));
  RowChecksum there(*table.contract);
  HG_TRY(warehouse_.read_back(target_, *table.contract, [&](TextRow row) { there.add(row); }));

  Comparison comparison{
      .rows = here.rows(),
      .checksum = here.digest(),
      .warehouse_rows = there.rows(),
      .warehouse_checksum = there.digest(),
      .rows_set_aside = static_cast<std::uint64_t>(misfits),
      .commits_behind = HG_TRY(commits_of(home_.catalog(), table.id, *position_)).size()};
  if (here.rows() != there.rows()) {
    comparison.problem = fmt::format("{} has {}, and should have {}.", place(),
                                     counted(there.rows(), "row"), grouped(here.rows()));
  } else if (here.digest() != there.digest()) {
    comparison.problem = place() + " has as many rows as it should, but other values.";
  }
  return comparison;
}

std::string Follower::place() const {
  return fmt::format("the warehouse's table {}", fmt::join(target_, "."));
}

}  // namespace headgate
