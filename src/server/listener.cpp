#include "server/listener.h"

#include <poll.h>

#include <array>
#include <boost/asio/io_context.hpp>
#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/post.hpp>
#include <boost/asio/ssl/context.hpp>
#include <boost/asio/ssl/stream.hpp>
#include <boost/asio/steady_timer.hpp>
#include <boost/asio/write.hpp>
#include <chrono>
#include <list>
#include <optional>

#include "net/url.h"
#include "server/capacity.h"
#include "work/threads.h"

namespace headgate {
namespace {

namespace asio = boost::asio;
using asio::ip::tcp;
using boost::system::error_code;
using Executor = asio::io_context::executor_type;
using PlainSocket = asio::basic_stream_socket<tcp, Executor>;
using Steady = std::chrono::steady_clock;
using namespace std::chrono_literals;

/// For a whole head to come, and for any progress with a body or a reply.
constexpr auto patience = 60s;
/// How soon a thread that waits for a client notices that the server is stopping.
constexpr int stop_check_millis = 500;
/// More than the router lets wait, so that some are always left to refuse requests.
constexpr std::size_t threads_max = 8192;

/// Its plain reads and writes wait, but not for ever. TLS is built on them.
class Socket : public PlainSocket {
 public:
  Socket(PlainSocket socket, std::stop_token stop)
      : PlainSocket(std::move(socket)), stop_(std::move(stop)) {}

  std::size_t read_some(const auto& buffers, error_code& fault) {
    return patiently(POLLIN, fault, [&] { return PlainSocket::read_some(buffers, fault); });
  }
  std::size_t write_some(const auto& buffers, error_code& fault) {
    return patiently(POLLOUT, fault, [&] { return PlainSocket::write_some(buffers, fault); });
  }
  bool is_ready(short events, int millis) {
    pollfd watched{.fd = native_handle(), .events = events};
    return ::poll(&watched, 1, millis) > 0;
  }
  [[nodiscard]] bool is_stopping() const { return stop_.stop_requested(); }

 private:
  std::size_t patiently(short events, error_code& fault, const auto& attempt) {
    const auto deadline = Steady::now() + patience;
    while (true) {
      const std::size_t count = attempt();
      if (fault != asio::error::would_block) return count;
      if (!is_ready(events, stop_check_millis) && (is_stopping() || Steady::now() > deadline)) {
        fault = asio::error::timed_out;
        return 0;
      }
    }
  }

  std::stop_token stop_;
};

struct Connection;
using Held = std::shared_ptr<Connection>;

/// It belongs to the listener's thread while it waits, and otherwise to whoever answers it.
struct Connection final : Wire {
  Connection(PlainSocket accepted, const std::stop_token& stop)
      : socket(std::move(accepted), stop) {
    error_code ignored;
    std::ignore = socket.non_blocking(true, ignored);
    std::ignore = socket.set_option(tcp::no_delay(true), ignored);
    client = socket.remote_endpoint(ignored).address().to_string();
  }

  Result<std::size_t> receive(std::span<char> into) override {
    error_code fault;
    const asio::mutable_buffer buffer(into.data(), into.size());
    const std::size_t count = tls ? tls->read_some(buffer, fault) : socket.read_some(buffer, fault);
    if (socket.is_stopping()) {
      return fail(Errc::cancelled, "the server is stopping, and has kept none of this request.");
    }
    if (!fault) return count;
    return fail(Errc::cancelled, "the body did not all come, so none of it was kept.");
  }

  Status send(std::string_view bytes) override {
    error_code fault;
    const asio::const_buffer buffer(bytes.data(), bytes.size());
    tls ? asio::write(*tls, buffer, fault) : asio::write(socket, buffer, fault);
    if (!fault) return {};
    return fail(Errc::cancelled, "the client has gone.");
  }

  bool is_abandoned() override { return socket.is_stopping() || socket.is_ready(POLLRDHUP, 0); }

  Socket socket;
  std::optional<asio::ssl::stream<Socket&>> tls;
  Exchange exchange{*this};
  std::array<char, 4096> block{};
  Steady::time_point deadline;
  std::optional<std::list<Held>::iterator> place;
};

class AsioListener final : public Listener {
 public:
  explicit AsioListener(ListeningSocket& socket) : place_(socket.place()) {
    if (socket.tls() != nullptr && SSL_CTX_up_ref(socket.tls()) == 1) tls_.emplace(socket.tls());
    acceptor_.assign(place_.host.contains(':') ? tcp::v6() : tcp::v4(),
                     socket.release_descriptor());
  }

  [[nodiscard]] std::string url() const override {
    return (tls_ ? "https://" : "http://") + place_.authority();
  }

  [[nodiscard]] bool is_loopback() const override { return place_.is_loopback(); }

  void run(const Answerer& answer, const std::stop_token& stop) override {
    answer_ = &answer;
    stop_ = stop;
    const std::stop_callback on_stop(stop,
                                     [this] { asio::post(events_, [this] { wind_down(); }); });
    tend();
    events_.run();
    threads_.finish();
  }

 private:
  /// Takes no further request, and ends once those in hand have been answered.
  void wind_down() {
    acceptor_.close();
    while (!waiting_.empty()) close(*waiting_.front());
    if (in_hand_ == 0) events_.stop();
  }

  /// Ends waits that have lasted too long, and accepts again after a lack of descriptors.
  void tend() {
    while (!waiting_.empty() && waiting_.front()->deadline < Steady::now()) {
      close(*waiting_.front());
    }
    if (!std::exchange(is_accepting_, true)) accept();
    timer_.expires_after(250ms);
    timer_.async_wait([this](error_code) { tend(); });
  }

  void accept() {
    acceptor_.async_accept([this](error_code fault, PlainSocket socket) {
      is_accepting_ = !fault;
      if (fault) return;
      const auto connection = std::make_shared<Connection>(std::move(socket), stop_);
      begin_wait(connection);
      tls_ ? shake_hands(connection) : receive(connection);
      accept();
    });
  }

  void shake_hands(const Held& connection) {
    connection->tls.emplace(connection->socket, *tls_)
        .async_handshake(asio::ssl::stream_base::server, [this, connection](error_code fault) {
          fault ? close(*connection) : receive(connection);
        });
  }

  void receive(const Held& connection) {
    auto on_bytes = [this, connection](error_code fault, std::size_t count) {
      fault ? close(*connection) : advance(connection, {connection->block.data(), count});
    };
    const auto buffer = asio::buffer(connection->block);
    connection->tls ? connection->tls->async_read_some(buffer, std::move(on_bytes))
                    : connection->socket.async_read_some(buffer, std::move(on_bytes));
  }

  void advance(const Held& connection, std::string_view bytes) {
    if (!connection->socket.is_open()) return;
    if (!connection->exchange.take(bytes)) {
      receive(connection);
      return;
    }
    end_wait(*connection);
    ++in_hand_;
    threads_.run([this, connection] {
      PutOff work = (*answer_)(connection->exchange);
      if (!work) {
        hand_back(connection);
        return;
      }
      work([this, connection](LastStep step) {
        asio::post(events_, [this, connection, last = std::move(step)]() mutable {
          conclude(connection, std::move(last));
        });
      });
    });
  }

  /// Waking a thread for each reply would cost more than sending it.
  void conclude(const Held& connection, LastStep step) {
    if (step.is_brief && connection->socket.is_ready(POLLOUT, 0)) {
      std::exchange(step.run, nullptr)();
      resume(connection);
      return;
    }
    threads_.run([this, connection, last = std::make_shared<LastStep>(std::move(step))] {
      std::exchange(last->run, nullptr)();
      hand_back(connection);
    });
  }

  void hand_back(const Held& connection) {
    asio::post(events_, [this, connection] { resume(connection); });
  }

  void resume(const Held& connection) {
    error_code ignored;
    --in_hand_;
    begin_wait(connection);
    switch (connection->exchange.finish()) {
      case Exchange::Sequel::next_request:
        if (!stop_.stop_requested()) advance(connection, "");
        break;
      case Exchange::Sequel::close:
        std::ignore = connection->socket.shutdown(tcp::socket::shutdown_send, ignored);
        drain(connection);
        break;
      case Exchange::Sequel::reset:
        std::ignore = connection->socket.set_option(tcp::socket::linger(true, 0), ignored);
        close(*connection);
    }
    if (stop_.stop_requested()) wind_down();
  }

  /// Many clients send a whole body before they look for a reply, which closing would destroy.
  void drain(const Held& connection) {
    connection->socket.async_read_some(asio::buffer(dump_),
                                       [this, connection](error_code fault, std::size_t) {
                                         fault ? close(*connection) : drain(connection);
                                       });
  }

  void begin_wait(const Held& connection) {
    if (waiting_.size() >= waiting_max_) close(*waiting_.front());
    connection->deadline = Steady::now() + patience;
    connection->place = waiting_.insert(waiting_.end(), connection);
  }

  void end_wait(Connection& connection) {
    if (const auto place = std::exchange(connection.place, std::nullopt)) waiting_.erase(*place);
  }

  void close(Connection& connection) {
    error_code ignored;
    std::ignore = connection.socket.close(ignored);
    end_wait(connection);
  }

  std::optional<asio::ssl::context> tls_;
  asio::io_context events_{1};
  asio::basic_socket_acceptor<tcp, Executor> acceptor_{events_};
  asio::basic_waitable_timer<Steady, asio::wait_traits<Steady>, Executor> timer_{events_};
  Url place_;
  bool is_accepting_ = false;
  std::size_t in_hand_ = 0;
  /// The longest first.
  std::list<Held> waiting_;
  /// The other descriptors are for requests in hand, and for files.
  std::size_t waiting_max_ = std::min<std::size_t>(descriptors_max() * 2 / 5, 50'000);
  std::array<char, 64 << 10> dump_{};
  const Answerer* answer_ = nullptr;
  std::stop_token stop_;
  Threads threads_{threads_max};
};

}  // namespace

std::unique_ptr<Listener> Listener::on(ListeningSocket& socket) {
  return std::make_unique<AsioListener>(socket);
}

}  // namespace headgate
