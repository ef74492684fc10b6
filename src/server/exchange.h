#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>

#include "base/result.h"
#include "server/request_parser.h"
#include "server/route.h"

namespace headgate {

/// A client's connection, for a thread that may wait. Every failure is Errc::cancelled.
class Wire {
 public:
  virtual ~Wire() = default;
  /// At least one byte.
  [[nodiscard]] virtual Result<std::size_t> receive(std::span<char> into) = 0;
  [[nodiscard]] virtual Status send(std::string_view bytes) = 0;
  /// Whether the client has gone or the server is stopping. Thread-safe.
  [[nodiscard]] virtual bool is_abandoned() = 0;

  /// The client's address.
  std::string client;
};

/// The requests and replies of one connection, in turn.
class Exchange {
 public:
  /// What is to become of the connection after a reply.
  enum class Sequel : std::uint8_t {
    next_request,
    close,
    reset,  ///< The reply is incomplete, and the client must be able to tell.
  };

  explicit Exchange(Wire& wire) : wire_(wire) {}

  /// Takes bytes without waiting, and says whether the request deserves a thread: its head has
  /// come, and a small body too. So a slow client holds none before it has been recognised.
  [[nodiscard]] bool take(std::string_view bytes);
  /// Makes ready for the next request.
  [[nodiscard]] Sequel finish();

  /// Why the head could not be read, if it could not.
  [[nodiscard]] const Status& syntax() const { return syntax_; }
  [[nodiscard]] const RequestHead& head() const { return parser_.head(); }
  [[nodiscard]] Wire& wire() const { return wire_; }

  [[nodiscard]] Status read_body(const ByteSink& sink);

  /// These take all but `stream` from `reply`.
  [[nodiscard]] Status send_reply(const Reply& reply);
  [[nodiscard]] Status begin_stream(const Reply& reply);
  [[nodiscard]] Status send_piece(std::string_view bytes);
  [[nodiscard]] Status end_stream();

 private:
  [[nodiscard]] Status pass_pending(const ByteSink& sink);
  [[nodiscard]] bool expects_continue() const;
  [[nodiscard]] std::string reply_head(const Reply& reply, bool is_stream);
  [[nodiscard]] bool wants_body() const { return head().method != "HEAD"; }

  Wire& wire_;
  RequestParser parser_;
  /// Received, and not yet used by the parser.
  std::string pending_;
  Status syntax_;
  bool has_read_body_ = false;
  bool keeps_alive_ = false;
  bool is_reply_whole_ = false;
};

}  // namespace headgate
