#include "load/alter.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/workers.h"
#include "catalog/commits.h"
#include "catalog/deletes.h"
#include "catalog/pins.h"
#include "contract/compatibility.h"
#include "load/column_fill.h"
#include "load/open_rejects.h"
#include "load/reject_tally.h"
#include "load/wording.h"
#include "table/file_reader.h"
#include "table/rewrite.h"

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
    HG_TRY(for_each_parallel(surveys_.size(), options_.workers, [&](std::size_t item, std::size_t) {
      return survey_file(surveys_[item]);
    }));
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

  /// Returns the new version's number.
  Result<int> apply(const Pin& pin) {
    std::vector<RewriteInput> inputs;
    for (const Survey& survey : surveys_) {
      if (survey.needs_rewrite) inputs.push_back({.file = survey.file});
    }
    std::optional<Rewrite> rewrite;
    if (!inputs.empty()) {
      const RowEdit edit = [&](const FileRecord&, Batch& rows) {
        Faults of_beaten_rows(rows.size());
        return fill_.fill(rows, of_beaten_rows).transform([](const auto&) {});
      };
      rewrite =
          HG_TRY(Rewrite::prepare(home_, next_, pin, std::move(inputs), edit, options_.workers));
    }
    Transaction transaction = HG_TRY(Transaction::begin(home_.catalog()));
    const auto [commit, table] = HG_TRY(add_version(transaction));
    if (rewrite) {
      HG_ASSERT(table.field_ids == next_.field_ids);
      HG_TRY(pin.confirm(transaction));
      HG_TRY(rewrite->apply(transaction, commit));
    }
    HG_TRY(transaction.commit());
    return table.contract_version;
  }

 private:
  Result<std::pair<CommitId, Table>> add_version(Transaction& transaction) const {
    const CommitId commit = HG_TRY(add_commit(transaction, CommitKind::alter, home_.clock().now()));
    return std::pair(commit, HG_TRY(add_contract_version(transaction, commit, table_, contract_,
                                                         change_.previous)));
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
    for (const LoadRecord& load : HG_TRY(list_loads(catalog, {.table = table_.id}))) {
      if (!load.layout.empty() && HG_TRY(layout_of(load)).format == FileFormat::csv) {
        fill_.csv_loads.insert(load.id);
      }
    }
    return {};
  }

  /// Beaten rows are filled too, since an undo may bring them back, but they break nothing.
  Status survey_file(Survey& survey) const {
    ReadOptions options;
    if (change_.added.empty()) options.except = &survey.deleted;
    if (!checks_whole_rows_) {
      auto& columns = options.columns.emplace(change_.columns_to_recheck);
      for (const Lineage each : {Lineage::extra, Lineage::line, Lineage::ordinal, Lineage::load}) {
        columns.push_back(contract_->columns.size() + std::to_underlying(each));
      }
    }
    Recheck recheck(*contract_, change_.columns_to_recheck, checks_whole_rows_);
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
  /// The table as it will be.
  Table next_;
  std::vector<Survey> surveys_;
};

std::string refusal_for(const AlterReport& report) {
  std::string refusal = fmt::format(
      "{} would break the new contract. Correct or delete what is stored first, or loosen the "
      "rule.",
      counted(report.rows_breaking, "stored row"));
  if (std::ranges::contains(report.breaking_groups, "_extra", &RejectGroup::rule)) {
    add_sentence(refusal, "--no-fill leaves a new column's old values in _extra.");
  }
  return refusal;
}

}  // namespace

Result<AlterReport> alter(const Home& home, TableId table_id,
                          const std::shared_ptr<const Contract>& contract,
                          const AlterOptions& options) {
  const auto lock = HG_TRY(home.lock_table(table_id));
  const Pin pin = HG_TRY(Pin::take(home, table_id));
  const Table table = HG_TRY(get_table(home.catalog(), table_id));
  const ContractChange change = compare_contracts(*table.contract, *contract);
  AlterReport report{.changes = change.lines,
                     .refusals = change.refusals,
                     .contract_version = table.contract_version};
  if (is_same_contract(*table.contract, *contract)) return report;

  Alteration alteration(home, table, contract, change, options);
  if (report.refusals.empty()) HG_TRY(alteration.survey(report));
  if (report.rows_breaking > 0) report.refusals.push_back(refusal_for(report));
  report.is_breaking = change.is_breaking || !report.refusals.empty();
  if (options.dry_run || !report.refusals.empty()) return report;

  report.contract_version = HG_TRY(alteration.apply(pin));
  report.is_applied = true;
  return report;
}

}  // namespace headgate
