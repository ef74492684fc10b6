#pragma once

#include <memory>
#include <stop_token>
#include <string>

#include "catalog/home.h"
#include "net/listening_socket.h"

namespace headgate {

/// Answers PostgreSQL's wire protocol with sandboxed, read-only SQL. Each connection has a thread.
/// If the socket has TLS, a client that does not use it is refused.
class PgEndpoint {
 public:
  explicit PgEndpoint(std::unique_ptr<ListeningSocket> socket) : socket_(std::move(socket)) {}

  /// `postgresql://127.0.0.1:5433`.
  [[nodiscard]] std::string url() const { return "postgresql://" + socket_->place().authority(); }
  /// Whether passwords would cross a network in the clear.
  [[nodiscard]] bool is_exposed() const {
    return !socket_->place().is_loopback() && socket_->tls() == nullptr;
  }

  /// Serves until `stop`, then cancels the queries in hand and waits for their connections.
  void run(const Home& home, const std::stop_token& stop);

 private:
  std::unique_ptr<ListeningSocket> socket_;
};

}  // namespace headgate
