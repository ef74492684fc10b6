#include <fmt/format.h>
#include <sqlite3.h>
#include <sys/stat.h>

#include <algorithm>
#include <cerrno>
#include <chrono>
#include <cstdlib>
#include <thread>
#include <unordered_map>
#include <utility>

#include "catalog/database.h"
#include "storage/file_system.h"

namespace headgate {
namespace {

/// Most transactions take under a millisecond, so the first waits are far shorter than SQLite's
/// own. Gives up after about ten minutes.
int wait_while_busy(void* /*unused*/, int attempts) {
  constexpr int attempts_max = 120'000;
  if (attempts >= attempts_max) return 0;
  std::this_thread::sleep_for(std::chrono::microseconds(std::min(100 * (attempts + 1), 5000)));
  return 1;
}

/// A catalog holds credentials. SQLite takes an empty file as new, and gives its logs the same
/// mode. It is not opened here, since closing it would release the process's locks on it.
void make_private_file(const std::string& path) {
  if (path != ":memory:") ::mknod(path.c_str(), S_IFREG | S_IRUSR | S_IWUSR, 0);
}

struct Bind {
  int operator()(std::monostate /*null*/) const { return sqlite3_bind_null(statement, slot); }
  int operator()(std::int64_t number) const { return sqlite3_bind_int64(statement, slot, number); }
  int operator()(std::string_view text) const {
    return sqlite3_bind_text64(statement, slot, text.empty() ? "" : text.data(), text.size(),
                               SQLITE_STATIC, SQLITE_UTF8);
  }
  int operator()(Blob blob) const {
    return sqlite3_bind_blob64(statement, slot, blob.bytes.empty() ? "" : blob.bytes.data(),
                               blob.bytes.size(), SQLITE_STATIC);
  }
  int operator()(Digest digest) const {
    return sqlite3_bind_text(statement, slot, digest.hex().c_str(), -1, SQLITE_TRANSIENT);
  }

  sqlite3_stmt* statement;
  int slot;
};

/// SQLite numbers its slots in the order in which `$n` first appear.
bool bind_all(sqlite3_stmt* statement, std::span<const Argument> arguments) {
  for (int slot = 1; slot <= sqlite3_bind_parameter_count(statement); ++slot) {
    const std::size_t n =
        std::strtoul(sqlite3_bind_parameter_name(statement, slot) + 1, nullptr, 10);
    HG_ASSERT(n >= 1 && n <= arguments.size());
    const Bind bind{.statement = statement, .slot = slot};
    if (std::visit(bind, arguments[n - 1].value) != SQLITE_OK) return false;
  }
  return true;
}

class SqliteRow final : public Row {
 public:
  explicit SqliteRow(sqlite3_stmt* statement) : statement_(statement) {}

  std::int64_t integer() override { return sqlite3_column_int64(statement_, column_++); }

  std::string_view bytes() override {
    const auto* data = static_cast<const char*>(sqlite3_column_blob(statement_, column_));
    return {data, static_cast<std::size_t>(sqlite3_column_bytes(statement_, column_++))};
  }

  bool skip_null() override {
    if (sqlite3_column_type(statement_, column_) != SQLITE_NULL) return false;
    ++column_;
    return true;
  }

 private:
  sqlite3_stmt* statement_;
  int column_ = 0;
};

class SqliteDatabase final : public Database {
 public:
  using Database::Database;
  SqliteDatabase(SqliteDatabase&&) = delete;
  ~SqliteDatabase() override {
    for (const auto& [sql, statement] : statements_) sqlite3_finalize(statement);
    sqlite3_close(connection_);
  }

  Status open(bool create) {
    if (create) make_private_file(name());
    const int flags =
        SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX | (create ? SQLITE_OPEN_CREATE : 0);
    if (sqlite3_open_v2(name().c_str(), &connection_, flags, nullptr) != SQLITE_OK)
      return failure();
    sqlite3_busy_handler(connection_, wait_while_busy, nullptr);
    return run_script("PRAGMA synchronous = FULL; PRAGMA cell_size_check = ON");
  }

  Status run_script(const std::string& sql) override {
    if (sqlite3_exec(connection_, sql.c_str(), nullptr, nullptr, nullptr) == SQLITE_OK) return {};
    return failure();
  }

  Result<std::int64_t> change(std::string_view sql, Arguments arguments) override {
    HG_TRY(run(sql, arguments));
    return sqlite3_changes64(connection_);
  }

  Status run_with(std::string_view sql, std::span<const Argument> arguments) override {
    return step_through(sql, arguments, [](Row&) { return Status(); });
  }

  Status for_each(std::string_view sql, Arguments arguments, const Visitor& visit) override {
    return step_through(sql, arguments, visit);
  }

  [[nodiscard]] bool in_transaction() const override {
    return sqlite3_get_autocommit(connection_) == 0;
  }

  Status begin_read() override { return run("BEGIN"); }

  Status begin_write(bool synced) override {
    HG_ASSERT(!in_transaction());
    HG_TRY(use_write_ahead_log());
    return run_script(synced ? "PRAGMA synchronous = FULL; BEGIN IMMEDIATE"
                             : "PRAGMA synchronous = NORMAL; BEGIN IMMEDIATE");
  }

  Status commit() override { return run("COMMIT"); }

  void roll_back() override {
    // SQLite ends the transaction even if this fails.
    if (in_transaction()) sqlite3_exec(connection_, "ROLLBACK", nullptr, nullptr, nullptr);
  }

  Result<std::int64_t> version() override { return integer("PRAGMA user_version"); }

  Status set_version(int version) override {
    return run_script(fmt::format("PRAGMA user_version = {}", version));
  }

  Result<std::vector<std::string>> check_integrity() override {
    auto problems = HG_TRY(all("PRAGMA integrity_check(20)", {}, std::mem_fn(&Row::text)));
    std::erase(problems, "ok");
    HG_TRY(for_each(R"(SELECT DISTINCT "table", parent FROM pragma_foreign_key_check)", {},
                    [&](Row& row) -> Status {
                      const std::string child = row.text();
                      problems.push_back(fmt::format("{} refer to missing {}", child, row.text()));
                      return {};
                    }));
    for (std::string& problem : problems) problem = damaged(problem).error().message;
    return problems;
  }

  Status copy_to(const std::string& path) override {
    HG_TRY(run_script("PRAGMA synchronous = FULL"));
    make_private_file(path);
    return run("VACUUM INTO $1", {path});
  }

  Status scrub() override {
    HG_TRY(run_script("PRAGMA synchronous = FULL; VACUUM"));
    if (sqlite3_wal_checkpoint_v2(connection_, nullptr, SQLITE_CHECKPOINT_TRUNCATE, nullptr,
                                  nullptr) != SQLITE_OK) {
      return failure();
    }
    return {};
  }

 private:
  Status step_through(std::string_view sql, std::span<const Argument> arguments,
                      const Visitor& visit) {
    sqlite3_stmt* statement = HG_TRY(prepare(sql));
    const std::unique_ptr<sqlite3_stmt, int (*)(sqlite3_stmt*)> reset(statement, sqlite3_reset);
    if (!bind_all(statement, arguments)) return failure();
    while (true) {
      const int outcome = sqlite3_step(statement);
      if (outcome == SQLITE_DONE) return {};
      if (outcome != SQLITE_ROW) return failure();
      SqliteRow row(statement);
      HG_TRY(visit(row));
    }
  }

  Result<sqlite3_stmt*> prepare(std::string_view sql) {
    sqlite3_stmt*& statement = statements_[std::string(sql)];
    if (statement == nullptr &&
        sqlite3_prepare_v3(connection_, sql.data(), static_cast<int>(sql.size()),
                           SQLITE_PREPARE_PERSISTENT, &statement, nullptr) != SQLITE_OK) {
      return failure();
    }
    return statement;
  }

  /// Put off until the first write, so that reading a backup leaves it as it was.
  Status use_write_ahead_log() {
    for (int attempts = 0; !uses_write_ahead_log_; ++attempts) {
      const Status changed = run_script("PRAGMA journal_mode = WAL");
      uses_write_ahead_log_ = changed.has_value();
      // If two connections change the mode at once, SQLite fails one without waiting.
      if (!changed &&
          (changed.error().code != Errc::conflict || wait_while_busy(nullptr, attempts) == 0)) {
        return changed;
      }
    }
    return {};
  }

  [[nodiscard]] std::unexpected<Error> failure() const {
    // Not sqlite3_system_errno(), which is out of date when a COMMIT fails.
    const int cause = errno;
    const std::string_view reason = sqlite3_errmsg(connection_);
    switch (sqlite3_errcode(connection_)) {
      case SQLITE_FULL:
        return system_failure("write", name(), ENOSPC);
      case SQLITE_IOERR:
      case SQLITE_CANTOPEN:
        return system_failure("use", name(), cause == 0 || cause == ENOENT ? EIO : cause);
      case SQLITE_READONLY:
        return system_failure("write", name(), EACCES);
      case SQLITE_BUSY:
        return fail(Errc::conflict,
                    fmt::format("{} is kept locked by another process. Try again later.", name()));
      case SQLITE_CORRUPT:
      case SQLITE_NOTADB:
        return damaged(reason);
      default:
        return fail(Errc::io, fmt::format("cannot use {}: {}.", name(), reason));
    }
  }

  sqlite3* connection_ = nullptr;
  std::unordered_map<std::string, sqlite3_stmt*> statements_;
  bool uses_write_ahead_log_ = false;
};

}  // namespace

Result<std::unique_ptr<Database>> open_sqlite(const std::string& path, bool create) {
  // Counting memory would make all connections take turns at one mutex for each allocation.
  [[maybe_unused]] static const int configured = sqlite3_config(SQLITE_CONFIG_MEMSTATUS, 0);
  auto database = std::make_unique<SqliteDatabase>(path);
  HG_TRY(database->open(create));
  return database;
}

}  // namespace headgate
