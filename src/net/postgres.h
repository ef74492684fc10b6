#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <stop_token>
#include <string>
#include <string_view>

#include "base/clock.h"
#include "base/result.h"

struct pg_conn;
struct pg_result;

namespace headgate {

/// What one statement gave.
class PostgresResult {
 public:
  explicit PostgresResult(pg_result* result = nullptr);

  [[nodiscard]] std::size_t rows() const;
  /// In the text format; nothing for null. It lasts as long as the result.
  [[nodiscard]] std::optional<std::string_view> cell(std::size_t row, std::size_t column) const;
  [[nodiscard]] bool is_bytea(std::size_t column) const;
  [[nodiscard]] std::int64_t rows_changed() const;

 private:
  friend class PostgresConnection;

  std::unique_ptr<pg_result, void (*)(pg_result*)> result_;
};

/// The value of `$1`, `$2`... It borrows its bytes.
struct PostgresArgument {
  /// Nothing for null. Text must hold no NUL.
  std::optional<std::string_view> bytes;
  /// In the type's binary format, which for `bytea` is the bytes themselves.
  bool is_binary = false;
};

/// One connection, in UTF-8, for one thread at a time.
///
/// A failure is Errc::unavailable if the connection is lost or the server cannot work just now,
/// Errc::conflict for a deadlock, a lock that timed out or a clash of transactions,
/// Errc::forbidden for a missing privilege, and otherwise Errc::refused. Its message leaves out the
/// server's detail, which quotes rows. Once it is not is_open(), every call fails.
class PostgresConnection {
 public:
  /// `url` is any that libpq takes. It gives up after 10 s, unless the URL says otherwise.
  [[nodiscard]] static Result<PostgresConnection> open(const std::string& url);

  /// False once it has been lost, also while it lay idle.
  [[nodiscard]] bool is_open();
  [[nodiscard]] bool in_transaction() const;
  /// The SQLSTATE of the last failure; empty if the server gave none.
  [[nodiscard]] const std::string& sql_state() const { return sql_state_; }

  /// A call that is stopped (Errc::cancelled), or hears nothing for so long, closes the connection.
  void set_stop(std::stop_token stop) { stop_ = std::move(stop); }
  void set_timeout(Micros silence) { timeout_ = silence; }

  /// Without arguments there may be several statements, and it gives the result of the last.
  [[nodiscard]] Result<PostgresResult> query(const std::string& sql,
                                             std::span<const PostgresArgument> arguments = {});
  [[nodiscard]] Status run(const std::string& sql,
                           std::span<const PostgresArgument> arguments = {});
  /// Gives a result of one row at a time, so that memory does not grow with their number.
  [[nodiscard]] Status for_each_row(const std::string& sql,
                                    const std::function<Status(const PostgresResult&)>& visit);

  using CopySink = std::function<Status(std::string_view bytes)>;
  /// Runs a `COPY ... FROM STDIN` on what `produce` sends. If that fails, nothing is copied.
  [[nodiscard]] Status copy_in(const std::string& sql,
                               const std::function<Status(const CopySink&)>& produce);

  /// Also fails if the server rolled back instead. If the connection is lost, either may be true.
  [[nodiscard]] Status commit();
  /// Does nothing outside a transaction.
  void roll_back();

 private:
  explicit PostgresConnection(pg_conn* connection);

  [[nodiscard]] Status send(const std::string& sql, std::span<const PostgresArgument> arguments);
  [[nodiscard]] Status flush();
  [[nodiscard]] Status wait(bool to_write);
  /// Holds null after a request's last.
  [[nodiscard]] Result<PostgresResult> next_result();
  [[nodiscard]] Result<PostgresResult> last_result();
  [[nodiscard]] Status check(const PostgresResult& result);
  [[nodiscard]] std::unexpected<Error> lose();
  [[nodiscard]] std::unexpected<Error> close(Errc code, std::string_view why);

  std::unique_ptr<pg_conn, void (*)(pg_conn*)> connection_;
  std::stop_token stop_;
  Micros timeout_ = micros_in_hour;
  std::string sql_state_;
};

}  // namespace headgate
