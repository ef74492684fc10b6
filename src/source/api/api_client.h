#pragma once

#include <memory>
#include <optional>
#include <set>
#include <stop_token>
#include <string>

#include "base/clock.h"
#include "base/result.h"
#include "catalog/home.h"
#include "net/http.h"
#include "source/api/access_tokens.h"
#include "source/api/settings.h"

namespace headgate {

/// Sends one source's requests: with its credentials, within its limits, and again if they fail.
class ApiClient {
 public:
  /// Expands the variables. The settings must outlive it.
  [[nodiscard]] static Result<std::unique_ptr<ApiClient>> make(const SourceEntry& entry,
                                                               const ApiSettings& settings);
  ApiClient(const ApiSettings& settings, Url base, HttpOptions options);

  /// The entry's own URL. No other origin is sent its credentials or headers.
  [[nodiscard]] const Url& base() const { return base_; }

  /// The first reply that trying again would not change, or else the last.
  [[nodiscard]] Result<HttpReply> send(const Home& home, const Endpoint& endpoint,
                                       const std::string& url, const std::stop_token& stop);
  /// How much longer the API has asked to be left alone.
  [[nodiscard]] Micros wait_left() const;
  /// Replies repeat the keys of a query in their links. Nothing if `body` has none.
  [[nodiscard]] std::optional<std::string> without_keys(std::string_view body) const;

 private:
  void note_key(const std::string& key);
  [[nodiscard]] Status note_keys_of(const Endpoint& endpoint);
  [[nodiscard]] std::unexpected<Error> wait_too_long() const;
  [[nodiscard]] Status wait_for_turn(const std::stop_token& stop);
  [[nodiscard]] Result<HttpReply> send_once(const Home& home, const Endpoint& endpoint,
                                            const std::string& url, const std::stop_token& stop);
  /// Returns whether the reply says that the request was over a limit.
  bool note_limits(const HttpReply& reply);

  const ApiSettings& settings_;
  Url base_;
  HttpClient http_;
  NamedValues headers_;
  NamedValues params_;
  /// The secrets that go in queries, in each spelling.
  std::set<std::string> keys_;
  std::optional<AccessTokens> tokens_;
  /// On a clock that never jumps: by `rate_limit`, and by what the API has asked.
  Micros next_slot_ = 0;
  Micros not_before_ = 0;
};

/// A URL for a message or the ledger: without its query, which may hold a key.
[[nodiscard]] std::string shown_url(const std::string& url);

}  // namespace headgate
