#include "server/router.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <memory>
#include <set>

#include "base/secrets.h"
#include "catalog/audit.h"
#include "catalog/tokens.h"
#include "net/url.h"
#include "value/text.h"
#include "work/log.h"

namespace headgate {
namespace {

/// A stream is held back until it has this much, so that most failures still get their status.
constexpr std::size_t stream_piece_bytes = 256 << 10;
/// A socket that is ready takes this much at once.
constexpr std::size_t brief_body_bytes_max = 1 << 10;
/// For each application, and for strangers together, so that nobody can fill the disk with them.
constexpr int refusals_logged_in_minute_max = 600;

int status_of(Errc code) {
  switch (code) {
    case Errc::usage:
    case Errc::invalid_contract:
    case Errc::bad_input:
      return 400;
    case Errc::forbidden:
      return 403;
    case Errc::not_found:
      return 404;
    case Errc::refused:
    case Errc::conflict:
      return 409;
    case Errc::unavailable:
      return 429;
    case Errc::cancelled:
      return 503;
    default:
      return 500;
  }
}

/// Takes `/part` off the front of `path`.
std::string_view take_part(std::string_view& path) {
  const std::string_view part = path.substr(1, path.find('/', 1) - 1);
  path.remove_prefix(part.size() + 1);
  return part;
}

/// The parameters, if the path fits.
std::optional<HeaderFields> match(std::string_view pattern, std::string_view path) {
  HeaderFields parameters;
  while (pattern.starts_with('/') && path.starts_with('/')) {
    const std::string_view wanted = take_part(pattern);
    if (wanted.ends_with("...}")) {
      parameters.emplace_back(wanted.substr(1, wanted.size() - 5), percent_decode(path.substr(1)));
      return parameters;
    }
    const std::string_view given = take_part(path);
    if (wanted.starts_with('{') && !given.empty()) {
      parameters.emplace_back(wanted.substr(1, wanted.size() - 2), percent_decode(given));
    } else if (wanted != given) {
      return std::nullopt;
    }
  }
  return pattern.empty() && path.empty() ? std::optional(std::move(parameters)) : std::nullopt;
}

std::string_view bearer_token(std::string_view authorization) {
  constexpr std::string_view scheme = "bearer ";
  if (!equals_ascii_lower(authorization.substr(0, scheme.size()), scheme)) return {};
  return trim_spaces(authorization.substr(scheme.size()));
}

}  // namespace

/// One request, from its head to the end of its reply.
class Router::Call {
 public:
  Call(Router& router, Exchange& exchange)
      : router_(router),
        exchange_(exchange),
        share_(router.capacity_),
        request_(exchange, router.homes_, share_, router.disk_) {}

  static PutOff run(std::unique_ptr<Call> call) {
    Status outcome;
    try {
      outcome = call->prepare_reply();
    } catch (const std::exception& error) {
      outcome = fail(Errc::io, error.what());
    }
    if (!outcome || !call->reply_.later) {
      call->finish(outcome);
      return nullptr;
    }
    return [call = std::move(call)](std::move_only_function<void(LastStep)> proceed) mutable {
      const auto start = std::move(call->reply_.later);
      start([call = std::move(call), proceed = std::move(proceed)](Result<Reply> reply) mutable {
        proceed(last_step(std::move(call), std::move(reply)));
      });
    };
  }

 private:
  static LastStep last_step(std::unique_ptr<Call> call, Result<Reply> reply) {
    const Status outcome = reply.transform([](const Reply&) {});
    if (reply) call->reply_ = *std::move(reply);
    const bool is_brief =
        outcome && call->route_->audit.empty() && call->reply_.body.size() <= brief_body_bytes_max;
    return {.run = [call = std::move(call), outcome] { call->finish(outcome); },
            .is_brief = is_brief};
  }

  void finish(const Status& outcome) {
    if (!outcome) reply_ = explain(outcome.error());
    // Before the reply ends, so that whoever has seen that finds the entry.
    audit(outcome);
    if (!is_streaming_) {
      std::ignore = exchange_.send_reply(reply_);
    } else if (outcome && exchange_.send_piece(reply_.body)) {
      std::ignore = exchange_.end_stream();
    }
  }

  Status prepare_reply() {
    HG_TRY(exchange_.syntax());
    HG_TRY(find_route());
    HG_TRY(recognise());
    HG_TRY(share_.enter(request_.caller().app));
    reply_ = HG_TRY(route_->answer(request_));
    if (!reply_.stream) return {};
    return reply_.stream([this](std::string_view bytes) -> Status {
      reply_.body += bytes;
      if (reply_.body.size() < stream_piece_bytes) return {};
      HG_TRY(std::exchange(is_streaming_, true) ? exchange_.send_piece(reply_.body)
                                                : exchange_.begin_stream(reply_));
      reply_.body.clear();
      return {};
    });
  }

  Status find_route() {
    const RequestHead& head = exchange_.head();
    const std::string_view target = head.target;
    path_ = target.substr(0, target.find('?'));
    if (path_.size() < target.size())
      request_.query_ = decode_query(target.substr(path_.size() + 1));

    if (choose(head.method) || (head.method == "HEAD" && choose("GET"))) return {};
    for (const Route& route : router_.routes_) {
      if (match(route.path, path_)) allowed_.insert(route.method);
    }
    if (!allowed_.empty()) {
      return request_.refuse(405, fmt::format("this route takes {}.", fmt::join(allowed_, " or ")));
    }
    return fail(Errc::not_found, "there is no such route. /openapi.json lists them.");
  }

  bool choose(std::string_view method) {
    for (const Route& route : router_.routes_) {
      if (auto parameters = route.method == method ? match(route.path, path_) : std::nullopt) {
        route_ = &route;
        request_.parameters_ = *std::move(parameters);
        return true;
      }
    }
    return false;
  }

  Status recognise() {
    if (route_->access == Access::open) return {};
    const std::string_view token = bearer_token(request_.header("authorization"));
    if (token.empty()) {
      return request_.refuse(401,
                             "this needs the header `Authorization: Bearer TOKEN`. "
                             "`headgate token create APP` makes a token.");
    }
    const auto home = HG_TRY(request_.home());
    auto caller = HG_TRY(authenticate(home->catalog(), token, home->clock().now()));
    if (!caller) return request_.refuse(401, "the token is unknown, expired or revoked.");
    request_.set_caller(*std::move(caller));
    return route_->access == Access::admin ? request_.caller().require_admin() : Status();
  }

  [[nodiscard]] Reply explain(const Error& error) const {
    const int status = request_.refusal_status_.value_or(status_of(error.code));
    std::string message = redact(error.message);
    if (status == 500) {
      log_line(fmt::format("{} {}: {}", exchange_.head().method, printable(path_, 200), message));
      if (!request_.caller().is_admin()) message = "the server failed; its log says why.";
    }
    Reply reply = route_ != nullptr && route_->explain != nullptr
                      ? route_->explain(status, message)
                      : Reply::json(Json::object({{"error", message}}), status);
    if (status == 401) reply.headers.emplace_back("WWW-Authenticate", "Bearer");
    if (status == 429 || status == 503) reply.headers.emplace_back("Retry-After", "1");
    if (!allowed_.empty()) {
      reply.headers.emplace_back("Allow", fmt::to_string(fmt::join(allowed_, ", ")));
    }
    return reply;
  }

  void audit(const Status& outcome) const {
    if (route_ == nullptr) return;
    const Caller& caller = request_.caller();
    // Another team's table looks like a missing one.
    const bool is_denied =
        !outcome && (reply_.status == 401 || reply_.status == 403 ||
                     (reply_.status == 404 && !caller.is_admin() && !caller.app.empty()));
    if (route_->audit.empty() && !is_denied) return;
    const Status logged = request_.home().and_then([&](const HomePool::Loan& home) {
      const Micros now = home->clock().now();
      if (is_denied && !router_.may_log_refusal(caller.app, now)) return Status();
      return add_audit_entry(
          home->catalog(),
          {.time = now,
           .app = caller.app,
           .from = request_.client_address(),
           .action = std::string(route_->audit.empty() ? route_->method : route_->audit),
           .subject = redact(request_.subject_.empty() ? path_ : request_.subject_),
           .outcome = is_denied ? "denied" : audit_outcome(outcome ? nullptr : &outcome.error())});
    });
    if (!logged) log_line("cannot write the audit log: " + logged.error().message);
  }

  Router& router_;
  Exchange& exchange_;
  Capacity::Share share_;
  Request request_;
  std::string_view path_;
  const Route* route_ = nullptr;
  /// The methods that the path has, if the request's is not among them.
  std::set<std::string_view> allowed_;
  Reply reply_;
  bool is_streaming_ = false;
};

Router::Router(std::vector<Route> routes, HomePool& homes, std::size_t requests_max, DiskRoom& disk)
    : routes_(std::move(routes)), homes_(homes), capacity_(requests_max), disk_(disk) {}

PutOff Router::answer(Exchange& exchange) {
  return Call::run(std::make_unique<Call>(*this, exchange));
}

bool Router::may_log_refusal(const std::string& app, Micros now) {
  const std::scoped_lock guard(mutex_);
  if (std::exchange(refusals_minute_, now / micros_in_minute) != now / micros_in_minute) {
    refusals_.clear();
  }
  return ++refusals_[app] <= refusals_logged_in_minute_max;
}

}  // namespace headgate
