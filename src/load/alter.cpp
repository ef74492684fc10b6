#include "load/alter.h"

#include <fmt/format.h>

#include <algorithm>
#include <list>
#include <map>

#include "base/workers.h"
#include "catalog/child_tables.h"
#include "catalog/commits.h"
#include "catalog/deletes.h"
#include "catalog/ledger_rolls.h"
#include "catalog/pins.h"
#include "contract/compatibility.h"
#include "load/children.h"
#include "load/column_fill.h"
#include "load/expressions.h"
#include "load/open_rejects.h"
#include "load/reject_tally.h"
#include "load/wording.h"
#include "table/file_reader.h"
#include "table/rewrite.h"
#include "value/text.h"

namespace headgate {
namespace {

/// What the new contract makes of one data file.
struct Survey {
  FileRecord file;
  PositionSet deleted;
  RejectTally breaking;
  std::uint64_t live_rows_filled = 0;
  bool needs_rewrite = false;
};

/// Runs under the table's lock, so that no row can land unchecked between survey and commit.
class Alteration {
 public:
  Alteration(const Home& home, const Table& table, const std::shared_ptr<const Contract>& contract,
             const ContractChange& change, const AlterOptions& options)
      : home_(home),
        table_(table),
        contract_(contract),
        change_(change),
        options_(options),
        fill_{.contract = *contract, .added = change.added, .from_extra = options.fills},
        checks_whole_rows_(change.rechecks_rows ||
                           (contract->row_rules != nullptr && !change.added.empty())) {}

  Status survey(AlterReport& report) {
    if (!change_.needs_recheck() && change_.added.empty()) return {};
    HG_TRY(read_catalog());
    if (options_.fills) HG_TRY(prepare_expressions());
    HG_TRY(for_each_parallel(surveys_.size(), options_.workers, [&](std::size_t item, std::size_t) {
      return survey_file(surveys_[item]);
    }));
    if (expressions_) HG_TRY(expressions_->status());
    RejectTally breaking;
    for (const Survey& survey : surveys_) {
      breaking.add(survey.breaking);
      report.rows_filled += survey.live_rows_filled;
    }
    report.rows_breaking = breaking.count();
    report.breaking_groups = breaking.groups();
    for (RejectGroup& group : report.breaking_groups) {
      for (Reject& example : group.examples) {
        example.file = HG_TRY(get_load(home_.catalog(), example.load)).file;
      }
    }
    return {};
  }

  Status rewrite_files(const Pin& pin) {
    std::vector<RewriteInput> inputs;
    for (const Survey& survey : surveys_) {
      if (survey.needs_rewrite) inputs.push_back({.file = survey.file});
    }
    if (!inputs.empty()) {
      const RowEdit edit = [&](const FileRecord&, Batch& rows) {
        Faults of_beaten_rows(rows.size());
        return fill_.fill(rows, of_beaten_rows).transform([](const auto&) {});
      };
      rewrite_ =
          HG_TRY(Rewrite::prepare(home_, next_, pin, std::move(inputs), edit, options_.workers));
    }
    return expressions_ ? expressions_->status() : Status();
  }

  /// Returns the new version's number.
  Result<int> apply(Transaction& transaction, const Pin& pin) {
    const auto [commit, table] = HG_TRY(add_version(transaction));
    HG_TRY(move_children(home_, transaction, commit, table_, *contract_));
    if (rewrite_) {
      HG_ASSERT(table.field_ids == next_.field_ids);
      HG_TRY(pin.confirm(transaction));
      HG_TRY(rewrite_->apply(transaction, commit));
    }
    return table.contract_version;
  }

 private:
  Result<std::pair<CommitId, Table>> add_version(Transaction& transaction) const {
    const CommitId commit = HG_TRY(add_commit(transaction, CommitKind::alter, home_.clock().now()));
    return std::pair(commit, HG_TRY(add_contract_version(transaction, commit, table_, contract_,
                                                         change_.previous)));
  }

  Status prepare_expressions() {
    computed_ = new_expressions(*contract_, change_.added);
    fill_.computer =
        expressions_.emplace(HG_TRY(Expressions::prepare(computed_))).contract().computer;
    if (fill_.computer == nullptr) return {};
    for (const std::size_t column : fill_.computer->columns()) {
      if (!std::ranges::contains(rechecked_, column)) rechecked_.push_back(column);
    }
    return {};
  }

  Status read_catalog() {
    Catalog& catalog = home_.catalog();
    {
      // Never committed: it shows which field ids the new version will have.
      Transaction trial = HG_TRY(Transaction::begin(catalog, Durability::unsynced));
      next_ = HG_TRY(add_version(trial)).second;
    }
    for (const FileRecord& file : HG_TRY(all_files(catalog, table_.id))) {
      if (file.kind != FileKind::data || file.removed) continue;
      surveys_.push_back({.file = file, .deleted = HG_TRY(deleted_positions(catalog, file.id))});
    }
    if (change_.added.empty()) return {};
    return for_each_load(catalog, {.table = table_.id}, [&](const LoadRecord& load) -> Status {
      if (!load.layout.empty() && HG_TRY(layout_of(load)).format == FileFormat::csv) {
        fill_.csv_loads.insert(load.id);
      }
      return {};
    });
  }

  /// Beaten rows are filled too, since an undo may bring them back, but they break nothing.
  Status survey_file(Survey& survey) const {
    ReadOptions options;
    if (change_.added.empty()) options.except = &survey.deleted;
    if (!checks_whole_rows_ && fill_.computer == nullptr) {
      auto& columns = options.columns.emplace(rechecked_);
      for (const Lineage each : {Lineage::extra, Lineage::line, Lineage::ordinal, Lineage::load}) {
        columns.push_back(contract_->columns.size() + std::to_underlying(each));
      }
    }
    Recheck recheck(*contract_, rechecked_, checks_whole_rows_);
    const auto sink = [&](Batch& rows, std::span<const Position> positions) -> Status {
      Faults faults(rows.size());
      const std::vector<bool> filled = HG_TRY(fill_.fill(rows, faults));
      recheck.check(rows, faults);
      for (std::size_t row = 0; row < rows.size(); ++row) {
        const auto& fault = faults[row];
        if (filled[row]) survey.needs_rewrite = true;
        if ((!filled[row] && !fault) || survey.deleted.contains(positions[row])) continue;
        if (filled[row]) ++survey.live_rows_filled;
        if (fault) survey.breaking.add(reject_for(rows, row, *fault));
      }
      return {};
    };
    return read_rows(home_, next_, survey.file, options, sink);
  }

  const Home& home_;
  const Table& table_;
  const std::shared_ptr<const Contract>& contract_;
  const ContractChange& change_;
  const AlterOptions& options_;
  ColumnFill fill_;
  bool checks_whole_rows_;
  std::vector<std::size_t> rechecked_ = change_.columns_to_recheck;
  Contract computed_;
  std::optional<Expressions> expressions_;
  /// The table as it will be.
  Table next_;
  std::vector<Survey> surveys_;
  std::optional<Rewrite> rewrite_;
};

std::string refusal_for(const AlterReport& report) {
  std::string refusal = fmt::format(
      "{} would break the new contract. Correct or delete what is stored first, or loosen the "
      "rule.",
      counted(report.rows_breaking, "stored row"));
  if (std::ranges::contains(report.breaking_groups, "_extra", &RejectGroup::rule)) {
    add_sentence(refusal, "--no-fill leaves a new column's old values in _extra.");
  } else if (std::ranges::contains(report.breaking_groups, "expression", &RejectGroup::rule)) {
    add_sentence(refusal, "--no-fill computes nothing for stored rows.");
  }
  return refusal;
}

/// One table's part in a change. Its alteration refers to it, so it stays put.
struct Part {
  Pin pin;
  Table table;
  ContractChange change;
  /// Nothing if the contract is the same.
  std::optional<Alteration> alteration;
  AlterReport report;

  Status survey(const Home& home, const std::shared_ptr<const Contract>& contract,
                const AlterOptions& options) {
    change = compare_contracts(*table.contract, *contract);
    report = {.changes = change.lines,
              .refusals = change.refusals,
              .contract_version = table.contract_version};
    if (is_same_contract(*table.contract, *contract)) return {};

    for (std::size_t index = 0; index < contract->columns.size(); ++index) {
      const Column& column = contract->columns[index];
      const auto old = change.previous[index];
      if (column.expression.empty() ||
          (old ? table.contract->columns[*old].expression == column.expression : options.fills)) {
        continue;
      }
      report.changes.push_back(printable(column.name) +
                               ": stored rows keep their values; only later ones are computed");
    }
    alteration.emplace(home, table, contract, change, options);
    if (report.refusals.empty()) HG_TRY(alteration->survey(report));
    if (report.rows_breaking > 0) report.refusals.push_back(refusal_for(report));
    report.is_breaking = change.is_breaking || !report.refusals.empty();
    return {};
  }
};

Status apply_parts(const Home& home, std::list<Part>& parts) {
  std::vector<std::vector<std::unique_ptr<FileLock>>> child_locks;
  for (Part& part : parts) {
    if (part.alteration) HG_TRY(part.alteration->rewrite_files(part.pin));
    child_locks.push_back(HG_TRY(lock_descendants(home, part.table)));
  }
  Transaction transaction = HG_TRY(Transaction::begin(home.catalog()));
  for (Part& part : parts) {
    if (!part.alteration) continue;
    part.report.contract_version = HG_TRY(part.alteration->apply(transaction, part.pin));
    part.report.is_applied = true;
  }
  return transaction.commit();
}

}  // namespace

Result<AlterReport> alter(const Home& home, TableId table_id,
                          const std::shared_ptr<const Contract>& contract,
                          const AlterOptions& options) {
  return HG_TRY(alter_together(home, {{.table = table_id, .contract = contract}}, options)).front();
}

Result<std::vector<AlterReport>> alter_together(const Home& home,
                                                const std::vector<NewContract>& contracts,
                                                const AlterOptions& options) {
  for (const NewContract& each : contracts) HG_TRY(Expressions::prepare(*each.contract));
  std::map<TableId, std::unique_ptr<FileLock>> locks;
  for (const NewContract& each : contracts) locks.try_emplace(each.table);
  for (auto& [table, lock] : locks) lock = HG_TRY(home.lock_table(table));

  std::list<Part> parts;
  bool applies = !options.dry_run;
  for (const auto& [table, contract] : contracts) {
    Pin pin = HG_TRY(Pin::take(home, table));
    Part& part = parts.emplace_back(std::move(pin), HG_TRY(get_table(home.catalog(), table)));
    HG_TRY(check_not_child(home.catalog(), part.table, "Alter"));
    HG_TRY(part.survey(home, contract, options));
    applies = applies && part.report.refusals.empty();
  }
  if (applies) {
    HG_TRY(apply_parts(home, parts));
    for (const Part& part : parts)
      HG_TRY(fill_stale_children(home, part.table.id, options.workers));
  }

  std::vector<AlterReport> reports;
  reports.reserve(parts.size());
  for (Part& part : parts) reports.push_back(std::move(part.report));
  return reports;
}

}  // namespace headgate
