#include <fcntl.h>
#include <sys/resource.h>
#include <unistd.h>

#include <csignal>
#include <cstdlib>
#include <utility>

#include "cli/command.h"
#include "cli/console.h"
#include "cli/parser.h"

namespace headgate {
namespace {

void prepare_process() {
  // A closed standard stream would hand its number, and so our messages, to a data file.
  // NOLINTBEGIN(cppcoreguidelines-pro-type-vararg)
  for (const int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
    if (::fcntl(stream, F_GETFD) < 0)
      ::open("/dev/null", stream == STDIN_FILENO ? O_WRONLY : O_RDONLY);
  }
  // NOLINTEND(cppcoreguidelines-pro-type-vararg)

  // A closed pipe and a file size limit are errors to report, not reasons to die.
  std::ignore = std::signal(SIGPIPE, SIG_IGN);
  std::ignore = std::signal(SIGXFSZ, SIG_IGN);

  // A partitioned load keeps many files open.
  if (rlimit files{}; ::getrlimit(RLIMIT_NOFILE, &files) == 0) {
    files.rlim_cur = files.rlim_max;
    ::setrlimit(RLIMIT_NOFILE, &files);
  }
}

Result<Exit> dispatch(std::span<char*> words, Console& console) {
  const std::vector<CommandGroup> groups = {
      {"LOADING", load_commands()},       {"READING", read_commands()},
      {"CONTRACTS", contract_commands()}, {"REPAIRS", repair_commands()},
      {"UPKEEP", upkeep_commands()},
  };
  Request request = HG_TRY(parse_command_line(groups, {words.begin() + 1, words.end()}));
  if (request.command == nullptr) {
    HG_TRY(console.write(request.text));
    return Exit::ok;
  }
  Invocation call(words.front(), std::move(request.arguments), console);
  return request.command->run(call);
}

Exit run(std::span<char*> words) {
  Console console;
  Result<Exit> outcome = dispatch(words, console);
  const Status& output = console.failure();
  const bool stopped_by_output =
      !outcome && !output && outcome.error().message.ends_with(output.error().message);
  if (console.is_pipe_closed() && (outcome || stopped_by_output)) return outcome.value_or(Exit::ok);
  if (outcome && output) return *outcome;

  const Error& error = outcome ? output.error() : outcome.error();
  Console::tell("headgate: " + error.message);
  const bool is_misuse = error.code == Errc::usage || error.code == Errc::invalid_contract;
  return is_misuse ? Exit::usage : Exit::failed;
}

}  // namespace
}  // namespace headgate

int main(int argc, char** argv) {
  headgate::prepare_process();
  return std::to_underlying(headgate::run({argv, static_cast<std::size_t>(argc)}));
}
