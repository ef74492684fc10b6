#include "follow/view/refresh.h"

#include <algorithm>
#include <map>
#include <mutex>
#include <set>

#include "catalog/commits.h"
#include "catalog/cursors.h"
#include "catalog/health.h"
#include "catalog/pins.h"
#include "follow/view/changed_groups.h"
#include "follow/view/definition.h"
#include "follow/view/increment.h"
#include "follow/view/revision.h"
#include "follow/view/shaping.h"
#include "load/compacting.h"
#include "load/landing.h"
#include "table/compaction.h"
#include "table/metadata_folder.h"

namespace headgate {
namespace {

/// One try at one refresh.
class Refresher {
 public:
  Refresher(const Home& home, const View& view, ViewProgress& progress,
            const RefreshOptions& options)
      : home_(home),
        catalog_(home.catalog()),
        view_(view),
        progress_(progress),
        options_(options) {}

  Result<Refresh> run(LastAnalysis& last, bool is_due) {
    const bool is_forced = options_.whole || (is_due && progress_.is_volatile);
    if (!is_forced && HG_TRY(is_fresh())) return Refresh();

    const Pin pin = HG_TRY(Pin::take(home_, {}, progress_.commit));
    session_ = HG_TRY(open_session(home_, view_, {}, options_.stop));
    analysis_ = HG_TRY(last.renew(home_, *session_, view_));
    table_ = HG_TRY(shape_table(home_, view_, *analysis_, progress_));
    if (!is_forced) {
      auto partial = refresh_changed(pin);
      if (partial && *partial) return **partial;
      if (!partial && partial.error().code != Errc::bad_input)
        return std::unexpected(partial.error());
    }
    Revision revision(home_, table_, pin, options_.workers);
    HG_TRY(revision.read_stored(nullptr));
    Tallies tallies{.drops_others = true};
    HG_TRY(
        read_result(revision, analysis_->tallied ? analysis_->tallied->sql : view_.sql, tallies));
    return commit(revision, Refresh::Extent::whole, tallies);
  }

 private:
  /// Whether the stored rows are what this query gave, for these tables, at `progress_.commit`.
  Result<bool> can_build_on_rows() {
    if (!progress_.commit || progress_.definition != digest_of(view_)) return false;
    const auto table = HG_TRY(find_table(catalog_, view_.name));
    if (!table || table->id != progress_.table ||
        table->contract_version != progress_.contract_version) {
      return false;
    }
    for (const NamedTable& input : progress_.inputs) {
      if (HG_TRY(find_cursor(catalog_, job_name_of(view_.name), input.id)) != progress_.commit) {
        return false;
      }
    }
    // A replay may turn a refresh's reject into a row.
    const std::vector<Commit> commits = HG_TRY(commits_of(catalog_, table->id, *progress_.commit));
    return std::ranges::none_of(commits, [](const Commit& commit) {
      return commit.kind == CommitKind::replay || commit.kind == CommitKind::undo;
    });
  }

  Result<bool> is_fresh() {
    for (const NamedTable& input : progress_.inputs) {
      if (HG_TRY(last_commit_of(catalog_, input.id)) > progress_.commit) return false;
    }
    return can_build_on_rows();
  }

  /// Nothing if all of it must be recomputed.
  Result<std::optional<Refresh>> refresh_changed(const Pin& pin) {
    if (analysis_->traits.reads_side_tables || !HG_TRY(can_build_on_rows()) ||
        !std::ranges::equal(analysis_->inputs, progress_.inputs, {}, &Table::id, &NamedTable::id)) {
      return std::nullopt;
    }
    InputChanges changes{.from = progress_.commit.value_or(0), .to = session_->commit()};
    for (const Table& input : analysis_->inputs) {
      changes.tables.push_back(HG_TRY(changes_between(home_, input, changes.from, changes.to)));
      if (changes.tables.back().altered) return std::nullopt;
    }
    if (HG_TRY(is_large(home_, *analysis_, changes))) return std::nullopt;
    if (auto refresh = HG_TRY(refresh_by_increment(pin, changes))) return refresh;

    Revision revision(home_, table_, pin, options_.workers);
    Tallies tallies;
    if (std::ranges::all_of(changes.tables, &Changes::empty)) {
      return HG_TRY(commit(revision, Refresh::Extent::none, tallies));
    }
    const auto groups = HG_TRY(
        find_changed_groups(home_, view_, *analysis_, *table_.contract, changes, options_.stop));
    if (!groups) return std::nullopt;
    if (!groups->sql.empty()) {
      HG_TRY(revision.read_stored(&groups->scope));
      HG_TRY(read_result(revision, groups->sql, tallies));
    }
    return HG_TRY(commit(revision, Refresh::Extent::groups, tallies));
  }

  /// Nothing if the changed groups must be read again.
  Result<std::optional<Refresh>> refresh_by_increment(const Pin& pin, const InputChanges& changes) {
    const auto input = find_increment(view_, *analysis_, *table_.contract, changes);
    if (!input) return std::nullopt;
    Revision revision(home_, table_, pin, options_.workers);
    const auto tallies = HG_TRY(apply_increment(
        home_, *session_, *analysis_, analysis_->inputs[*input], changes.tables[*input], revision));
    if (tallies) return HG_TRY(commit(revision, Refresh::Extent::groups, *tallies));
    session_.reset();
    session_ = HG_TRY(open_session(home_, view_, changes.to, options_.stop));
    return std::nullopt;
  }

  Status read_result(Revision& revision, std::string_view sql, Tallies& tallies) {
    tallies.drops_others |= !analysis_->tallied;
    return revision.read_result([&](ResultWriter& writer) {
      return analysis_->tallied ? tallies.run(*session_, *analysis_->tallied, sql, writer)
                                : session_->run(sql, writer);
    });
  }

  Result<Refresh> commit(Revision& revision, Refresh::Extent extent, const Tallies& tallies) {
    ViewProgress next = HG_TRY(next_progress());
    Refresh refresh{.extent = extent};
    const auto outcome = HG_TRY(revision.commit(refresh, [&](Transaction& transaction) -> Status {
      HG_TRY(next.write(transaction, view_.name));
      return tallies.store(transaction, view_.name);
    }));
    progress_ = std::move(next);
    if (outcome && options_.on_outcome) options_.on_outcome(*outcome);
    return refresh;
  }

  Result<ViewProgress> next_progress() {
    ViewProgress next = progress_;
    next.must_purge = HG_TRY(progress_.may_hold_erased(catalog_));
    next.definition = digest_of(view_);
    next.move_to_inputs(analysis_->inputs);
    next.is_volatile = analysis_->traits.is_volatile;
    next.commit = next.erasures_seen = session_->commit();
    next.contract_version = table_.contract_version;
    return next;
  }

  const Home& home_;
  Catalog& catalog_;
  const View& view_;
  ViewProgress& progress_;
  const RefreshOptions& options_;
  std::unique_ptr<Session> session_;
  const ViewAnalysis* analysis_ = nullptr;
  Table table_;
};

/// Nothing says which of a view's past rows came from an erased key, so all of them go.
Status purge(const Home& home, const TableName& name, ViewProgress& progress, std::size_t workers) {
  HG_TRY(compact(home, progress.table, {.thorough = true, .workers = workers}));
  {
    const auto lock = HG_TRY(home.lock_table(progress.table));
    Transaction transaction = HG_TRY(Transaction::begin(home.catalog()));
    const CommitId commit = HG_TRY(add_commit(transaction, CommitKind::erase, home.clock().now()));
    HG_TRY(note_change(transaction, commit, progress.table));
    HG_TRY(advance_history_start(transaction, progress.table, commit));
    HG_TRY(end_cursors(transaction, progress.table));
    HG_TRY(break_pins(transaction, progress.table, nullptr));
    HG_TRY(transaction.commit());
  }
  HG_TRY(collect_garbage(home, progress.table));
  HG_TRY(remove_metadata(home, progress.table));
  // The catalog held the bounds of the files that have gone.
  HG_TRY(home.catalog().scrub());
  progress.must_purge = false;
  return progress.save(home.catalog(), name);
}

Result<Refresh> try_refresh(const Home& home, const TableName& name, const RefreshOptions& options,
                            LastAnalysis& last, bool is_due) {
  ViewProgress progress = HG_TRY(ViewProgress::read(home.catalog(), name));
  const std::optional<View> view = HG_TRY(find_view(home.catalog(), name));
  if (!view) return fail(Errc::not_found, "it has been dropped.");
  const Refresh refresh = HG_TRY(Refresher(home, *view, progress, options).run(last, is_due));
  if (progress.must_purge) {
    HG_TRY(purge(home, name, progress, options.workers));
  } else if (refresh.rows_added + refresh.rows_rejected > 0) {
    compact_if_due(home, progress.table, {.workers = options.workers});
  }
  return refresh;
}

Result<Refresh> try_emptying(const Home& home, const TableName& name, std::size_t workers) {
  ViewProgress progress = HG_TRY(ViewProgress::read(home.catalog(), name));
  const Pin pin = HG_TRY(Pin::take(home, progress.table));
  const Table table = HG_TRY(get_table(home.catalog(), progress.table));
  Revision revision(home, table, pin, workers);
  HG_TRY(revision.read_stored(nullptr));
  progress.commit.reset();
  progress.erasures_seen = pin.commit();
  progress.must_purge = true;
  Refresh refresh;
  HG_TRY(revision.commit(
      refresh, [&](Transaction& transaction) { return progress.write(transaction, name); }));
  HG_TRY(purge(home, name, progress, workers));
  return refresh;
}

/// What this process keeps of a view.
struct Memory {
  /// Commits settle it between processes. This also spares threads doing the same work twice.
  std::mutex mutex;
  LastAnalysis analysis;
};

Memory& memory_of(const Home& home, const TableName& view) {
  static std::mutex guard;
  static std::map<std::pair<std::string, TableName>, Memory> memories;
  const std::scoped_lock lock(guard);
  return memories[{home.folder(), view}];
}

/// Adds the views that `view` reads, each after those that it reads. It neither lists nor looks
/// past one that is not wanted.
Status add_upstream(Catalog& catalog, const TableName& view,
                    const std::function<bool(const TableName&)>& is_wanted,
                    std::set<TableName>& seen, std::vector<TableName>& order) {
  const ViewProgress progress = HG_TRY(ViewProgress::read(catalog, view));
  for (const NamedTable& input : progress.inputs) {
    if (!seen.insert(input.name).second || !is_wanted(input.name)) continue;
    HG_TRY(add_upstream(catalog, input.name, is_wanted, seen, order));
    order.push_back(input.name);
  }
  return {};
}

Result<Refresh> persevere(const Home& home, const TableName& name,
                          const std::function<Result<Refresh>(LastAnalysis&)>& attempt) {
  Memory& memory = memory_of(home, name);
  const std::scoped_lock lock(memory.mutex);
  for (int tries = 1;; ++tries) {
    auto refresh = attempt(memory.analysis);
    if (refresh) return refresh;
    if (refresh.error().code != Errc::conflict || tries == refresh_tries_max) {
      return std::unexpected(std::move(refresh).error().in("view " + name.brief()));
    }
  }
}

}  // namespace

Result<Refresh> refresh_one(const Home& home, const TableName& name, const RefreshOptions& options,
                            bool is_due) {
  return persevere(home, name, [&](LastAnalysis& last) {
    return try_refresh(home, name, options, last, is_due);
  });
}

Status empty_view(const Home& home, const TableName& name, std::size_t workers) {
  HG_TRY(persevere(home, name, [&](LastAnalysis&) { return try_emptying(home, name, workers); }));
  return {};
}

Status refresh_upstream(const Home& home, const TableName& name, RefreshOptions options,
                        bool scheduled_too, const Caller& caller) {
  Catalog& catalog = home.catalog();
  const std::vector<std::string> paused = HG_TRY(paused_jobs(catalog));
  const auto is_wanted = [&](const TableName& input) {
    const auto view = find_view(catalog, input).value_or(std::nullopt);
    return view && !std::ranges::contains(paused, job_name_of(input)) &&
           (scheduled_too ? !view->on_demand : follows_commits(*view));
  };
  std::set<TableName> seen{name};
  std::vector<TableName> upstream;
  HG_TRY(add_upstream(catalog, name, is_wanted, seen, upstream));
  options.whole = false;
  Status first_failure;
  for (const TableName& view : upstream) {
    const auto refresh = refresh_one(home, view, options, false);
    if (!refresh && first_failure && caller.sees(view))
      first_failure = std::unexpected(refresh.error());
  }
  return first_failure;
}

std::string_view name_of(Refresh::Extent extent) {
  constexpr std::array<std::string_view, 3> names = {"none", "groups", "whole"};
  return names[std::to_underlying(extent)];
}

}  // namespace headgate
