#include "source/api/access_tokens.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/secrets.h"
#include "base/steady_clock.h"
#include "catalog/states.h"
#include "net/crypto.h"
#include "net/json_lookup.h"
#include "value/numbers.h"
#include "value/text.h"

namespace headgate {
namespace {

/// The hash of the configured token, and then the token that has taken its place.
constexpr std::string_view rotated_key = "oauth/refresh";
/// The hash of a token that must not be presented again.
constexpr std::string_view refused_key = "oauth/refused";

Status store(const Home& home, const std::string& job, std::string_view key,
             std::string_view value) {
  Transaction transaction = HG_TRY(Transaction::begin(home.catalog()));
  HG_TRY(put_state(transaction, job, key, value));
  return transaction.commit();
}

std::unexpected<Error> grant_refused() {
  return fail(Errc::refused,
              "the refresh token is no longer valid (invalid_grant). Authorize the application "
              "again, and give the new token as refresh_token.");
}

}  // namespace

Result<std::string> AccessTokens::get(const Home& home, const HttpClient& http) {
  if (!token_.empty() && steady_now() < renew_at_) return token_;
  if (settings_.refresh_token.empty()) {
    HG_TRY(take(HG_TRY(request(http, {{"grant_type", "client_credentials"}}))));
  } else {
    // A connection of its own can store the new token even if the job's lease is lost meanwhile.
    Home own = HG_TRY(home.open_again());
    own.catalog().set_fence(0);
    HG_TRY(refresh(own, http));
  }
  return token_;
}

Status AccessTokens::refresh(const Home& home, const HttpClient& http) {
  // `source test` may run beside a server, and a token that is used twice can revoke its heir.
  const auto lock = HG_TRY(home.lock("oauth-" + to_hex(sha256(job_)).substr(0, 16)));
  std::string token = HG_TRY(expand_variables(settings_.refresh_token));
  const std::string origin = sha256(token);
  const auto rotated = HG_TRY(find_state(home.catalog(), job_, rotated_key));
  if (rotated && rotated->starts_with(origin)) token = rotated->substr(origin.size());
  keep_secret(token);
  if (HG_TRY(find_state(home.catalog(), job_, refused_key)) == sha256(token)) {
    return grant_refused();
  }
  const HttpReply reply =
      HG_TRY(request(http, {{"grant_type", "refresh_token"}, {"refresh_token", token}}));
  if (text_in_json(reply.body, "error") == "invalid_grant") {
    HG_TRY(store(home, job_, refused_key, sha256(token)));
    return grant_refused();
  }
  HG_TRY(take(reply));
  const std::string heir = text_in_json(reply.body, "refresh_token");
  if (heir.empty() || heir == token) return {};
  keep_secret(heir);
  Status stored = store(home, job_, rotated_key, origin + heir);
  if (!stored) forget();
  return stored;
}

Result<HttpReply> AccessTokens::request(const HttpClient& http, NamedValues form) const {
  for (const auto& [name, value] : settings_.form) {
    form.emplace_back(name, HG_TRY(expand_variables(value)));
  }
  const std::string id = HG_TRY(expand_variables(settings_.client_id));
  const std::string secret = HG_TRY(expand_variables(settings_.client_secret));
  keep_secret(secret);
  // It is never cut short by a stop, which would lose a token that has rotated.
  HttpRequest request{.method = "POST",
                      .url = HG_TRY(expand_variables(settings_.token_url)),
                      .headers = {{"Content-Type", "application/x-www-form-urlencoded"},
                                  {"Accept", "application/json"}},
                      .reply_bytes_max = 1 << 20,
                      .timeout = micros_in_minute};
  if (settings_.sends_client_in_body || secret.empty()) {
    form.emplace_back("client_id", id);
    if (!secret.empty()) form.emplace_back("client_secret", secret);
  } else {
    request.headers.emplace_back("Authorization",
                                 basic_authorization(percent_encode(id), percent_encode(secret)));
  }
  const std::string body = encode_query(form);
  request.body = body;
  return http.send(request);
}

Status AccessTokens::take(const HttpReply& reply) {
  const std::string token = text_in_json(reply.body, "access_token");
  if (!reply.is_success() || token.empty()) {
    const std::string why = text_in_json(reply.body, "error");
    return fail(
        reply.is_transient() ? Errc::unavailable : Errc::refused,
        fmt::format("token_url answered {} with no access token ({}). Check client_id, "
                    "client_secret and client_auth.",
                    reply.status, why.empty() ? "no reason given" : printable(redact(why))));
  }
  token_ = token;
  keep_secret(token_);
  constexpr double seconds_max = 365 * 86'400;
  const double seconds = std::clamp(
      parse_double(text_in_json(reply.body, "expires_in")).value_or(seconds_max), 0.0, seconds_max);
  const double margin = std::min(60.0, seconds / 10);
  renew_at_ = steady_now() + static_cast<Micros>((seconds - margin) * micros_in_second);
  return {};
}

Status forget_refused_token(Transaction& transaction, const std::string& job) {
  return remove_state(transaction, job, refused_key);
}

std::string basic_authorization(const std::string& user, const std::string& password) {
  const std::string encoded = to_base64(user + ':' + password);
  keep_secret(encoded);
  return "Basic " + encoded;
}

}  // namespace headgate
