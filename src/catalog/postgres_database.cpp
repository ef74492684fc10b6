#include "catalog/postgres_database.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <deque>

#include "catalog/moving.h"
#include "catalog/postgres_text.h"
#include "catalog/schema.h"
#include "net/backoff.h"

namespace headgate {
namespace {

using namespace std::chrono_literals;
using SteadyClock = std::chrono::steady_clock;

/// The server ends a session that is silent for so long. It is well below a worker's lifetime, so
/// that the others can still renew theirs after one froze in a transaction.
constexpr int silence_seconds_max = 6;
constexpr Micros heartbeat_interval = micros_in_second;
/// A connection that nobody uses is given back to the server.
constexpr auto unused_for_max = 60s;
constexpr Micros answer_timeout = 40 * micros_in_second;
constexpr std::size_t unsent_bytes_max = 256 << 10;
constexpr auto lock_poll_max = 10ms;

// Every statement looks rows up by an index, whatever the statistics of a young table suggest.
// Commits are always synced, since workers outlive a crash of the server, and would go on with
// numbers that it gives out again.
constexpr std::string_view session_settings = R"(
  SET search_path = "{0}"; SET standard_conforming_strings = on; SET bytea_output = hex;
  SET idle_session_timeout = '{1}s'; SET idle_in_transaction_session_timeout = '{1}s';
  SET tcp_user_timeout = '{1}s'; SET statement_timeout = 0; SET lock_timeout = 0;
  SET enable_seqscan = off; SET enable_bitmapscan = off; SET jit = off;
  SET plan_cache_mode = force_generic_plan;
  SELECT set_config('synchronous_commit', 'on', false)
    WHERE current_setting('synchronous_commit') = 'off')";

// Where one table or file has most of the rows, the planner would take every other for as common,
// and look for its newest row by walking back through them all.
constexpr const char* planner_hints = R"(
  ALTER TABLE loads ALTER table_id SET (n_distinct = 1000);
  ALTER TABLE table_commits ALTER table_id SET (n_distinct = 1000);
  ALTER TABLE erasures ALTER table_id SET (n_distinct = 1000);
  ALTER TABLE deletes ALTER file_id SET (n_distinct = 1000);
)";

class PostgresRow final : public Row {
 public:
  PostgresRow(const PostgresResult& result, std::size_t row) : result_(result), row_(row) {}

  std::int64_t integer() override {
    const std::string_view digits = result_.cell(row_, column_++).value_or("");
    std::int64_t number = 0;
    std::from_chars(digits.begin(), digits.end(), number);
    return number;
  }

  std::string_view bytes() override {
    const bool is_bytea = result_.is_bytea(column_);
    const auto cell = result_.cell(row_, column_++);
    if (!cell) return {};
    return decoded_.emplace_back(is_bytea ? from_postgres_bytea(*cell) : from_postgres_text(*cell));
  }

  bool skip_null() override {
    if (result_.cell(row_, column_)) return false;
    ++column_;
    return true;
  }

 private:
  const PostgresResult& result_;
  std::size_t row_;
  std::size_t column_ = 0;
  std::deque<std::string> decoded_;
};

}  // namespace

class PostgresDatabase::Lock final : public FileLock {
 public:
  Lock(PostgresDatabase& database, std::int64_t key) : database_(database), key_(key) {}
  Lock(Lock&&) = delete;
  ~Lock() override { database_.unlock(key_); }

 private:
  PostgresDatabase& database_;
  std::int64_t key_;
};

PostgresDatabase::PostgresDatabase(PostgresAddress address)
    : Database(address.shown),
      address_(std::move(address)),
      keeper_([this](const std::stop_token& stop) { keep_alive(stop); }) {}

Status PostgresDatabase::connect_if_free() {
  if (in_transaction_ || locks_ > 0) {
    if (connection_) return {};
    return fail(Errc::unavailable, fmt::format("the connection to {} was lost in mid-work, or this "
                                               "process stood still for too long. Try again.",
                                               name()));
  }
  if (connection_ && connection_->is_open()) return {};
  disconnect();
  auto opened = PostgresConnection::open(address_.url);
  if (!opened) return std::unexpected(std::move(opened).error().in(name()));
  connection_ = *std::move(opened);
  connection_->set_timeout(answer_timeout);
  unsent_ = fmt::format(session_settings, address_.schema, silence_seconds_max);
  HG_TRY(send());
  return {};
}

void PostgresDatabase::disconnect() {
  connection_.reset();
  prepared_.clear();
  prepared_sent_ = 0;
  unsent_.clear();
}

Status PostgresDatabase::enqueue(std::string_view sql, std::span<const Argument> arguments) {
  HG_TRY(connect_if_free());
  std::string key(sql);
  for (const Argument& argument : arguments) key += static_cast<char>(argument.value.index());
  const auto [entry, is_new] = prepared_.emplace(std::move(key), prepared_.size());
  if (is_new) {
    unsent_ += fmt::format("PREPARE s{} {};", entry->second, postgres_preparation(sql, arguments));
  }
  unsent_ += fmt::format("EXECUTE s{}", entry->second);
  for (const Argument& argument : arguments) {
    unsent_.append(&argument == arguments.data() ? "(" : ",").append(postgres_literal(argument));
  }
  unsent_ += arguments.empty() ? ";" : ");";
  return {};
}

Result<PostgresResult> PostgresDatabase::send() {
  auto result = connection_->query(std::exchange(unsent_, {}));
  prepared_sent_ = prepared_.size();
  last_used_ = SteadyClock::now();
  if (result) return result;
  // It is not known which of the statements were prepared. A new session is the plain way out.
  const bool was_ended = connection_->sql_state() == "25P03";
  disconnect();
  const Errc code =
      was_ended || result.error().code == Errc::unavailable ? Errc::unavailable : Errc::io;
  return fail(code, fmt::format("{}: {}", name(), result.error().message));
}

Result<PostgresResult> PostgresDatabase::ask(std::string_view sql,
                                             std::span<const Argument> arguments) {
  const std::scoped_lock guard(mutex_);
  HG_TRY(enqueue(sql, arguments));
  return send();
}

void PostgresDatabase::keep_alive(const std::stop_token& stop) {
  while (pause_for(heartbeat_interval, stop)) {
    const std::scoped_lock guard(mutex_);
    const auto unused_for = SteadyClock::now() - last_used_;
    if (!connection_ || unused_for < std::chrono::microseconds(heartbeat_interval)) continue;
    const bool is_needed = in_transaction_ || locks_ > 0 || unused_for < unused_for_max;
    connection_->set_stop(stop);
    if (is_needed && connection_->run(";")) {
      connection_->set_stop({});
    } else {
      disconnect();
    }
  }
}

Status PostgresDatabase::run_script(const std::string& sql) {
  const std::scoped_lock guard(mutex_);
  HG_TRY(connect_if_free());
  unsent_ += sql;
  connection_->set_timeout(micros_in_hour);
  HG_TRY(send());
  connection_->set_timeout(answer_timeout);
  return {};
}

Status PostgresDatabase::define(const std::string& sql) {
  // Even with IF NOT EXISTS, making it takes a right that the schema's owner may lack.
  if (HG_TRY(integer("SELECT count(*) FROM pg_namespace WHERE nspname = $1", {address_.schema})) ==
      0) {
    HG_TRY(run_script(fmt::format(R"(CREATE SCHEMA "{}")", address_.schema)));
  }
  return run_script(postgres_definitions(sql) + planner_hints +
                    "CREATE TABLE format (version BIGINT NOT NULL)");
}

Result<std::int64_t> PostgresDatabase::change(std::string_view sql, Arguments arguments) {
  return HG_TRY(ask(sql, arguments)).rows_changed();
}

Status PostgresDatabase::run_with(std::string_view sql, std::span<const Argument> arguments) {
  const std::scoped_lock guard(mutex_);
  HG_TRY(enqueue(sql, arguments));
  if (!in_transaction_ || unsent_.size() > unsent_bytes_max) HG_TRY(send());
  return {};
}

Status PostgresDatabase::for_each(std::string_view sql, Arguments arguments, const Visitor& visit) {
  const PostgresResult result = HG_TRY(ask(sql, arguments));
  for (std::size_t index = 0; index < result.rows(); ++index) {
    PostgresRow row(result, index);
    HG_TRY(visit(row));
  }
  return {};
}

Status PostgresDatabase::begin(std::string_view statements) {
  const std::scoped_lock guard(mutex_);
  HG_ASSERT(!in_transaction_);
  HG_TRY(connect_if_free());
  unsent_ = statements;
  in_transaction_ = true;
  return {};
}

Status PostgresDatabase::begin_read() {
  return begin("BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY;");
}

Status PostgresDatabase::begin_write(bool /*synced*/) {
  return begin(fmt::format(
      "BEGIN ISOLATION LEVEL READ COMMITTED; SELECT pg_advisory_xact_lock({});", key_of("writer")));
}

Status PostgresDatabase::commit() {
  const std::scoped_lock guard(mutex_);
  HG_TRY(connect_if_free());
  unsent_ += "COMMIT";
  in_transaction_ = false;
  HG_TRY(send());
  return {};
}

void PostgresDatabase::roll_back() {
  const std::scoped_lock guard(mutex_);
  if (!std::exchange(in_transaction_, false) || !connection_) return;
  std::erase_if(prepared_, [&](const auto& entry) { return entry.second >= prepared_sent_; });
  unsent_ = connection_->in_transaction() ? "ROLLBACK" : "";
  if (!unsent_.empty()) std::ignore = send();
}

std::int64_t PostgresDatabase::key_of(std::string_view lock_name) const {
  return static_cast<std::int64_t>(
      hash_block(fmt::format("{} {}", address_.schema, lock_name)).low >> 1);
}

Result<std::unique_ptr<FileLock>> PostgresDatabase::try_lock(std::string_view name) {
  const std::int64_t key = key_of(name);
  const std::array<Argument, 1> arguments{key};
  const std::scoped_lock guard(mutex_);
  HG_TRY(enqueue("SELECT pg_try_advisory_lock($1)", arguments));
  if (HG_TRY(send()).cell(0, 0) != "t") return nullptr;
  ++locks_;
  return std::make_unique<Lock>(*this, key);
}

Result<std::unique_ptr<FileLock>> PostgresDatabase::lock(std::string_view name) {
  // Asking again and again tells a server that is gone from a holder who takes long.
  for (std::chrono::microseconds pause = 200us;;
       pause = std::min<decltype(pause)>(pause * 2, lock_poll_max)) {
    if (auto taken = HG_TRY(try_lock(name))) return taken;
    std::this_thread::sleep_for(pause);
  }
}

void PostgresDatabase::unlock(std::int64_t key) {
  const std::scoped_lock guard(mutex_);
  const std::array<Argument, 1> arguments{key};
  // A failure ends the session, and so the lock.
  if (enqueue("SELECT pg_advisory_unlock($1)", arguments)) std::ignore = send();
  --locks_;
}

Result<std::int64_t> PostgresDatabase::version() {
  const std::int64_t tables = HG_TRY(
      integer("SELECT count(*) FROM pg_class JOIN pg_namespace ON pg_namespace.oid = relnamespace "
              "WHERE nspname = $1 AND relname = 'format'",
              {address_.schema}));
  return tables == 0 ? 0 : integer("SELECT max(version) FROM format");
}

Status PostgresDatabase::set_version(int version) {
  return run_script(fmt::format("DELETE FROM format; INSERT INTO format VALUES ({})", version));
}

/// The server checks its own pages and references.
Result<std::vector<std::string>> PostgresDatabase::check_integrity() {
  return {};
}

Status PostgresDatabase::copy_to(const std::string& path) {
  const auto copy = HG_TRY(Catalog::open(path, true));
  Transaction transaction = HG_TRY(Transaction::begin(*copy));
  HG_TRY(begin_read());
  const Status copied = copy_rows(*this, copy->database());
  roll_back();
  HG_TRY(copied);
  HG_TRY(transaction.commit());
  return copy->database().run_script("PRAGMA journal_mode = DELETE");
}

Status PostgresDatabase::scrub() {
  HG_TRY(
      run("INSERT INTO counters AS old VALUES ($1, 1) ON CONFLICT (name) DO UPDATE SET value = "
          "old.value + 1",
          {scrub_counter}));
  for (const CatalogTable& table : catalog_tables()) {
    HG_TRY(run_script(fmt::format("VACUUM FULL {}", table.name)));
  }
  return {};
}

}  // namespace headgate
