#include "net/postgres.h"

#include <fmt/format.h>
#include <libpq-fe.h>
#include <poll.h>

#include <array>
#include <cstdlib>
#include <vector>

#include "base/secrets.h"

namespace headgate {
namespace {

constexpr int poll_milliseconds = 100;
constexpr std::size_t copy_message_bytes = 256 << 10;

/// The rest of a libpq message is advice.
std::string_view first_line(std::string_view message) {
  return message.substr(0, message.find('\n'));
}

Errc code_of(std::string_view state) {
  if (state.starts_with("40") || state == "55P03") return Errc::conflict;
  if (state == "42501") return Errc::forbidden;
  const bool is_passing = state.empty() || state.starts_with("08") || state.starts_with("53") ||
                          state.starts_with("57") || state == "25006";
  return is_passing ? Errc::unavailable : Errc::refused;
}

/// libpq's own complaint about a URL would quote it, password and all.
Status check_url(const std::string& url) {
  PQconninfoOption* options = PQconninfoParse(url.c_str(), nullptr);
  if (options == nullptr) {
    return fail(Errc::usage,
                "PostgreSQL's URL cannot be read. Write postgresql://USER:PASSWORD@HOST:PORT/"
                "DATABASE, with any @, / or % in the password percent-encoded.");
  }
  for (const PQconninfoOption* option = options; option->keyword != nullptr; ++option) {
    if (option->val != nullptr && *option->dispchar == '*') keep_secret(option->val);
  }
  PQconninfoFree(options);
  return {};
}

}  // namespace

PostgresResult::PostgresResult(pg_result* result) : result_(result, PQclear) {}

std::size_t PostgresResult::rows() const {
  return static_cast<std::size_t>(PQntuples(result_.get()));
}

std::optional<std::string_view> PostgresResult::cell(std::size_t row, std::size_t column) const {
  const auto tuple = static_cast<int>(row);
  const auto field = static_cast<int>(column);
  if (PQgetisnull(result_.get(), tuple, field) != 0) return std::nullopt;
  return std::string_view(PQgetvalue(result_.get(), tuple, field),
                          static_cast<std::size_t>(PQgetlength(result_.get(), tuple, field)));
}

bool PostgresResult::is_bytea(std::size_t column) const {
  constexpr Oid bytea = 17;
  return PQftype(result_.get(), static_cast<int>(column)) == bytea;
}

std::int64_t PostgresResult::rows_changed() const {
  return std::strtoll(PQcmdTuples(result_.get()), nullptr, 10);
}

PostgresConnection::PostgresConnection(pg_conn* connection) : connection_(connection, PQfinish) {}

Result<PostgresConnection> PostgresConnection::open(const std::string& url) {
  HG_TRY(check_url(url));
  // The URL overrides what stands before it, and not what follows.
  const auto names =
      std::to_array<const char*>({"connect_timeout", "keepalives_idle", "keepalives_interval",
                                  "application_name", "dbname", "client_encoding", nullptr});
  const auto values =
      std::to_array<const char*>({"10", "30", "10", "headgate", url.c_str(), "UTF8", nullptr});
  PostgresConnection opened(PQconnectdbParams(names.data(), values.data(), 1));
  PGconn* connection = opened.connection_.get();
  if (PQstatus(connection) != CONNECTION_OK || PQsetnonblocking(connection, 1) != 0) {
    return opened.lose();
  }
  PQsetNoticeProcessor(connection, [](void*, const char*) {}, nullptr);
  return opened;
}

bool PostgresConnection::is_open() {
  // A server that closes a connection says why first, so the end shows at the second read.
  return connection_ && PQconsumeInput(connection_.get()) != 0 &&
         PQconsumeInput(connection_.get()) != 0;
}

bool PostgresConnection::in_transaction() const {
  return connection_ && PQtransactionStatus(connection_.get()) != PQTRANS_IDLE;
}

Result<PostgresResult> PostgresConnection::query(const std::string& sql,
                                                 std::span<const PostgresArgument> arguments) {
  HG_TRY(send(sql, arguments));
  return last_result();
}

Status PostgresConnection::run(const std::string& sql,
                               std::span<const PostgresArgument> arguments) {
  return query(sql, arguments).transform([](const PostgresResult&) {});
}

Status PostgresConnection::for_each_row(const std::string& sql,
                                        const std::function<Status(const PostgresResult&)>& visit) {
  HG_TRY(send(sql, {}));
  PQsetSingleRowMode(connection_.get());
  for (;;) {
    const PostgresResult result = HG_TRY(next_result());
    if (PQresultStatus(result.result_.get()) != PGRES_SINGLE_TUPLE) {
      const Status ended = check(result);
      const Result<PostgresResult> rest = last_result();
      return ended;
    }
    if (Status visited = visit(result); !visited) {
      connection_.reset();
      return visited;
    }
  }
}

Status PostgresConnection::copy_in(const std::string& sql,
                                   const std::function<Status(const CopySink&)>& produce) {
  HG_TRY(query(sql));
  const Status produced = produce([&](std::string_view bytes) -> Status {
    for (std::size_t sent = 0; sent < bytes.size(); sent += copy_message_bytes) {
      const std::string_view part = bytes.substr(sent, copy_message_bytes);
      if (PQputCopyData(connection_.get(), part.data(), static_cast<int>(part.size())) != 1) {
        return lose();
      }
      HG_TRY(flush());
    }
    return {};
  });
  if (!produced) {
    connection_.reset();
    return produced;
  }
  if (PQputCopyEnd(connection_.get(), nullptr) != 1) return lose();
  HG_TRY(last_result());
  return {};
}

Status PostgresConnection::commit() {
  const PostgresResult result = HG_TRY(query("COMMIT"));
  if (std::string_view(PQcmdStatus(result.result_.get())) == "COMMIT") return {};
  return fail(Errc::conflict, "PostgreSQL rolled the transaction back.");
}

void PostgresConnection::roll_back() {
  if (in_transaction() && !run("ROLLBACK")) connection_.reset();
}

Status PostgresConnection::send(const std::string& sql,
                                std::span<const PostgresArgument> arguments) {
  if (!connection_) return close(Errc::unavailable, "the connection has been lost");
  sql_state_.clear();
  if (arguments.empty()) {
    return PQsendQuery(connection_.get(), sql.c_str()) == 1 ? Status() : lose();
  }
  // Copies, as libpq wants a NUL after each text.
  std::vector<std::string> copies;
  copies.reserve(arguments.size());
  std::vector<const char*> values;
  std::vector<int> sizes;
  std::vector<int> formats;
  for (const PostgresArgument& argument : arguments) {
    const std::string& copy = copies.emplace_back(argument.bytes.value_or(""));
    if (!argument.is_binary && copy.contains('\0')) {
      return fail(Errc::refused, "PostgreSQL cannot take a text with a NUL character.");
    }
    values.push_back(argument.bytes ? copy.c_str() : nullptr);
    sizes.push_back(static_cast<int>(copy.size()));
    formats.push_back(argument.is_binary ? 1 : 0);
  }
  const int sent =
      PQsendQueryParams(connection_.get(), sql.c_str(), static_cast<int>(values.size()), nullptr,
                        values.data(), sizes.data(), formats.data(), 0);
  return sent == 1 ? Status() : lose();
}

Status PostgresConnection::flush() {
  for (;;) {
    const int left = PQflush(connection_.get());
    if (left == 0) return {};
    if (left < 0) return lose();
    HG_TRY(wait(true));
  }
}

Status PostgresConnection::wait(bool to_write) {
  pollfd socket{.fd = PQsocket(connection_.get()), .events = POLLIN, .revents = 0};
  if (to_write) socket.events |= POLLOUT;
  for (Micros waited = 0; waited < timeout_; waited += Micros{poll_milliseconds} * 1000) {
    if (stop_.stop_requested()) return close(Errc::cancelled, "stopped");
    if (poll(&socket, 1, poll_milliseconds) <= 0) continue;
    return socket.revents == POLLOUT || PQconsumeInput(connection_.get()) != 0 ? Status() : lose();
  }
  return close(Errc::unavailable, fmt::format("no answer in {} s", timeout_ / micros_in_second));
}

Result<PostgresResult> PostgresConnection::next_result() {
  HG_TRY(flush());
  while (PQisBusy(connection_.get()) != 0) HG_TRY(wait(false));
  return PostgresResult(PQgetResult(connection_.get()));
}

Result<PostgresResult> PostgresConnection::last_result() {
  Result<PostgresResult> last = PostgresResult();
  for (;;) {
    Result<PostgresResult> next = next_result();
    // What the server said before it hung up tells more than the hanging up.
    if (!next) return last ? std::move(next) : std::move(last);
    if (!next->result_) return last;
    if (PQresultStatus(next->result_.get()) == PGRES_COPY_IN) return next;
    if (last) last = check(*next).and_then([&] { return std::move(next); });
  }
}

Status PostgresConnection::check(const PostgresResult& result) {
  const PGresult* raw = result.result_.get();
  if (PQresultStatus(raw) != PGRES_FATAL_ERROR) return {};
  const char* state = PQresultErrorField(raw, PG_DIAG_SQLSTATE);
  const char* message = PQresultErrorField(raw, PG_DIAG_MESSAGE_PRIMARY);
  sql_state_ = state != nullptr ? state : "";
  return fail(
      code_of(sql_state_),
      redact(fmt::format("PostgreSQL: {}",
                         message != nullptr ? message : first_line(PQresultErrorMessage(raw)))));
}

std::unexpected<Error> PostgresConnection::lose() {
  return close(Errc::unavailable, first_line(PQerrorMessage(connection_.get())));
}

std::unexpected<Error> PostgresConnection::close(Errc code, std::string_view why) {
  std::string message = redact(fmt::format("PostgreSQL: {}", why));
  connection_.reset();
  return fail(code, std::move(message));
}

}  // namespace headgate
