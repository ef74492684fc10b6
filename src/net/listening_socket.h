#pragma once

#include <sys/socket.h>

#include <memory>
#include <string>
#include <string_view>

#include "base/result.h"
#include "net/url.h"

struct ssl_ctx_st;

namespace headgate {

struct ListenOptions {
  /// The command line's name for `address`, for messages.
  std::string_view option;
  /// `HOST:PORT`. Port 0 takes any that is free.
  std::string address;
  /// PEM files; both or neither.
  std::string tls_certificate;
  std::string tls_key;
};

/// A socket that listens without blocking, and the TLS context for its connections.
class ListeningSocket {
 public:
  /// Connections wait from now on. Fails with Errc::usage for an option, or Errc::io.
  [[nodiscard]] static Result<std::unique_ptr<ListeningSocket>> open(const ListenOptions& options);
  ListeningSocket(const ListeningSocket&) = delete;
  ListeningSocket& operator=(const ListeningSocket&) = delete;
  ~ListeningSocket();

  [[nodiscard]] int descriptor() const { return descriptor_; }
  /// The caller must then close it.
  [[nodiscard]] int release_descriptor();
  /// Null without TLS.
  [[nodiscard]] ssl_ctx_st* tls() const { return tls_; }
  /// The host, in numbers, and the port.
  [[nodiscard]] const Url& place() const { return place_; }

 private:
  ListeningSocket() = default;
  [[nodiscard]] Status use_tls(const ListenOptions& options);
  [[nodiscard]] Status bind(const ListenOptions& options);

  int descriptor_ = -1;
  ssl_ctx_st* tls_ = nullptr;
  Url place_;
};

[[nodiscard]] Url place_of(const sockaddr_storage& address);
void turn_on_socket_option(int socket, int level, int option);

}  // namespace headgate
