#include "net/listening_socket.h"

#include <fmt/format.h>
#include <netdb.h>
#include <openssl/err.h>
#include <openssl/ssl.h>
#include <unistd.h>

#include <array>
#include <system_error>
#include <utility>

#include "value/text.h"

namespace headgate {
namespace {

/// Why the last call of OpenSSL's failed.
std::string take_tls_fault() {
  const auto code = ERR_get_error();
  ERR_clear_error();
  if (ERR_SYSTEM_ERROR(code)) return std::generic_category().message(ERR_GET_REASON(code));
  const char* reason = ERR_reason_error_string(code);
  return reason != nullptr ? reason : "it cannot be read";
}

}  // namespace

Url place_of(const sockaddr_storage& address) {
  std::array<char, NI_MAXHOST> host{};
  std::array<char, NI_MAXSERV> port{'0'};
  getnameinfo(reinterpret_cast<const sockaddr*>(&address), sizeof address, host.data(), host.size(),
              port.data(), port.size(), NI_NUMERICHOST | NI_NUMERICSERV);
  return {.host = host.data(), .port = static_cast<std::uint16_t>(std::stoi(port.data()))};
}

void turn_on_socket_option(int socket, int level, int option) {
  const int on = 1;
  setsockopt(socket, level, option, &on, sizeof on);
}

Result<std::unique_ptr<ListeningSocket>> ListeningSocket::open(const ListenOptions& options) {
  if (options.tls_certificate.empty() != options.tls_key.empty()) {
    return fail(Errc::usage, "TLS needs both --tls-cert and --tls-key.");
  }
  std::unique_ptr<ListeningSocket> socket(new ListeningSocket);
  if (!options.tls_key.empty()) HG_TRY(socket->use_tls(options));
  HG_TRY(socket->bind(options));
  return socket;
}

ListeningSocket::~ListeningSocket() {
  if (descriptor_ >= 0) ::close(descriptor_);
  SSL_CTX_free(tls_);
}

int ListeningSocket::release_descriptor() {
  return std::exchange(descriptor_, -1);
}

Status ListeningSocket::use_tls(const ListenOptions& options) {
  tls_ = SSL_CTX_new(TLS_server_method());
  if (tls_ == nullptr) return fail(Errc::io, "TLS cannot be set up: " + take_tls_fault());
  SSL_CTX_set_min_proto_version(tls_, TLS1_2_VERSION);
  // Otherwise OpenSSL asks the terminal for an encrypted key's password.
  SSL_CTX_set_default_passwd_cb(tls_, [](char*, int, int, void*) { return 0; });
  const bool has_chain =
      SSL_CTX_use_certificate_chain_file(tls_, options.tls_certificate.c_str()) == 1;
  if (has_chain &&
      SSL_CTX_use_PrivateKey_file(tls_, options.tls_key.c_str(), SSL_FILETYPE_PEM) == 1 &&
      SSL_CTX_check_private_key(tls_) == 1) {
    return {};
  }
  return fail(Errc::usage,
              fmt::format("cannot use {} for TLS: {}. Give a certificate and its unencrypted key, "
                          "both in PEM.",
                          printable(has_chain ? options.tls_key : options.tls_certificate, 1000),
                          take_tls_fault()));
}

Status ListeningSocket::bind(const ListenOptions& options) {
  const auto url = parse_url("tcp://" + options.address);
  if (!url || url->host.empty() || !url->port || !url->path.empty()) {
    return fail(Errc::usage, fmt::format("{} takes HOST:PORT, such as 127.0.0.1:8650, not {}.",
                                         options.option, enquote(options.address)));
  }
  const auto refuse = [&](std::string_view why) {
    return fail(Errc::io, fmt::format("cannot listen on {}: {}. Give another with {}.",
                                      printable(options.address), why, options.option));
  };
  const addrinfo hints{.ai_flags = AI_NUMERICSERV, .ai_socktype = SOCK_STREAM};
  addrinfo* found = nullptr;
  const int fault =
      getaddrinfo(url->host.c_str(), std::to_string(*url->port).c_str(), &hints, &found);
  if (fault != 0) return refuse(gai_strerror(fault));
  const std::unique_ptr<addrinfo, void (*)(addrinfo*)> owned(found, freeaddrinfo);
  descriptor_ = ::socket(found->ai_family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
  if (descriptor_ >= 0) turn_on_socket_option(descriptor_, SOL_SOCKET, SO_REUSEADDR);
  sockaddr_storage bound{};
  socklen_t size = sizeof bound;
  if (descriptor_ < 0 || ::bind(descriptor_, found->ai_addr, found->ai_addrlen) != 0 ||
      listen(descriptor_, SOMAXCONN) != 0 ||
      getsockname(descriptor_, reinterpret_cast<sockaddr*>(&bound), &size) != 0) {
    return refuse(std::generic_category().message(errno));
  }
  place_ = place_of(bound);
  return {};
}

}  // namespace headgate
