#include "cli/demo_command.h"

#include <fmt/format.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <cstdlib>
#include <filesystem>

#include "catalog/tokens.h"
#include "cli/demo/story.h"
#include "cli/serve_command.h"
#include "net/backoff.h"
#include "work/log.h"

namespace headgate {
namespace {

constexpr Micros time_between_files = 3 * micros_in_second;
constexpr std::string_view team_app = "billing-exporter";

Result<std::string> make_scratch_folder() {
  std::error_code error;
  const std::filesystem::path parent = std::filesystem::temp_directory_path(error);
  if (error) return system_failure("use", "the temporary folder", error.value());
  std::string folder = std::filesystem::absolute(parent / "headgate-demo-XXXXXX");
  if (::mkdtemp(folder.data()) == nullptr) return system_failure("make", folder, errno);
  return folder;
}

Result<std::string> token_for(const Home& home, std::string_view app) {
  Transaction transaction = HG_TRY(Transaction::begin(home.catalog()));
  NewToken made = HG_TRY(create_token(transaction, app, home.clock().now()));
  HG_TRY(transaction.commit());
  return std::move(made.token);
}

Status invite(const Invocation& call, const Home& home, const std::string& url) {
  const std::string token = HG_TRY(token_for(home, admin_app));
  const std::string team_token = HG_TRY(token_for(home, team_app));
  call.report({{"url", text_cell(url)},
               {"home", text_cell(home.folder())},
               {"token", text_cell(token)},
               {"team_token", text_cell(team_token)}},
              fmt::format("Listening on {0}\n\n"
                          "Open the console as the operator:\n  {0}/#/?token={1}\n"
                          "Or sign out, and see what the billing team sees:\n  {0}/#/?token={2}\n\n"
                          "The data is made up. Ctrl+C ends the demo, and removes {3}.",
                          url, token, team_token, home.folder()));
  return {};
}

void keep_dropping(demo::Story& story, const std::stop_token& stop) {
  for (bool goes_on = true; goes_on; goes_on = pause_for(time_between_files, stop)) {
    if (const Status dropped = story.drop_next_file(); !dropped) log_line(dropped.error().message);
  }
}

Result<Exit> serve_story(const Invocation& call, const std::string& folder) {
  Console::tell("Making up a day of data...");
  demo::Story story = HG_TRY(demo::Story::begin(folder, HG_TRY(call.workers())));
  Invocation::Arguments arguments = call.arguments();
  arguments["--home"] = {story.home_folder()};
  Invocation serving("headgate", std::move(arguments), call.console());
  return serve(serving, {.greet = std::bind_front(invite, std::cref(call)),
                         .work = std::bind_front(keep_dropping, std::ref(story))});
}

Result<Exit> run_demo(Invocation& call) {
  if (call.has("--home")) return fail(Errc::usage, "the demo makes its own home; drop --home.");
  // Neither an early Ctrl+C nor a closed terminal is to leave the folder behind.
  hold_stop_signals();
  std::ignore = std::signal(SIGHUP, [](int) { ::kill(::getpid(), SIGTERM); });
  const std::string folder = HG_TRY(make_scratch_folder());
  Result<Exit> outcome = serve_story(call, folder);
  std::error_code error;
  std::filesystem::remove_all(folder, error);
  if (outcome && error) return system_failure("remove", folder, error.value());
  return outcome;
}

}  // namespace

Command demo_command() {
  return {"demo",
          "Show the web console on a scratch home, with made-up data flowing",
          {listen_parameter},
          {"demo", "demo --listen 127.0.0.1:0"},
          run_demo,
          Reach::local};
}

}  // namespace headgate
