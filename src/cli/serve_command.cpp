#include "cli/serve_command.h"

#include <fmt/format.h>
#include <malloc.h>

#include <algorithm>
#include <csignal>
#include <cstdlib>
#include <thread>

#include "base/module.h"
#include "base/workers.h"
#include "catalog/tokens.h"
#include "cli/command_route.h"
#include "cli/parameters.h"
#include "pgwire/endpoint.h"
#include "query/limits.h"
#include "server/server.h"
#include "service/jobs.h"
#include "work/log.h"
#include "work/runner.h"
#include "work/settings.h"

namespace headgate {
namespace {

using enum Parameter::Count;

constexpr std::string_view default_address = "127.0.0.1:8650";

Status greet(const Invocation& call, const Home& home, const std::string& url,
             const PgEndpoint* postgres) {
  Console::tell(fmt::format("The console is at {}/ and asks for a token.", url));
  const auto is_way_in = [now = home.clock().now()](const TokenRecord& token) {
    return token.app == admin_app && !token.revoked && token.expires > now;
  };
  if (std::ranges::none_of(HG_TRY(list_tokens(home.catalog())), is_way_in)) {
    call.suggest("To get a token that may do everything, run", {"token", "create", admin_app});
  }
  Fields fields = {{"url", text_cell(url)}, {"home", text_cell(home.folder())}};
  if (postgres != nullptr) {
    Console::tell("SQL clients connect to " + postgres->url());
    fields.emplace_back("pg_url", text_cell(postgres->url()));
  }
  call.report(fields, "Listening on " + url);
  return {};
}

/// The options that are times or sizes.
Result<Settings> amounts_of(const Invocation& call) {
  Json::Members given;
  for (const char* name : {"--sql-timeout", "--sql-memory", "--min-free"}) {
    if (call.has(name)) given.emplace_back(name, call.value(name));
  }
  return Settings::parse(Json::object(given).text(), "serve");
}

Status limit_sql(const Invocation& call) {
  const Settings settings = HG_TRY(amounts_of(call));
  SqlLimits limits;
  limits.time = HG_TRY(settings.duration("--sql-timeout")).value_or(limits.time);
  limits.memory_bytes = HG_TRY(settings.size("--sql-memory")).value_or(limits.memory_bytes);
  if (limits.memory_bytes < 32'000'000)
    return settings.invalid("--sql-memory", "give 32MB or more.");
  limits.sessions = HG_TRY(call.number("--sql-queries")).value_or(limits.sessions);
  set_sql_limits(limits);
  return {};
}

Result<std::unique_ptr<ListeningSocket>> listen_at(const Invocation& call, const char* option) {
  return ListeningSocket::open(
      {.option = option,
       .address = call.has(option) ? call.value(option) : std::string(default_address),
       .tls_certificate = call.value("--tls-cert"),
       .tls_key = call.value("--tls-key")});
}

/// Null unless it is asked for.
Result<std::unique_ptr<PgEndpoint>> open_postgres(const Invocation& call) {
  if (!call.has("--pg-listen")) return nullptr;
  auto endpoint = std::make_unique<PgEndpoint>(HG_TRY(listen_at(call, "--pg-listen")));
  if (endpoint->is_exposed()) {
    Console::tell("Warning: without --tls-cert, SQL clients send their tokens in the clear.");
  }
  return endpoint;
}

/// A server has many threads, and each would otherwise keep megabytes that it has once used.
void pool_memory() {
  ::setenv("ARROW_DEFAULT_MEMORY_POOL", "system", 0);
  ::mallopt(M_ARENA_MAX, static_cast<int>(core_count()));
}

}  // namespace

sigset_t hold_stop_signals() {
  sigset_t signals{};
  sigemptyset(&signals);
  sigaddset(&signals, SIGTERM);
  sigaddset(&signals, SIGINT);
  pthread_sigmask(SIG_BLOCK, &signals, nullptr);
  return signals;
}

Result<Exit> serve(Invocation& call, const ServeExtras& extras) {
  const sigset_t signals = hold_stop_signals();
  pool_memory();
  ServerOptions options{.workers = HG_TRY(call.workers()), .more_routes = {command_route()}};
  if (const auto limit = HG_TRY(call.number("--max-requests"))) options.requests_max = *limit;
  options.free_bytes_min = HG_TRY(HG_TRY(amounts_of(call)).size("--min-free"));
  const auto listener = Listener::on(*HG_TRY(listen_at(call, "--listen")));
  HG_TRY(limit_sql(call));
  HG_TRY(open_all_modules());
  const auto postgres = HG_TRY(open_postgres(call));
  const Home home = HG_TRY(call.open_or_create_home());
  if (!listener->is_loopback() && !call.has("--tls-cert")) {
    Console::tell("Warning: without --tls-cert, tokens and rows cross the network in the clear.");
  }
  HG_TRY(extras.greet ? extras.greet(home, listener->url())
                      : greet(call, home, listener->url(), postgres.get()));

  std::stop_source stop;
  const std::jthread jobs([&] { serve_jobs(home, plan_jobs, options.workers, stop.get_token()); });
  const std::jthread http([&] { serve_http(home, *listener, options, stop.get_token()); });
  const std::jthread extra([&] {
    if (extras.work) extras.work(stop.get_token());
  });
  const std::jthread sql_clients([&] {
    if (postgres) postgres->run(home, stop.get_token());
  });

  // The allocator would keep for good what each of its arenas needed in its busiest moment.
  constexpr timespec trim_interval{.tv_sec = 2, .tv_nsec = 0};
  while (sigtimedwait(&signals, nullptr, &trim_interval) < 0) malloc_trim(0);
  log_line("stopping");
  stop.request_stop();
  // A second signal ends the process at once, which loses nothing either.
  pthread_sigmask(SIG_UNBLOCK, &signals, nullptr);
  return Exit::ok;
}

Command serve_command() {
  return {
      "serve",
      "Take uploads, records and SQL over HTTP, and work all sources for good",
      {listen_parameter,
       {"--tls-cert", at_most_one, "FILE", "A certificate and its chain, in PEM, for HTTPS"},
       {"--tls-key", at_most_one, "FILE", "Its private key"},
       {"--max-requests", at_most_one, "N", "How many may be in hand; one application gets half"},
       {"--min-free", at_most_one, "SIZE", "Of the disk, or data is refused. Default: 1GiB or 5%"},
       {"--pg-listen", at_most_one, "HOST:PORT", "Also answer PostgreSQL clients, read-only"},
       {"--sql-timeout", at_most_one, "TIME", "For each remote query. Default: 1m"},
       {"--sql-memory", at_most_one, "SIZE", "For each remote query. Default: 1GiB"},
       {"--sql-queries", at_most_one, "N", "How many may be open at once. Default: 32"},
       parameters::threads},
      {"serve", "serve --listen 0.0.0.0:8650 --tls-cert cert.pem --tls-key key.pem"},
      [](Invocation& call) { return serve(call, {}); },
      Reach::local};
}

}  // namespace headgate
