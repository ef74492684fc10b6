#include <fcntl.h>
#include <fmt/format.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include <csignal>
#include <exception>
#include <utility>

#include "base/ending.h"
#include "cli/command.h"
#include "cli/completion.h"
#include "cli/console.h"
#include "cli/program.h"
#include "cli/remote_client.h"
#include "net/trust_store.h"

namespace headgate {
namespace {

void prepare_process() {
  std::set_terminate(end_on_exception);
  // A closed standard stream would hand its number, and so our messages, to a data file.
  // NOLINTBEGIN(cppcoreguidelines-pro-type-vararg)
  for (const int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
    if (::fcntl(stream, F_GETFD) < 0)
      ::open("/dev/null", stream == STDIN_FILENO ? O_WRONLY : O_RDONLY);
  }
  // NOLINTEND(cppcoreguidelines-pro-type-vararg)

  // Other users get to read nothing that any library writes, but may pass through to a drop folder.
  ::umask(::umask(0) | S_IROTH | S_IWOTH);

  // A closed pipe and a file size limit are errors to report, not reasons to die.
  std::ignore = std::signal(SIGPIPE, SIG_IGN);
  std::ignore = std::signal(SIGXFSZ, SIG_IGN);

  // A partitioned load keeps many files open.
  if (rlimit files{}; ::getrlimit(RLIMIT_NOFILE, &files) == 0) {
    files.rlim_cur = files.rlim_max;
    ::setrlimit(RLIMIT_NOFILE, &files);
  }

  choose_trust_store();
}

Result<Exit> dispatch(std::span<char*> words, Console& console) {
  const std::vector<std::string> given(words.begin() + 1, words.end());
  if (!given.empty() && given.front() == completion_request) {
    HG_TRY(console.write(completions(command_groups(), std::span(given).subspan(1))));
    return Exit::ok;
  }
  CommandLine line = HG_TRY(parse_command_line(command_groups(), given));
  if (line.command == nullptr) {
    HG_TRY(console.write(line.text));
    return Exit::ok;
  }
  const Command& command = *line.command;
  Invocation call(words.front(), std::move(line.arguments), console);
  if (!call.has("--url") || command.reach == Reach::no_home) return command.run(call);
  if (call.has("--home")) return fail(Errc::usage, "give --home or --url, not both.");
  if (command.reach == Reach::local) {
    return fail(Errc::usage, fmt::format("`{}` works only on the machine that has the home, so it "
                                         "takes no --url.",
                                         command.name));
  }
  return run_remotely(call.value("--url"), command, call);
}

Exit run(std::span<char*> words) {
  Console console;
  return conclude(dispatch(words, console), console);
}

}  // namespace
}  // namespace headgate

int main(int argc, char** argv) {
  headgate::prepare_process();
  return std::to_underlying(headgate::run({argv, static_cast<std::size_t>(argc)}));
}
