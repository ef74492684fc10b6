#include "net/http.h"

#include <absl/strings/numbers.h>
#include <curl/curl.h>
#include <fmt/format.h>

#include <algorithm>
#include <mutex>
#include <vector>

#include "base/secrets.h"
#include "net/connection.h"
#include "net/trust_store.h"

namespace headgate {
namespace {

constexpr int redirects_max = 10;
constexpr std::size_t idle_connections_max = 64;

Result<Url> parse_http_url(std::string_view text) {
  Url url = HG_TRY(parse_url(text));
  if ((url.scheme != "http" && url.scheme != "https") || url.host.empty()) {
    return fail(Errc::usage, fmt::format("{}://{} is not an http:// or https:// address.",
                                         url.scheme, url.authority()));
  }
  return url;
}

bool is_redirect(const HttpReply& reply) {
  return std::ranges::contains(std::array{301, 302, 303, 307, 308}, reply.status) &&
         reply.header("location");
}

/// Points `request` and `url` to where the reply says.
Status redirect(const HttpReply& reply, HttpRequest& request, Url& url) {
  const std::string_view location = reply.header("location").value_or("");
  Url next = HG_TRY(parse_http_url(HG_TRY(resolve_url(url.text(), location))));
  if (url.scheme == "https" && next.scheme != "https") {
    return fail(Errc::refused, fmt::format("{} redirects from https to http.", url.authority()));
  }
  if (reply.status == 303 || (reply.status < 303 && request.method == "POST")) {
    request.method = "GET";
    request.body = {};
    request.read_body = nullptr;
  }
  const bool stays = next.has_origin_of(url);
  if (request.read_body || (!stays && !request.body.empty())) {
    return fail(Errc::refused, fmt::format("{} redirects a request's body to {}. Use that address.",
                                           url.authority(), next.authority()));
  }
  if (stays) {
    next.user = url.user;
    next.password = url.password;
  } else {
    request.headers.clear();
    request.signer.reset();
  }
  url = std::move(next);
  return {};
}

}  // namespace

bool HttpReply::is_transient() const {
  return status == 408 || status == 429 || (status >= 500 && status != 501 && status != 505);
}

std::optional<std::string_view> HttpReply::header(std::string_view name) const {
  const auto found = std::ranges::find(headers, name, &NamedValues::value_type::first);
  if (found == headers.end()) return std::nullopt;
  return found->second;
}

std::optional<Micros> HttpReply::retry_after() const {
  const std::string_view text = header("retry-after").value_or("");
  if (double seconds = 0; absl::SimpleAtod(text, &seconds) && seconds >= 0) {
    return static_cast<Micros>(std::min(seconds, 1e9) * micros_in_second);
  }
  // By the server's own clock, if it shows that.
  const Micros now = parse_http_date(header("date").value_or("")).value_or(system_clock().now());
  return parse_http_date(text).transform([&](Micros at) { return std::max<Micros>(0, at - now); });
}

std::optional<Micros> parse_http_date(std::string_view text) {
  constexpr std::time_t year_10000 = 253'402'300'800;
  const std::time_t seconds = curl_getdate(std::string(text).c_str(), nullptr);
  if (seconds < 0 || seconds >= year_10000) return std::nullopt;
  return seconds * micros_in_second;
}

class HttpClient::Pool {
 public:
  explicit Pool(HttpOptions options) : options_(std::move(options)) {
    if (options_.ca_file.empty()) options_.ca_file = environment_value(trust_store_variable);
  }

  Result<HttpReply> exchange(const Url& url, const HttpRequest& request) {
    std::unique_ptr<Connection> connection = take();
    Result<HttpReply> reply = connection->exchange(url, request, options_);
    const std::scoped_lock lock(mutex_);
    if (idle_.size() < idle_connections_max) idle_.push_back(std::move(connection));
    return reply;
  }

 private:
  std::unique_ptr<Connection> take() {
    const std::scoped_lock lock(mutex_);
    if (idle_.empty()) return std::make_unique<Connection>();
    std::unique_ptr<Connection> connection = std::move(idle_.back());
    idle_.pop_back();
    return connection;
  }

  HttpOptions options_;
  std::mutex mutex_;
  std::vector<std::unique_ptr<Connection>> idle_;
};

HttpClient::HttpClient(HttpOptions options) : pool_(std::make_unique<Pool>(std::move(options))) {}
HttpClient::HttpClient(HttpClient&&) noexcept = default;
HttpClient& HttpClient::operator=(HttpClient&&) noexcept = default;
HttpClient::~HttpClient() = default;

Result<HttpReply> HttpClient::send(const HttpRequest& request) const {
  Url url = HG_TRY(parse_http_url(request.url));
  if (!request.follows_redirects) return pool_->exchange(url, request);

  HttpRequest hop = request;
  for (int redirects = 0; redirects <= redirects_max; ++redirects) {
    HttpReply reply = HG_TRY(pool_->exchange(url, hop));
    if (!is_redirect(reply)) return reply;
    HG_TRY(redirect(reply, hop, url));
  }
  return fail(Errc::refused,
              fmt::format("{} redirects more than {} times.", url.authority(), redirects_max));
}

}  // namespace headgate
