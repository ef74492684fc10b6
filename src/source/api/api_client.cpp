#include "source/api/api_client.h"

#include <absl/strings/str_replace.h>
#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "base/secrets.h"
#include "base/steady_clock.h"
#include "net/backoff.h"
#include "value/numbers.h"
#include "value/text.h"

namespace headgate {
namespace {

std::optional<double> limit_header(const HttpReply& reply, const std::string& name) {
  const auto value = reply.header("x-ratelimit-" + name).or_else([&] {
    return reply.header("ratelimit-" + name);
  });
  return value ? parse_double(*value) : std::nullopt;
}

/// Some APIs give a delay in seconds, and others a time in seconds or milliseconds.
std::optional<Micros> time_to_reset(const HttpReply& reply) {
  const auto reset = limit_header(reply, "reset");
  if (limit_header(reply, "remaining") != 0.0 || !reset || *reset < 0 || *reset > 1e14) return {};
  const auto micros = static_cast<Micros>(*reset * (*reset > 1e11 ? 1e3 : 1e6));
  if (*reset < 1e9) return micros;
  return micros - reply.header("date").and_then(parse_http_date).value_or(system_clock().now());
}

void add_default_header(NamedValues& headers, const std::string& name, const std::string& value) {
  const auto is_it = [&](const auto& header) { return fold_case(header.first) == fold_case(name); };
  if (std::ranges::none_of(headers, is_it)) headers.emplace_back(name, value);
}

Result<NamedValues> expand_secrets(NamedValues values) {
  for (auto& [name, value] : values) {
    value = HG_TRY(expand_variables(value));
    keep_secret(value.starts_with("Bearer ") ? value.substr(7) : value);
  }
  return values;
}

/// Not every name that ends in `key` or `token`: those also sort and page.
bool names_a_key(std::string_view parameter) {
  constexpr auto names = std::to_array<std::string_view>({"key", "token", "sig", "auth", "appid"});
  constexpr auto endings = std::to_array<std::string_view>(
      {"apikey", "appkey", "accesskey", "authkey", "secretkey", "subscriptionkey", "apitoken",
       "accesstoken", "authtoken", "privatetoken", "secret", "password", "signature"});
  std::string name = fold_case(parameter);
  std::erase_if(name, [](char letter) { return letter == '-' || letter == '_'; });
  return std::ranges::contains(names, name) ||
         std::ranges::any_of(endings, [&](auto ending) { return name.ends_with(ending); });
}

}  // namespace

ApiClient::ApiClient(const ApiSettings& settings, Url base, HttpOptions options)
    : settings_(settings), base_(std::move(base)), http_(std::move(options)) {}

Result<std::unique_ptr<ApiClient>> ApiClient::make(const SourceEntry& entry,
                                                   const ApiSettings& settings) {
  HttpOptions options;
  if (!settings.ca_file.empty()) {
    options.ca_file = HG_TRY(entry.settings.resolve_path(settings.ca_file));
  }
  const Url base = HG_TRY(parse_url(HG_TRY(expand_variables(entry.url))));
  auto client = std::make_unique<ApiClient>(settings, base, std::move(options));
  const AuthSettings& auth = settings.auth;
  client->headers_ = HG_TRY(expand_secrets(auth.headers));
  client->params_ = HG_TRY(expand_secrets(auth.params));
  for (const auto& [name, value] : client->params_) client->note_key(value);
  HG_TRY(client->note_keys_of(settings.endpoint));
  for (const ChildEndpoint& child : settings.children) HG_TRY(client->note_keys_of(child.endpoint));
  if (auth.oauth) {
    client->tokens_.emplace(*auth.oauth, entry.job);
  } else if (auth.basic || !base.user.empty()) {
    const std::string user = auth.basic ? HG_TRY(expand_variables(auth.basic->first)) : base.user;
    const std::string password =
        auth.basic ? HG_TRY(expand_variables(auth.basic->second)) : base.password;
    keep_secret(password);
    add_default_header(client->headers_, "Authorization", basic_authorization(user, password));
  }
  return client;
}

void ApiClient::note_key(const std::string& key) {
  // A shorter one would be found among the records.
  constexpr std::size_t key_bytes_min = 8;
  for (const std::string& spelling : {key, percent_encode(key)}) {
    keep_secret(spelling);
    if (key.size() >= key_bytes_min) keys_.insert(spelling);
  }
}

Status ApiClient::note_keys_of(const Endpoint& endpoint) {
  const std::string url = HG_TRY(expand_variables(endpoint.url));
  NamedValues given =
      url.contains('?') ? decode_query(url.substr(url.find('?') + 1)) : NamedValues();
  for (const auto& [name, value] : endpoint.params) {
    given.emplace_back(name, HG_TRY(expand_variables(value)));
  }
  for (const auto& [name, value] : given) {
    if (names_a_key(name)) note_key(value);
  }
  return {};
}

std::optional<std::string> ApiClient::without_keys(std::string_view body) const {
  std::vector<std::pair<std::string_view, std::string_view>> found;
  for (const std::string& key : keys_) {
    if (body.contains(key)) found.emplace_back(key, "***");
  }
  return found.empty() ? std::nullopt : std::optional(absl::StrReplaceAll(body, found));
}

Result<HttpReply> ApiClient::send(const Home& home, const Endpoint& endpoint,
                                  const std::string& url, const std::stop_token& stop) {
  const RequestLimits& limits = settings_.limits;
  Backoff backoff(micros_in_day, stop);
  const Micros began = steady_now();
  std::int64_t retries_left = limits.retries;
  bool may_renew = tokens_.has_value();
  while (true) {
    HG_TRY(wait_for_turn(stop));
    Result<HttpReply> reply = send_once(home, endpoint, url, stop);
    const bool is_limited = reply && note_limits(*reply);
    if (reply && reply->status == 401 && std::exchange(may_renew, false) && tokens_) {
      tokens_->forget();
      continue;
    }
    if (is_limited) {
      if (steady_now() + wait_left() - began > limits.wait_max) return wait_too_long();
    } else {
      const bool may_pass = reply ? reply->is_transient() : reply.error().code == Errc::unavailable;
      if (!may_pass || retries_left-- == 0) return reply;
    }
    if (!backoff.pause()) return fail(Errc::cancelled, "stopped.");
    // The token may not outlast the wait.
    may_renew = true;
  }
}

Micros ApiClient::wait_left() const {
  return std::max<Micros>(not_before_ - steady_now(), 0);
}

std::unexpected<Error> ApiClient::wait_too_long() const {
  return fail(
      Errc::unavailable,
      fmt::format("the API's rate limit (429, Retry-After) puts the request off for longer "
                  "than max_wait; it asks for {} more. Set `rate_limit`, or a longer `max_wait`.",
                  format_duration(wait_left())));
}

Status ApiClient::wait_for_turn(const std::stop_token& stop) {
  if (wait_left() > settings_.limits.wait_max) return wait_too_long();
  const Micros wait = std::max(next_slot_, not_before_) - steady_now();
  if (stop.stop_requested() || (wait > 0 && !pause_for(wait, stop))) {
    return fail(Errc::cancelled, "stopped.");
  }
  next_slot_ = steady_now() + settings_.limits.spacing;
  return {};
}

Result<HttpReply> ApiClient::send_once(const Home& home, const Endpoint& endpoint,
                                       const std::string& url, const std::stop_token& stop) {
  const std::string body = HG_TRY(expand_variables(endpoint.body));
  HttpRequest request{.method = endpoint.method,
                      .url = url,
                      .body = body,
                      .timeout = settings_.limits.timeout,
                      .follows_redirects = true,
                      .accepts_compression = true,
                      .stop = stop};
  if (HG_TRY(parse_url(url)).has_origin_of(base_)) {
    request.headers = headers_;
    request.url = with_query(url, params_);
    if (tokens_) {
      request.headers.emplace_back("Authorization", "Bearer " + HG_TRY(tokens_->get(home, http_)));
    }
  } else {
    // The body may hold a secret too.
    request.method = "GET";
    request.body = {};
  }
  add_default_header(request.headers, "Accept", "application/json");
  if (!request.body.empty())
    add_default_header(request.headers, "Content-Type", "application/json");
  return http_.send(request);
}

bool ApiClient::note_limits(const HttpReply& reply) {
  const auto asked = reply.retry_after().or_else([&] { return time_to_reset(reply); });
  if (asked) not_before_ = steady_now() + std::min(*asked, 7 * micros_in_day);
  return reply.status == 429 || (asked && (reply.status == 403 || reply.status == 503));
}

std::string shown_url(const std::string& url) {
  return printable(redact(url.substr(0, url.find_first_of("?#"))), 300);
}

}  // namespace headgate
