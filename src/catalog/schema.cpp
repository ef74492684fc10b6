#include "catalog/schema.h"

#include <algorithm>
#include <ranges>

#include "catalog/database.h"

namespace headgate {
namespace {

// catalog_tables() reads this too, and needs one column a line. Times are in microseconds.
constexpr const char* schema = R"(
CREATE TABLE counters (
  name TEXT PRIMARY KEY,
  value INTEGER NOT NULL);

CREATE TABLE commits (
  id INTEGER PRIMARY KEY,
  kind TEXT NOT NULL,
  made_at INTEGER NOT NULL);

CREATE TABLE tables (
  id INTEGER PRIMARY KEY,
  database_name TEXT NOT NULL,
  schema_name TEXT NOT NULL,
  table_name TEXT NOT NULL,
  contract_version INTEGER NOT NULL,
  next_field_id INTEGER NOT NULL,
  history_start INTEGER NOT NULL,
  dropped INTEGER REFERENCES commits);
CREATE UNIQUE INDEX tables_by_name ON tables (database_name, schema_name, table_name)
  WHERE dropped IS NULL;

CREATE TABLE table_commits (
  table_id INTEGER NOT NULL REFERENCES tables,
  commit_id INTEGER NOT NULL REFERENCES commits,
  PRIMARY KEY (table_id, commit_id));
CREATE INDEX table_commits_by_commit ON table_commits (commit_id);

CREATE TABLE contracts (
  table_id INTEGER NOT NULL REFERENCES tables,
  version INTEGER NOT NULL,
  added INTEGER NOT NULL REFERENCES commits,
  field_ids TEXT NOT NULL,
  checksum TEXT NOT NULL,
  contract TEXT NOT NULL,
  PRIMARY KEY (table_id, version));

CREATE TABLE loads (
  id INTEGER PRIMARY KEY,
  table_id INTEGER NOT NULL REFERENCES tables,
  source TEXT NOT NULL,
  path TEXT NOT NULL,
  file_name TEXT NOT NULL,
  hash TEXT,
  bytes INTEGER NOT NULL,
  order_time INTEGER NOT NULL,
  arrived_at INTEGER NOT NULL,
  status TEXT NOT NULL,
  rows_read INTEGER NOT NULL,
  rows_loaded INTEGER NOT NULL,
  rows_rejected INTEGER NOT NULL,
  rows_superseded INTEGER NOT NULL,
  rows_dropped INTEGER NOT NULL,
  rejects_dropped INTEGER NOT NULL,
  message TEXT NOT NULL,
  layout TEXT NOT NULL,
  contract_version INTEGER NOT NULL,
  commit_id INTEGER REFERENCES commits,
  undone_by INTEGER REFERENCES commits,
  floor_time INTEGER,
  floor_load INTEGER,
  replaces_file INTEGER NOT NULL,
  is_replay INTEGER NOT NULL,
  sender TEXT NOT NULL);
CREATE INDEX loads_by_table ON loads (table_id, id);
CREATE INDEX loads_by_status ON loads (table_id, status, id);
CREATE INDEX loads_by_file ON loads (table_id, source, path, commit_id);
CREATE INDEX loads_with_floor ON loads (table_id, floor_time, floor_load)
  WHERE floor_time IS NOT NULL;
CREATE INDEX loads_replacing ON loads (table_id, source, path) WHERE replaces_file = 1;

CREATE TABLE ledger_rolls (
  first_load INTEGER PRIMARY KEY,
  last_load INTEGER NOT NULL,
  table_id INTEGER NOT NULL REFERENCES tables,
  checksum TEXT NOT NULL,
  entries BLOB NOT NULL);
CREATE INDEX ledger_rolls_by_end ON ledger_rolls (last_load, table_id);

CREATE TABLE files (
  id INTEGER PRIMARY KEY,
  table_id INTEGER NOT NULL REFERENCES tables,
  kind TEXT NOT NULL,
  path TEXT NOT NULL,
  row_count INTEGER NOT NULL,
  bytes INTEGER NOT NULL,
  checksum TEXT NOT NULL,
  index_bytes INTEGER NOT NULL,
  index_checksum TEXT NOT NULL,
  bounds TEXT NOT NULL,
  partition_value TEXT NOT NULL,
  contract_version INTEGER NOT NULL,
  load_min INTEGER NOT NULL,
  load_max INTEGER NOT NULL,
  added INTEGER REFERENCES commits,
  removed INTEGER REFERENCES commits,
  held_by INTEGER REFERENCES loads DEFERRABLE INITIALLY DEFERRED,
  deleted_rows INTEGER NOT NULL DEFAULT 0,
  deletes_changed INTEGER NOT NULL DEFAULT 0);
CREATE INDEX files_by_table ON files (table_id, removed);
CREATE INDEX files_held ON files (held_by) WHERE held_by IS NOT NULL;

CREATE TABLE deletes (
  id INTEGER PRIMARY KEY,
  file_id INTEGER NOT NULL REFERENCES files,
  row_count INTEGER NOT NULL,
  added INTEGER NOT NULL REFERENCES commits,
  removed INTEGER REFERENCES commits,
  cause INTEGER,
  checksum TEXT NOT NULL,
  positions BLOB NOT NULL);
CREATE INDEX deletes_by_file ON deletes (file_id, id);

CREATE TABLE delete_summaries (
  file_id INTEGER PRIMARY KEY REFERENCES files,
  last_delete INTEGER NOT NULL,
  checksum TEXT NOT NULL,
  positions BLOB NOT NULL);

CREATE TABLE pins (
  id INTEGER PRIMARY KEY,
  table_id INTEGER,
  commit_id INTEGER NOT NULL,
  expires_at INTEGER NOT NULL);

CREATE TABLE erasures (
  id INTEGER PRIMARY KEY,
  table_id INTEGER NOT NULL REFERENCES tables,
  commit_id INTEGER NOT NULL REFERENCES commits,
  key_digest TEXT NOT NULL,
  row_count INTEGER NOT NULL,
  reject_count INTEGER NOT NULL,
  message TEXT NOT NULL);
CREATE INDEX erasures_by_table ON erasures (table_id, commit_id);

CREATE TABLE activity (
  table_id INTEGER PRIMARY KEY REFERENCES tables,
  landed_at INTEGER,
  failed_load INTEGER,
  loads INTEGER NOT NULL DEFAULT 0,
  rows_read INTEGER NOT NULL DEFAULT 0,
  rows_rejected INTEGER NOT NULL DEFAULT 0,
  latest_read INTEGER NOT NULL DEFAULT 0,
  latest_rejected INTEGER NOT NULL DEFAULT 0);

CREATE TABLE hourly_activity (
  hour INTEGER NOT NULL,
  table_id INTEGER NOT NULL REFERENCES tables,
  loads INTEGER NOT NULL,
  rows_read INTEGER NOT NULL,
  rows_rejected INTEGER NOT NULL,
  PRIMARY KEY (hour, table_id));

CREATE TABLE notices (
  load_id INTEGER PRIMARY KEY);

CREATE TABLE definitions (
  kind TEXT NOT NULL,
  name TEXT NOT NULL,
  body TEXT NOT NULL,
  origin TEXT NOT NULL,
  folder TEXT NOT NULL,
  creator TEXT NOT NULL,
  created_at INTEGER NOT NULL,
  PRIMARY KEY (kind, name));

CREATE TABLE states (
  owner TEXT NOT NULL,
  name BLOB NOT NULL,
  value BLOB NOT NULL,
  PRIMARY KEY (owner, name));

CREATE TABLE cursors (
  table_id INTEGER NOT NULL REFERENCES tables,
  follower TEXT NOT NULL,
  commit_id INTEGER NOT NULL,
  PRIMARY KEY (table_id, follower));

CREATE TABLE workers (
  id INTEGER PRIMARY KEY,
  serves INTEGER NOT NULL,
  expires_at INTEGER NOT NULL);

CREATE TABLE leases (
  job TEXT NOT NULL,
  worker INTEGER NOT NULL,
  shared INTEGER NOT NULL,
  PRIMARY KEY (job, worker));

CREATE TABLE lease_requests (
  job TEXT NOT NULL,
  worker INTEGER NOT NULL,
  PRIMARY KEY (job, worker));

CREATE TABLE pauses (
  job TEXT PRIMARY KEY);

CREATE TABLE health (
  job TEXT NOT NULL,
  shard INTEGER NOT NULL,
  succeeded_at INTEGER,
  error TEXT NOT NULL,
  failing_since INTEGER,
  gauges TEXT NOT NULL,
  PRIMARY KEY (job, shard));

CREATE TABLE tokens (
  id INTEGER PRIMARY KEY,
  app TEXT NOT NULL,
  created_at INTEGER NOT NULL,
  expires_at INTEGER NOT NULL,
  revoked_at INTEGER,
  digest TEXT NOT NULL UNIQUE);

CREATE TABLE grants (
  app TEXT NOT NULL,
  pattern TEXT NOT NULL,
  allows TEXT NOT NULL,
  PRIMARY KEY (app, pattern, allows));

CREATE TABLE audit (
  id INTEGER PRIMARY KEY,
  made_at INTEGER NOT NULL,
  app TEXT NOT NULL,
  address TEXT NOT NULL,
  action TEXT NOT NULL,
  subject TEXT NOT NULL,
  outcome TEXT NOT NULL);
)";

}  // namespace

Status create_schema(Transaction& transaction) {
  Database& database = transaction.catalog().database();
  HG_TRY(database.define(schema));
  return database.set_version(format_version);
}

std::vector<CatalogTable> catalog_tables() {
  constexpr std::string_view opening = "CREATE TABLE ";
  std::vector<CatalogTable> tables;
  for (const auto written : std::views::split(std::string_view(schema), '\n')) {
    std::string_view line(written);
    if (line.starts_with(opening)) {
      line.remove_prefix(opening.size());
      tables.push_back({.name = line.substr(0, line.find(' '))});
    } else if (line.contains(" INTEGER")) {
      tables.back().columns.push_back(CellKind::integer);
    } else if (line.contains(" TEXT") || line.contains(" BLOB")) {
      tables.back().columns.push_back(line.contains(" TEXT") ? CellKind::text : CellKind::blob);
    }
  }
  return tables;
}

Result<std::int64_t> read_counter(Catalog& catalog, std::string_view name) {
  return catalog.database().integer("SELECT value FROM counters WHERE name = $1", {name});
}

Result<std::int64_t> advance_counter(Transaction& transaction, std::string_view name,
                                     std::int64_t step, std::int64_t at_least) {
  Database& database = transaction.catalog().database();
  const std::int64_t old = HG_TRY(read_counter(transaction.catalog(), name));
  const std::int64_t value = std::max(old, at_least) + step;
  HG_TRY(database.run(
      "INSERT INTO counters VALUES ($1, $2) ON CONFLICT (name) DO UPDATE SET value = $2",
      {name, value}));
  return value;
}

}  // namespace headgate
