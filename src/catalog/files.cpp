#include "catalog/files.h"

#include <fmt/format.h>

#include <algorithm>
#include <functional>

#include "catalog/database.h"
#include "catalog/deletes.h"
#include "catalog/names.h"
#include "catalog/schema.h"

namespace headgate {
namespace {

constexpr Names<FileKind, 3> kinds{{"data", "tombstones", "rejects"}};

constexpr std::string_view columns =
    "id, table_id, kind, path, row_count, bytes, checksum, index_bytes, index_checksum, bounds, "
    "partition_value, contract_version, load_min, load_max, added, removed, held_by, deleted_rows";

/// By id.
Result<std::vector<FileRecord>> select_files(Catalog& catalog, std::string_view condition,
                                             Arguments arguments) {
  Database& database = catalog.database();
  std::vector<FileRecord> files;
  const std::string sql = fmt::format("SELECT {} FROM files WHERE {}", columns, condition);
  HG_TRY(database.for_each(sql, arguments, [&](Row& row) -> Status {
    const FileId id = row.integer();
    const TableId table = row.integer();
    const auto kind = kinds.find(row.bytes());
    if (!kind) return database.damaged(fmt::format("file {} is of no known kind", id));
    files.push_back({.id = id,
                     .table = table,
                     .kind = *kind,
                     .path = row.text(),
                     .rows = row.count(),
                     .bytes = row.count(),
                     .checksum = row.digest(),
                     .index_bytes = row.count(),
                     .index_checksum = row.digest(),
                     .bounds = row.text(),
                     .partition = row.text(),
                     .contract_version = static_cast<int>(row.integer()),
                     .load_min = row.integer(),
                     .load_max = row.integer(),
                     .added = row.maybe_integer(),
                     .removed = row.maybe_integer(),
                     .held_by = row.maybe_integer(),
                     .deleted_rows = row.count()});
    return {};
  }));
  std::ranges::sort(files, {}, &FileRecord::id);
  return files;
}

Result<FileId> insert_file(Transaction& transaction, const FileRecord& file,
                           std::optional<CommitId> added, std::optional<LoadId> held_by) {
  const FileId id = HG_TRY(advance_counter(transaction, "file"));
  HG_TRY(transaction.catalog().database().run(
      fmt::format("INSERT INTO files ({}) VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, "
                  "$12, $13, $14, $15, NULL, $16, 0)",
                  columns),
      {id, file.table, kinds.of(file.kind), file.path, file.rows, file.bytes, file.checksum,
       file.index_bytes, file.index_checksum, file.bounds, file.partition, file.contract_version,
       file.load_min, file.load_max, added, held_by}));
  return id;
}

}  // namespace

std::string index_path_of(std::string_view path) {
  return fmt::format("{}.index", path);
}

Status StoredFile::check(const Checksum& found) const {
  if (found == checksum) return {};
  if (found.bytes != checksum.bytes) {
    return fail(Errc::corrupt, fmt::format("{} is damaged: it has {} bytes, and should have {}.",
                                           path, found.bytes, checksum.bytes));
  }
  return fail(Errc::corrupt, fmt::format("{} is damaged: it does not match its checksum.", path));
}

std::vector<StoredFile> stored_files(std::span<const FileRecord> files) {
  std::vector<StoredFile> stored;
  for (const FileRecord& file : files) {
    stored.push_back({.path = file.path, .checksum = {file.bytes, file.checksum}, .file = file.id});
    if (file.index_bytes == 0) continue;
    stored.push_back({.path = index_path_of(file.path),
                      .checksum = {file.index_bytes, file.index_checksum},
                      .file = file.id});
  }
  return stored;
}

Result<FileId> add_file(Transaction& transaction, CommitId commit, const FileRecord& file) {
  return insert_file(transaction, file, commit, std::nullopt);
}

Status remove_file(Transaction& transaction, CommitId commit, FileId file) {
  const std::int64_t changed = HG_TRY(transaction.catalog().database().change(
      "UPDATE files SET removed = $2 WHERE id = $1 AND removed IS NULL", {file, commit}));
  if (changed == 1) return {};
  return fail(Errc::conflict, "another process has rewritten the table's files. Try again.");
}

Result<FileId> add_held_file(Transaction& transaction, LoadId load, const FileRecord& file) {
  return insert_file(transaction, file, std::nullopt, load);
}

Result<std::vector<FileRecord>> held_files(Catalog& catalog, LoadId load) {
  return select_files(catalog, "held_by = $1", {load});
}

Status release_held_files(Transaction& transaction, CommitId commit, LoadId load) {
  return transaction.catalog().database().run(
      "UPDATE files SET added = $2, held_by = NULL WHERE held_by = $1", {load, commit});
}

Result<FileRecord> get_file(Catalog& catalog, FileId file) {
  std::vector<FileRecord> files = HG_TRY(select_files(catalog, "id = $1", {file}));
  if (files.empty()) return fail(Errc::not_found, fmt::format("there is no file {}.", file));
  return std::move(files.front());
}

Result<std::vector<FileRecord>> all_files(Catalog& catalog, TableId table) {
  return select_files(catalog, "table_id = $1", {table});
}

Result<std::vector<FileRecord>> all_files(Catalog& catalog) {
  return select_files(catalog, "TRUE", {});
}

Result<std::vector<FileRecord>> present_files(Catalog& catalog, TableId table) {
  return select_files(catalog, "table_id = $1 AND removed IS NULL AND added IS NOT NULL", {table});
}

Result<std::vector<FileRecord>> removed_files(Catalog& catalog, TableId table, CommitId after,
                                              CommitId until) {
  return select_files(catalog, "table_id = $1 AND removed > $2 AND removed <= $3",
                      {table, after, until});
}

Result<std::vector<FileId>> files_with_deletes_after(Catalog& catalog, TableId table,
                                                     CommitId after) {
  // In two parts, so that the index leaves out the files that had gone by then.
  return catalog.database().all(
      "SELECT id FROM (SELECT id, deletes_changed FROM files WHERE table_id = $1 AND removed IS "
      "NULL UNION ALL SELECT id, deletes_changed FROM files WHERE table_id = $1 AND removed > $2) "
      "AS kept WHERE deletes_changed > $2 ORDER BY id + 0",
      {table, after}, std::mem_fn(&Row::integer));
}

Status redact_file(Transaction& transaction, FileId old, const FileRecord* replacement,
                   const PositionSet& dropped) {
  const FileRecord file = HG_TRY(get_file(transaction.catalog(), old));
  HG_ASSERT(file.rows == dropped.size() + (replacement == nullptr ? 0 : replacement->rows));
  if (replacement != nullptr) {
    const FileId id = HG_TRY(insert_file(transaction, *replacement, file.added, file.held_by));
    HG_TRY(transaction.catalog().database().run("UPDATE files SET removed = $2 WHERE id = $1",
                                                {id, file.removed}));
    HG_TRY(move_deletes(transaction, old, id, dropped));
  }
  return forget_file(transaction, old);
}

Status forget_file(Transaction& transaction, FileId file) {
  Database& database = transaction.catalog().database();
  HG_TRY(database.run("DELETE FROM delete_summaries WHERE file_id = $1", {file}));
  HG_TRY(database.run("DELETE FROM deletes WHERE file_id = $1", {file}));
  return database.run("DELETE FROM files WHERE id = $1", {file});
}

}  // namespace headgate
