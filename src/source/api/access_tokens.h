#pragma once

#include <string>

#include "base/result.h"
#include "catalog/home.h"
#include "net/http.h"
#include "source/api/settings.h"

namespace headgate {

/// OAuth2 access tokens for one source. A refresh token that rotates is stored in a commit of its
/// own before anything else is done, and stays in force until another one is configured.
class AccessTokens {
 public:
  AccessTokens(OAuthSettings settings, std::string job)
      : settings_(std::move(settings)), job_(std::move(job)) {}

  /// One that is not about to expire. Errc::unavailable if asking again may help.
  [[nodiscard]] Result<std::string> get(const Home& home, const HttpClient& http);
  /// The API has turned down the last one.
  void forget() { token_.clear(); }

 private:
  [[nodiscard]] Status refresh(const Home& home, const HttpClient& http);
  [[nodiscard]] Result<HttpReply> request(const HttpClient& http, NamedValues form) const;
  [[nodiscard]] Status take(const HttpReply& reply);

  OAuthSettings settings_;
  std::string job_;
  std::string token_;
  /// By steady_now().
  Micros renew_at_ = 0;
};

/// Lets a refresh token that was refused be tried once more.
[[nodiscard]] Status forget_refused_token(Transaction& transaction, const std::string& job);

/// The value of an `Authorization` header.
[[nodiscard]] std::string basic_authorization(const std::string& user, const std::string& password);

}  // namespace headgate
