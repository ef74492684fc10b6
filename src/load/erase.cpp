#include "load/erase.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <functional>
#include <list>
#include <map>
#include <ranges>
#include <set>

#include "base/workers.h"
#include "catalog/audit.h"
#include "catalog/child_tables.h"
#include "catalog/commits.h"
#include "catalog/erasures.h"
#include "catalog/ledger_rolls.h"
#include "catalog/pins.h"
#include "load/erased_keys.h"
#include "load/given_keys.h"
#include "load/new_files.h"
#include "load/open_rejects.h"
#include "load/replies.h"
#include "load/wording.h"
#include "storage/files.h"
#include "table/file_reader.h"
#include "table/file_series.h"
#include "table/index.h"
#include "table/metadata_folder.h"
#include "table/read_ahead.h"
#include "table/rewrite.h"
#include "value/numbers.h"
#include "value/text.h"

namespace headgate {
namespace {

constexpr std::size_t places_listed_max = 20;

/// A load and a line of its file.
using Place = std::pair<LoadId, std::int64_t>;

/// A load and an ordinal.
using Origin = std::pair<LoadId, std::int64_t>;

/// What one file, present, held or kept for history, has of the keys.
struct Finding {
  FileRecord file;
  /// The version of the table under which the file was written.
  const Table* table;
  PositionSet positions;
  /// By the index of the key.
  std::map<std::size_t, std::uint64_t> counts;
  std::set<LoadId> loads;
  std::map<Origin, Digest> origins;
  /// Rejects whose key cannot be read, and those of them in which a key's text appears.
  std::uint64_t unreadable = 0;
  std::set<Place> suspects;
  NewFiles replacement;
};

std::string listed(const std::vector<std::string>& items) {
  std::string text;
  for (const std::string& item : items | std::views::take(places_listed_max)) {
    text += (text.empty() ? "" : ", ") + item;
  }
  if (items.size() <= places_listed_max) return text;
  return fmt::format("{} and {} more", text, items.size() - places_listed_max);
}

/// Runs under the table's lock.
class Eraser {
 public:
  Eraser(const Home& home, const Table& table, const Pin& pin, GivenKeys given)
      : home_(home),
        table_(table),
        pin_(pin),
        columns_(std::move(given.columns)),
        keys_(std::move(given.keys)) {
    for (const GivenKey& key : keys_) {
      key_indexes_.try_emplace({key.digest.high, key.digest.low}, key_indexes_.size());
    }
  }

  Status prepare(std::size_t workers) {
    HG_TRY(read_catalog());
    HG_TRY(redact(false, workers));
    for (Finding& finding : findings_) origins_.merge(finding.origins);
    HG_TRY(redact(true, workers));
    return home_.files().sync_folder(home_.path_of(table_folder(table_.id)));
  }

  Result<EraseReport> apply(Transaction& transaction, CommitId commit) {
    EraseReport report = HG_TRY(make_report());
    HG_TRY(pin_.confirm(transaction));
    HG_TRY(break_pins(transaction, table_.id, &pin_));
    HG_TRY(note_change(transaction, commit, table_.id));

    // Only the reason why a file could not be read may quote its records. Where it cuts one short,
    // the key may have stood in the rest.
    for (LoadRecord& load :
         HG_TRY(list_loads(home_.catalog(), {.table = table_.id, .status = LoadStatus::failed}))) {
      if (load.commit) continue;
      if (!mentions_key(load.message) && !load.message.contains("…")) continue;
      load.message = "The file could not be read. The reason has been erased.";
      HG_TRY(put_load(transaction, load));
    }
    std::vector<Erasure> erasures(keys_.size(), {.table = table_.id, .commit = commit});
    for (const Finding& finding : findings_) {
      if (finding.positions.empty()) continue;
      HG_TRY(swap_file(transaction, finding));
      if (finding.file.removed) continue;
      for (const auto& [key, count] : finding.counts) {
        (finding.file.kind == FileKind::rejects ? erasures[key].rejects : erasures[key].rows) +=
            count;
      }
    }
    for (std::size_t key = 0; key < keys_.size(); ++key) {
      erasures[key].key = keys_[key].digest;
      for (const std::string& place : report.unreached) add_sentence(erasures[key].message, place);
      HG_TRY(add_erasure(transaction, erasures[key]));
    }
    for (Finding& finding : findings_) finding.replacement.keep();
    return report;
  }

 private:
  Status read_catalog() {
    Catalog& catalog = home_.catalog();

    for (const FileRecord& file : HG_TRY(all_files(catalog, table_.id))) {
      const auto [version, is_new] = versions_.try_emplace(file.contract_version);
      if (is_new) version->second = HG_TRY(table_at_version(catalog, table_.id, version->first));
      findings_.push_back(
          {.file = file, .table = &version->second, .replacement = NewFiles(home_)});
      if (file.kind != FileKind::rejects) continue;
      for (const Run& run : HG_TRY(read_runs(home_, file))) {
        if (layouts_.contains(run.load)) continue;
        layouts_.emplace(run.load, HG_TRY(layout_of(HG_TRY(get_load(catalog, run.load)))));
      }
    }
    return {};
  }

  Status redact(bool rejects, std::size_t workers) {
    return for_each_parallel(findings_.size(), workers, [&](std::size_t item, std::size_t) {
      Finding& finding = findings_[item];
      if ((finding.file.kind == FileKind::rejects) != rejects) return Status();
      return search(finding).and_then([&] { return write_replacement(finding); });
    });
  }

  /// Notes a record if `key` is one of those given, and returns whether it is.
  bool match(Finding& finding, const std::optional<Digest>& key, Position position,
             LoadId load) const {
    const auto found = key ? key_indexes_.find({key->high, key->low}) : key_indexes_.end();
    if (found == key_indexes_.end()) return false;
    finding.positions.add(position);
    ++finding.counts[found->second];
    finding.loads.insert(load);
    return true;
  }

  static Origin origin_of(const Batch& batch, std::size_t row) {
    return {column_of(batch, Lineage::load).integers[row],
            column_of(batch, Lineage::ordinal).integers[row]};
  }

  Status search(Finding& finding) const {
    if (finding.file.kind == FileKind::rejects) {
      return read_rows(home_, table_, finding.file, {}, [&](Batch& rejects, auto positions) {
        return search_rejects(finding, rejects, positions);
      });
    }
    std::vector<std::size_t> columns = columns_.indexes();
    for (const Lineage each : {Lineage::ordinal, Lineage::load}) {
      columns.push_back(table_.contract->columns.size() + std::to_underlying(each));
    }
    const auto sink = [&](Batch& rows, auto positions) {
      for (std::size_t row = 0; row < rows.size(); ++row) {
        const Digest key = columns_.digest(rows, row);
        const Origin origin = origin_of(rows, row);
        if (match(finding, key, positions[row], origin.first)) finding.origins.emplace(origin, key);
      }
      return Status();
    };
    return read_rows(home_, table_, finding.file, {.columns = columns}, sink);
  }

  /// A reject's key is read under the contract of its file and under the present one.
  Status search_rejects(Finding& finding, const Batch& rejects,
                        std::span<const Position> positions) const {
    const auto& loads = column_of(rejects, Lineage::load).integers;
    const std::span<const std::string_view> all = column_of(rejects, RejectColumn::record).texts;
    for (std::size_t begin = 0, end = 0; begin < loads.size(); begin = end) {
      const LoadId load = loads[begin];
      while (end < loads.size() && loads[end] == load) ++end;
      const auto found = layouts_.find(load);
      if (found == layouts_.end()) {
        return fail(Errc::corrupt, fmt::format("{} has rejects of load {}, which its index lacks.",
                                               finding.file.path, load));
      }
      const Layout& layout = found->second;
      const auto records = all.subspan(begin, end - begin);
      const auto keys_then = columns_.in(*finding.table).digests(layout, records);
      const auto keys_now = columns_.digests(layout, records);
      for (std::size_t row = begin; row < end; ++row) {
        const auto corrected = origins_.find(origin_of(rejects, row));
        const std::array keys = {
            corrected == origins_.end() ? std::nullopt : std::optional(corrected->second),
            keys_then[row - begin], keys_now[row - begin]};
        for (const auto& key : keys) {
          if (match(finding, key, positions[row], load)) break;
        }
        if (std::ranges::any_of(keys, &std::optional<Digest>::has_value)) continue;
        ++finding.unreadable;
        if (mentions_key(all[row])) {
          finding.suspects.emplace(load, column_of(rejects, Lineage::line).integers[row]);
        }
      }
    }
    return {};
  }

  [[nodiscard]] bool mentions_key(std::string_view text) const {
    return std::ranges::any_of(keys_, [&](const GivenKey& key) { return key.appears_in(text); });
  }

  Status write_replacement(Finding& finding) const {
    const FileRecord& file = finding.file;
    if (finding.positions.empty()) return {};
    HG_TRY(check_whole(home_, file));
    const FileTarget target(home_, *finding.table, pin_, file.kind);
    FileSeries series(target, file.partition, RowOrder::kept);
    series.keep_to_one_file();
    HG_TRY(read_rows_ahead(home_, *finding.table, file, {.except = &finding.positions},
                           [&](Batch& rows, auto) { return series.write(rows); }));
    HG_TRY(series.close_file());
    finding.replacement.add(series.take_files());
    return {};
  }

  /// Loads that are near each other are read together, or each would unpack their roll again.
  [[nodiscard]] Result<std::set<std::string>> paths_of(const std::set<LoadId>& loads) const {
    const auto are_near = [](LoadId earlier, LoadId later) { return later - earlier < 256; };
    std::set<std::string> paths;
    const auto note_path = [&](const LoadRecord& load) {
      if (!load.path.empty() && loads.contains(load.id)) paths.insert(printable(load.path, 1000));
      return Status();
    };
    for (const auto near : loads | std::views::chunk_by(are_near)) {
      HG_TRY(for_each_load(home_.catalog(), {.table = table_.id, .before = near.back() + 1},
                           note_path, near.front() - 1));
    }
    return paths;
  }

  /// History holds copies of the same records, so only present and held files count.
  [[nodiscard]] Result<EraseReport> make_report() const {
    EraseReport report{.keys = keys_.size()};
    std::set<LoadId> loads;
    std::set<Place> suspects;
    std::uint64_t unreadable = 0;
    for (const Finding& finding : findings_) {
      loads.insert(finding.loads.begin(), finding.loads.end());
      suspects.insert(finding.suspects.begin(), finding.suspects.end());
      if (finding.file.removed) continue;
      unreadable += finding.unreadable;
      (finding.file.kind == FileKind::rejects ? report.rejects : report.rows) +=
          finding.positions.size();
    }
    report.unreached.emplace_back("Backups, exports and query results that were made earlier.");
    const std::set<std::string> sent_files = HG_TRY(paths_of(loads));
    if (!sent_files.empty()) {
      report.unreached.push_back(fmt::format("The files that were sent: {}.",
                                             listed({sent_files.begin(), sent_files.end()})));
    }
    if (unreadable > 0 || !suspects.empty()) {
      std::vector<std::string> places;
      places.reserve(suspects.size());
      for (const auto& [load, line] : suspects) {
        places.push_back(fmt::format("load {} line {}", load, line));
      }
      report.unreached.push_back(
          fmt::format("{} whose key is unreadable. The key's text appears in {}.",
                      counted(std::max<std::uint64_t>(unreadable, suspects.size()), "reject"),
                      places.empty() ? "none" : listed(places)));
    }
    return report;
  }

  Status swap_file(Transaction& transaction, const Finding& finding) const {
    const FileRecord& file = finding.file;
    const auto replacement = finding.replacement.records();
    HG_ASSERT(replacement.size() <= 1);
    const Status swapped =
        redact_file(transaction, file.id, replacement.empty() ? nullptr : replacement.data(),
                    finding.positions);
    if (!swapped || file.removed) return swapped;
    DroppedCounts counts;
    HG_TRY(note_dropped(home_, file, finding.positions, counts));
    return count_dropped(transaction, table_.id, counts);
  }

  const Home& home_;
  const Table& table_;
  const Pin& pin_;
  KeyColumns columns_;
  std::vector<GivenKey> keys_;
  /// Of the rows that were found. A corrected row leads to its reject, whose key may be garbled.
  std::map<Origin, Digest> origins_;
  std::map<std::pair<std::uint64_t, std::uint64_t>, std::size_t> key_indexes_;
  /// Of the loads that have rejects.
  std::map<LoadId, Layout> layouts_;
  std::map<int, Table> versions_;
  std::vector<Finding> findings_;
};

/// A child table, seen as keyed by its topmost parent's key alone.
Table keyed_as(const Table& top, Table child) {
  auto contract = std::make_shared<Contract>(*child.contract);
  contract->primary_key.resize(top.contract->primary_key.size());
  child.contract = std::move(contract);
  return child;
}

Result<GivenKeys> same_keys_in(const Table& child, const GivenKeys& given) {
  std::vector<std::string> arguments;
  for (const GivenKey& key : given.keys) {
    for (std::size_t part = 0; part < key.values.size(); ++part) {
      arguments.push_back(child.contract->columns[part].name + '=' + key.values[part]);
    }
  }
  return parse_keys(child, arguments);
}

/// A number stands in many statements by chance, so it counts only beside the table's name.
bool names_key(const TableName& table, std::span<const GivenKey> keys, std::string_view sql) {
  return std::ranges::any_of(keys, [&](const GivenKey& key) {
    if (!key.appears_in(sql)) return false;
    const auto is_number = [](const std::string& value) {
      return NumberText::parse(value).has_value();
    };
    return !std::ranges::all_of(key.values, is_number) ||
           GivenKey{.values = {table.table}}.appears_in(fold_case(sql));
  });
}

Result<EraseReport> erase_under_lock(const Home& home, TableId table_id,
                                     std::span<const std::string> key, std::size_t workers) {
  const auto lock = HG_TRY(home.lock_table(table_id));
  const Pin pin = HG_TRY(Pin::take(home, table_id, CommitId{0}));
  const Table table = HG_TRY(get_table(home.catalog(), table_id));
  HG_TRY(check_not_child(home.catalog(), table, "Erase the key from"));
  const GivenKeys given = HG_TRY(parse_keys(table, key));
  const auto locks = HG_TRY(lock_descendants(home, table));
  std::list<Pin> pins;
  std::list<Table> children;
  std::list<Eraser> erasers;
  for (Table& child : HG_TRY(descendants_of(home.catalog(), table))) {
    pins.push_back(HG_TRY(Pin::take(home, child.id, CommitId{0})));
    children.push_back(keyed_as(table, std::move(child)));
    erasers.emplace_back(home, children.back(), pins.back(),
                         HG_TRY(same_keys_in(children.back(), given)));
  }
  erasers.emplace_back(home, table, pin, given);
  for (Eraser& eraser : erasers) HG_TRY(eraser.prepare(workers));

  Transaction transaction = HG_TRY(Transaction::begin(home.catalog()));
  const CommitId commit = HG_TRY(add_commit(transaction, CommitKind::erase, home.clock().now()));
  EraseReport report;
  for (Eraser& eraser : erasers) report = HG_TRY(eraser.apply(transaction, commit));
  HG_TRY(erase_audited_sql(transaction, std::bind_front(names_key, table.name, given.keys)));
  HG_TRY(transaction.commit());
  return report;
}

}  // namespace

Result<EraseReport> erase(const Home& home, TableId table, std::span<const std::string> key,
                          std::size_t workers) {
  EraseReport report = HG_TRY(erase_under_lock(home, table, key, workers));
  HG_TRY(collect_garbage(home, table));
  for (const Table& child :
       HG_TRY(descendants_of(home.catalog(), HG_TRY(get_table(home.catalog(), table))))) {
    HG_TRY(collect_garbage(home, child.id));
    HG_TRY(remove_metadata(home, child.id));
  }
  HG_TRY(remove_metadata(home, table));
  HG_TRY(remove_replies(home, table));
  HG_TRY(home.catalog().scrub());
  return report;
}

}  // namespace headgate
