#include "catalog/deletes.h"

#include <fmt/format.h>

#include "catalog/database.h"
#include "catalog/schema.h"

namespace headgate {
namespace {

/// A file's summary is the union of its deletes in force, up to one of them. It is made anew once
/// this many have followed, so that reading never merges more.
constexpr int deletes_after_summary_max = 32;

/// Takes the columns `checksum, positions`.
Result<PositionSet> read_positions(Database& database, FileId file, Row& row) {
  const Digest checksum = row.digest();
  const std::string_view bytes = row.bytes();
  if (hash_block(bytes) != checksum) {
    return database.damaged(fmt::format("the deletes of file {} have changed", file));
  }
  return PositionSet::deserialize(bytes);
}

struct Deleted {
  PositionSet positions;
  int deletes_after_summary = 0;
};

Result<Deleted> read_deleted(Database& database, FileId file) {
  Deleted deleted;
  std::int64_t summarised = 0;
  HG_TRY(database.for_each(
      "SELECT last_delete, checksum, positions FROM delete_summaries WHERE file_id = $1", {file},
      [&](Row& row) -> Status {
        summarised = row.integer();
        deleted.positions = HG_TRY(read_positions(database, file, row));
        return {};
      }));
  HG_TRY(database.for_each(
      "SELECT checksum, positions FROM deletes WHERE file_id = $1 AND id > $2 AND removed IS NULL",
      {file, summarised}, [&](Row& row) -> Status {
        deleted.positions |= HG_TRY(read_positions(database, file, row));
        ++deleted.deletes_after_summary;
        return {};
      }));
  return deleted;
}

/// `deleted` is all that is deleted now.
Status summarise(Database& database, FileId file, const PositionSet& deleted) {
  const std::string bytes = deleted.serialize();
  HG_TRY(database.run("DELETE FROM delete_summaries WHERE file_id = $1", {file}));
  return database.run(
      "INSERT INTO delete_summaries SELECT $1, max(id), $2, $3 FROM deletes WHERE file_id = $1",
      {file, hash_block(bytes), Blob{bytes}});
}

Status insert_delete(Transaction& transaction, FileId file, const Delete& record) {
  const std::int64_t id = HG_TRY(advance_counter(transaction, "delete"));
  const std::string bytes = record.positions.serialize();
  return transaction.catalog().database().run(
      "INSERT INTO deletes VALUES ($1, $2, $3, $4, NULL, $5, $6, $7)",
      {id, file, record.positions.size(), record.added, record.cause, hash_block(bytes),
       Blob{bytes}});
}

Status note_change(Database& database, CommitId commit, FileId file, const PositionSet& deleted) {
  const std::int64_t changed = HG_TRY(database.change(
      "UPDATE files SET deleted_rows = $2, deletes_changed = $3 WHERE id = $1 AND removed IS NULL",
      {file, deleted.size(), commit}));
  if (changed == 1) return {};
  return fail(Errc::conflict, "another process has rewritten the table's files. Try again.");
}

/// With their ids.
Result<std::vector<std::pair<std::int64_t, Delete>>> deletes_in_force(Database& database,
                                                                      FileId file) {
  std::vector<std::pair<std::int64_t, Delete>> deletes;
  HG_TRY(database.for_each(
      "SELECT id, checksum, positions, added, cause FROM deletes "
      "WHERE file_id = $1 AND removed IS NULL AND row_count > 0 ORDER BY id",
      {file}, [&](Row& row) -> Status {
        const std::int64_t id = row.integer();
        deletes.emplace_back(id, Delete{.positions = HG_TRY(read_positions(database, file, row)),
                                        .added = row.integer(),
                                        .cause = row.maybe_integer()});
        return {};
      }));
  return deletes;
}

/// Of the file's deletes that meet `condition`, whose $2 and $3 are the last two arguments.
Result<PositionSet> union_of_deletes(Database& database, FileId file, const std::string& condition,
                                     std::int64_t second, std::int64_t third) {
  PositionSet positions;
  HG_TRY(database.for_each(
      "SELECT checksum, positions FROM deletes WHERE file_id = $1 AND " + condition,
      {file, second, third}, [&](Row& row) -> Status {
        positions |= HG_TRY(read_positions(database, file, row));
        return {};
      }));
  return positions;
}

}  // namespace

Status add_delete(Transaction& transaction, CommitId commit, FileId file,
                  const PositionSet& positions, std::optional<LoadId> cause) {
  if (positions.empty()) return {};
  return add_deletes(transaction, commit, file, {{cause.value_or(0), positions}});
}

Status add_deletes(Transaction& transaction, CommitId commit, FileId file,
                   const std::map<LoadId, PositionSet>& by_cause) {
  if (by_cause.empty()) return {};
  Database& database = transaction.catalog().database();
  Deleted deleted = HG_TRY(read_deleted(database, file));
  const int deletes_before = deleted.deletes_after_summary;
  for (const auto& [cause, positions] : by_cause) {
    Delete record{.positions = positions, .added = commit};
    if (cause != 0) record.cause = cause;
    record.positions -= deleted.positions;
    if (record.positions.empty()) continue;
    deleted.positions |= record.positions;
    HG_TRY(insert_delete(transaction, file, record));
    ++deleted.deletes_after_summary;
  }
  if (deleted.deletes_after_summary == deletes_before) return {};
  HG_TRY(note_change(database, commit, file, deleted.positions));
  if (deleted.deletes_after_summary <= deletes_after_summary_max) return {};
  return summarise(database, file, deleted.positions);
}

Status take_back_deletes(Transaction& transaction, CommitId commit, FileId file,
                         const PositionSet& positions) {
  if (positions.empty()) return {};
  Database& database = transaction.catalog().database();
  PositionSet deleted = HG_TRY(read_deleted(database, file)).positions;
  if (!deleted.intersects(positions)) return {};
  for (auto& [id, record] : HG_TRY(deletes_in_force(database, file))) {
    if (!record.positions.intersects(positions)) continue;
    HG_TRY(database.run("UPDATE deletes SET removed = $2 WHERE id = $1", {id, commit}));
    record.positions -= positions;
    record.added = commit;
    if (!record.positions.empty()) HG_TRY(insert_delete(transaction, file, record));
  }
  deleted -= positions;
  HG_TRY(note_change(database, commit, file, deleted));
  return summarise(database, file, deleted);
}

Status move_deletes(Transaction& transaction, FileId from, FileId to, const PositionSet& dropped) {
  Database& database = transaction.catalog().database();
  const PositionSet deleted =
      HG_TRY(read_deleted(database, from)).positions.after_dropping(dropped);
  std::vector<std::pair<std::int64_t, PositionSet>> moved;
  HG_TRY(database.for_each("SELECT id, checksum, positions FROM deletes WHERE file_id = $1", {from},
                           [&](Row& row) -> Status {
                             const std::int64_t id = row.integer();
                             const PositionSet old = HG_TRY(read_positions(database, from, row));
                             moved.emplace_back(id, old.after_dropping(dropped));
                             return {};
                           }));
  if (moved.empty()) return {};
  for (const auto& [id, positions] : moved) {
    const std::string bytes = positions.serialize();
    HG_TRY(database.run(
        "UPDATE deletes SET file_id = $2, row_count = $3, checksum = $4, positions = $5 "
        "WHERE id = $1",
        {id, to, positions.size(), hash_block(bytes), Blob{bytes}}));
  }
  HG_TRY(database.run(
      "UPDATE files SET deleted_rows = $3, "
      "deletes_changed = (SELECT deletes_changed FROM files WHERE id = $1) WHERE id = $2",
      {from, to, deleted.size()}));
  return summarise(database, to, deleted);
}

Result<PositionSet> deleted_positions(Catalog& catalog, FileId file) {
  const auto reading = HG_TRY(ReadTransaction::begin(catalog));
  return HG_TRY(read_deleted(catalog.database(), file)).positions;
}

Result<PositionSet> deleted_positions(Catalog& catalog, FileId file, CommitId as_of) {
  const auto reading = HG_TRY(ReadTransaction::begin(catalog));
  Database& database = catalog.database();
  const auto changed = HG_TRY(database.one("SELECT deletes_changed FROM files WHERE id = $1",
                                           {file}, std::mem_fn(&Row::integer)));
  if (!changed) {
    return fail(Errc::conflict, "the table's history was cleared while it was read. Try again.");
  }
  if (*changed <= as_of) return deleted_positions(catalog, file);
  return union_of_deletes(database, file, "added <= $2 AND (removed IS NULL OR removed > $3)",
                          as_of, as_of);
}

Result<PositionSet> deleted_by_later_loads(Catalog& catalog, FileId file, CommitId commit,
                                           LoadId load) {
  return union_of_deletes(catalog.database(), file, "added = $2 AND cause > $3", commit, load);
}

Result<std::vector<Delete>> deletes_of(Catalog& catalog, FileId file) {
  std::vector<Delete> deletes;
  for (auto& [id, record] : HG_TRY(deletes_in_force(catalog.database(), file))) {
    deletes.push_back(std::move(record));
  }
  return deletes;
}

}  // namespace headgate
