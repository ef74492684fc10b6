#include "pgwire/endpoint.h"

#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <sys/socket.h>

#include <csignal>
#include <list>

#include "catalog/home_pool.h"
#include "pgwire/conversation.h"
#include "pgwire/login.h"
#include "work/threads.h"

namespace headgate {
namespace {

constexpr int stop_check_millis = 250;
constexpr std::size_t newcomers_max = 200;

/// The sockets that have yet to log in. When there are too many the oldest is cut off, so idle
/// ones cannot keep anybody out.
class Newcomers {
 public:
  void add(int socket) {
    const std::scoped_lock lock(mutex_);
    sockets_.push_back(socket);
    if (sockets_.size() <= newcomers_max) return;
    ::shutdown(sockets_.front(), SHUT_RDWR);
    sockets_.pop_front();
  }
  /// Before it is closed.
  void remove(int socket) {
    const std::scoped_lock lock(mutex_);
    sockets_.remove(socket);
  }

 private:
  std::mutex mutex_;
  std::list<int> sockets_;
};

/// OpenSSL writes without MSG_NOSIGNAL. Threads that start after this inherit it.
void block_broken_pipes() {
  sigset_t signals{};
  sigemptyset(&signals);
  sigaddset(&signals, SIGPIPE);
  pthread_sigmask(SIG_BLOCK, &signals, nullptr);
}

}  // namespace

void PgEndpoint::run(const Home& home, const std::stop_token& stop) {
  block_broken_pipes();
  HomePool homes(home);
  pg::Registry registry;
  Newcomers newcomers;
  const auto attend = [&](int socket, const std::string& from) {
    pg::Channel channel(socket, stop);
    auto client = pg::log_in(channel, {homes, registry, socket_->tls()}, from);
    newcomers.remove(socket);
    pg::Answer<> ended;
    if (!client) ended = std::unexpected(client.error());
    if (client && *client) ended = pg::converse(channel, **client);
    if (!ended) channel.put_fault({ended.error().state, ended.error().message, true});
    std::ignore = channel.flush();
  };

  Threads threads(pg::connections_max + (2 * newcomers_max));
  while (!stop.stop_requested()) {
    pollfd watched{.fd = socket_->descriptor(), .events = POLLIN};
    if (::poll(&watched, 1, stop_check_millis) <= 0) continue;
    sockaddr_storage peer{};
    socklen_t size = sizeof peer;
    const int socket = accept4(socket_->descriptor(), reinterpret_cast<sockaddr*>(&peer), &size,
                               SOCK_CLOEXEC | SOCK_NONBLOCK);
    if (socket < 0) {
      // Out of descriptors, as a rule.
      ::poll(nullptr, 0, stop_check_millis / 10);
      continue;
    }
    turn_on_socket_option(socket, IPPROTO_TCP, TCP_NODELAY);
    turn_on_socket_option(socket, SOL_SOCKET, SO_KEEPALIVE);
    newcomers.add(socket);
    threads.run([&attend, socket, from = place_of(peer).host] { attend(socket, from); });
  }
}

}  // namespace headgate
