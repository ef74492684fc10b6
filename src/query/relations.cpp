#include "query/relations.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "catalog/commits.h"
#include "catalog/snapshot.h"
#include "query/records.h"
#include "query/sql_text.h"

namespace headgate {
namespace {

constexpr std::array<std::string_view, 3> view_suffixes = {"", "$lineage", "$rejects"};
constexpr std::string_view only_listed = "write its name in the query to read it.";

std::string view_name(const TableName& name, std::size_t view) {
  return fmt::format("{}.{}.{}", sql_name(name.database), sql_name(name.schema),
                     sql_name(name.table + std::string(view_suffixes[view])));
}

std::vector<std::string> paths_to_read(const Snapshot& snapshot, FileKind kind) {
  std::vector<std::string> paths;
  for (const FileRecord* file : files_to_read(snapshot, kind)) paths.push_back(file->path);
  return paths;
}

/// A SELECT with these columns, which fails if it is run.
std::string select_failure(const TableName& name, std::span<const SqlColumn> columns,
                           std::string_view reason) {
  std::vector<ScanColumn> typed;
  for (const SqlColumn& column : columns) typed.push_back({column.name, 0, column.type_name()});
  const std::string message =
      fmt::format("{}: {}", name.brief(), reason.substr(0, reason.find('\n')));
  return select_nothing(typed, fmt::format("error({})", sql_string(message)));
}

std::vector<ScanColumn> own_columns(const Table& table) {
  std::vector<ScanColumn> columns;
  for (const SqlColumn& column : sql_columns(*table.contract)) {
    columns.push_back({column.name, table.field_ids[columns.size()], column.type_name()});
  }
  return columns;
}

std::vector<ScanColumn> lineage_columns(const Table& table) {
  std::vector<ScanColumn> columns = own_columns(table);
  columns.push_back({"_load", field_id_of(Lineage::load), "BIGINT"});
  columns.push_back({"_line", field_id_of(Lineage::line), "BIGINT"});
  columns.push_back({"_extra", field_id_of(Lineage::extra), "JSON"});
  return columns;
}

std::vector<ScanColumn> reject_columns() {
  return {{"load", field_id_of(Lineage::load), "BIGINT"},
          {"line", field_id_of(Lineage::line), "BIGINT"},
          {"column", field_id_of(RejectColumn::column), "VARCHAR"},
          {"rule", field_id_of(RejectColumn::rule), "VARCHAR"},
          {"message", field_id_of(RejectColumn::message), "VARCHAR"},
          {"record", field_id_of(RejectColumn::record), "BLOB"}};
}

std::string fingerprint(const Snapshot& snapshot) {
  std::string text = "files";
  for (const FileRecord& file : snapshot.files) {
    fmt::format_to(std::back_inserter(text), " {}-{}", file.id, file.deleted_rows);
  }
  return text;
}

}  // namespace

bool may_list(const std::set<std::string>& words) {
  if (words.contains("tables") && (words.contains("describe") || words.contains("desc")))
    return true;
  if (words.contains("schema") && words.contains("set")) return true;
  constexpr std::array starts = {"show",    "pragma", "search_path", "information_schema",
                                 "duckdb_", "pg_",    "sqlite_",     "pragma_"};
  return std::ranges::any_of(starts, [&](std::string_view start) {
    const auto word = words.lower_bound(std::string(start));
    return word != words.end() &&
           (start.ends_with('_') ? word->starts_with(start) : *word == start);
  });
}

Relations::Relations(DuckDb& db, const PlainFolder& folder, Caller caller)
    : db_(db), folder_(folder), caller_(std::move(caller)) {}

void Relations::move_to(const Home& home, Moment moment) {
  home_ = &home;
  moment_ = moment;
  ++moves_;
}

Result<std::span<const NamedTable>> Relations::tables() {
  Catalog& catalog = home_->catalog();
  const auto one_state = HG_TRY(ReadTransaction::begin(catalog));
  const CommitId commit = HG_TRY(last_commit(catalog));
  if (commit == tables_commit_) return tables_;
  tables_ = HG_TRY(list_table_names(catalog));
  std::erase_if(tables_,
                [&](const NamedTable& one) { return !caller_.may(Right::read, one.name); });
  std::set<TableId> ids = {0};
  for (const NamedTable& table : tables_) ids.insert(table.id);
  HG_TRY(drop_if([&](const Key&, const Shown& shown) { return !ids.contains(shown.table); }));
  tables_commit_ = commit;
  return tables_;
}

Status Relations::define(const std::set<std::string>& words) {
  const auto one_state = HG_TRY(ReadTransaction::begin(home_->catalog()));
  const bool lists = may_list(words);
  // These two can compute a table's name.
  const bool reads_any = words.contains("query") || words.contains("query_table");
  const auto is_named = [&](const TableName& name, View view) {
    return words.contains(name.table + std::string(view_suffixes[std::to_underlying(view)]));
  };
  const bool names_others =
      std::ranges::any_of(words, [](auto& word) { return word.contains('$'); });

  HG_TRY(define_records(words, lists));
  if (lists) {
    HG_TRY(drop_if([&](const Key& key, const Shown& shown) {
      return key.second != View::rows && shown.checked != moves_;
    }));
  }
  for (const NamedTable& table : HG_TRY(tables())) {
    if (words.contains("use")) HG_TRY(define_schema(table.name));
    const bool is_read = reads_any || words.contains(table.name.table);
    if (is_read || lists) HG_TRY(refresh(table, View::rows, is_read));
    for (const View view : {View::lineage, View::rejects}) {
      if (names_others && is_named(table.name, view)) HG_TRY(refresh(table, view, true));
    }
  }
  return {};
}

Status Relations::define_records(const std::set<std::string>& words, bool lists) {
  Catalog& catalog = home_->catalog();
  const bool is_shown = schemas_.contains("headgate.main");
  if (!lists && !is_shown && !words.contains("headgate")) return {};
  HG_TRY(define_schema({.database = "headgate", .schema = "main"}));
  if (words.contains("loads") || !is_shown) {
    HG_TRY(HG_TRY(ledger_rows(catalog, caller_)).store(db_, "headgate.main.loads"));
  }
  if (words.contains("audit") && caller_.is_admin()) {
    HG_TRY(HG_TRY(audit_rows(catalog)).store(db_, "headgate.main.audit"));
  }
  return {};
}

Status Relations::define_schema(const TableName& name) {
  const std::string key = name.database + '.' + name.schema;
  if (schemas_.contains(key)) return {};
  HG_TRY(db_.execute(
      fmt::format("ATTACH IF NOT EXISTS ':memory:' AS {0}; CREATE SCHEMA IF NOT EXISTS {0}.{1}",
                  sql_name(name.database), sql_name(name.schema))));
  schemas_.insert(key);
  return {};
}

Status Relations::refresh(const NamedTable& named, View view, bool is_read) {
  Catalog& catalog = home_->catalog();
  const Key key(named.name, view);
  const auto found = shown_.find(key);
  Shown shown = found != shown_.end() ? found->second : Shown{.table = named.id};
  if (shown.table == 0 || (shown.checked == moves_ && (!is_read || !shown.files.empty())))
    return {};

  const CommitId changed = HG_TRY(last_commit_of(catalog, named.id));
  const bool is_present = changed <= moment_.commit && !moment_.last_load;
  const std::string version =
      is_present ? std::to_string(changed)
                 : fmt::format("as of {} {}", moment_.commit, moment_.last_load.value_or(0));
  Result<Snapshot> snapshot = fail(Errc::usage, std::string(only_listed));
  if (is_read) {
    snapshot =
        is_present ? read_snapshot(catalog, named.id) : snapshot_at(*home_, named.id, moment_);
  }
  if (snapshot && home_->is_shared()) {
    const FileKind kind = view == View::rejects ? FileKind::rejects : FileKind::data;
    HG_TRY(home_->hold_locally(paths_to_read(*snapshot, kind)));
  }
  const std::string files = snapshot ? fingerprint(*snapshot) : "";
  // Making a table is not a change to it, so one that has had none may be newer than the moment.
  const bool surely_exists = changed > 0 || moment_.commit == tables_commit_;
  if (surely_exists && version == shown.version &&
      (!is_read || (snapshot && files == shown.files))) {
    if (is_read) found->second.checked = moves_;
    return {};
  }

  const std::optional<Table> table = HG_TRY(table_as_of(catalog, named.id, moment_.commit));
  if (!table) return drop_if([&](const Key& other, const Shown&) { return other == key; });
  // Until it succeeds, the old view may be reading the new deletes.
  if (found != shown_.end()) found->second = {.table = named.id};
  const Status created =
      snapshot.and_then([&](const Snapshot& present) { return select(*table, view, present); })
          .and_then([&](const std::string& query) { return create(key, query); });
  if (!created) {
    if (view != View::rows) return created;
    // The word may be only a column's name that is also a table's.
    HG_TRY(create(
        key, select_failure(named.name, sql_columns(*table->contract), created.error().message)));
  }
  shown_[key] = {named.id, version, created ? files : "", moves_};
  return {};
}

Result<std::string> Relations::select(const Table& table, View view, const Snapshot& snapshot) {
  ++views_read_;
  const std::string label = fmt::format("{}_{}", table.id, std::to_underlying(view));
  Scanner scanner(*home_, folder_, db_, moment_, label);
  if (view == View::rows) return scanner.select(snapshot, FileKind::data, own_columns(table));

  const FileKind kind = view == View::lineage ? FileKind::data : FileKind::rejects;
  const std::string names = fmt::format("headgate.internal.files_{}", label);
  HG_TRY(define_schema({.database = "headgate", .schema = "internal"}));
  HG_TRY(HG_TRY(file_name_rows(home_->catalog(), table.id, files_to_read(snapshot, kind)))
             .store(db_, names));
  if (view == View::lineage) {
    return fmt::format(
        "SELECT r.* EXCLUDE (_line, _extra), n.file AS _file, r._line, r._extra "
        "FROM ({}) r LEFT JOIN {} n ON r._load = n.load",
        HG_TRY(scanner.select(snapshot, kind, lineage_columns(table))), names);
  }
  return fmt::format(
      R"(SELECT r.load, n.file, r.line, r."column", r.rule, r.message,
                coalesce(try(decode(r.record)), r.record::VARCHAR) AS record
         FROM ({}) r LEFT JOIN {} n ON r.load = n.load ORDER BY r.load, r.line)",
      HG_TRY(scanner.select(snapshot, kind, reject_columns())), names);
}

Status Relations::create(const Key& key, std::string_view select) {
  HG_TRY(define_schema(key.first));
  return db_.execute(fmt::format("CREATE OR REPLACE VIEW {} AS {}",
                                 view_name(key.first, std::to_underlying(key.second)), select));
}

Status Relations::drop_if(const std::function<bool(const Key&, const Shown&)>& is_unwanted) {
  for (auto entry = shown_.begin(); entry != shown_.end();) {
    const auto& [key, shown] = *entry;
    if (!is_unwanted(key, shown)) {
      ++entry;
      continue;
    }
    HG_TRY(db_.execute("DROP VIEW " + view_name(key.first, std::to_underlying(key.second))));
    entry = shown_.erase(entry);
  }
  return {};
}

Status Relations::define_outside(const TableName& name, std::span<const SqlColumn> columns,
                                 const std::optional<std::string>& select) {
  const Key key(name, View::rows);
  HG_TRY(create(key, select ? *select : select_failure(name, columns, only_listed)));
  shown_[key] = {};
  return {};
}

Status Relations::forget_outside() {
  return drop_if([](const Key&, const Shown& shown) { return shown.table == 0; });
}

}  // namespace headgate
