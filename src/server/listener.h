#pragma once

#include <functional>
#include <memory>
#include <stop_token>
#include <string>

#include "base/result.h"
#include "net/listening_socket.h"
#include "server/exchange.h"

namespace headgate {

/// Sends the reply to a request that was put off.
struct LastStep {
  std::move_only_function<void()> run;
  /// It waits for nothing, and sends only a few kilobytes. It then needs no thread of its own.
  bool is_brief = false;
};
/// Starts the work that a request waits for. That must call the function once, on any thread.
using PutOff = std::move_only_function<void(std::move_only_function<void(LastStep)>)>;
/// Replies and gives nothing, or puts the request off.
using Answerer = std::function<PutOff(Exchange&)>;

/// One thread waits on all connections, and gives each request a thread once it has come.
class Listener {
 public:
  [[nodiscard]] static std::unique_ptr<Listener> on(ListeningSocket& socket);
  virtual ~Listener() = default;

  /// `http://127.0.0.1:8650`.
  [[nodiscard]] virtual std::string url() const = 0;
  [[nodiscard]] virtual bool is_loopback() const = 0;
  /// Serves until `stop`. Bodies that are still coming then fail, and it waits for the answers.
  virtual void run(const Answerer& answer, const std::stop_token& stop) = 0;
};

}  // namespace headgate
