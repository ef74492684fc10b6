#include "cli/program.h"

#include "base/secrets.h"
#include "cli/completion.h"
#include "cli/demo_command.h"
#include "cli/iceberg_command.h"
#include "cli/serve_command.h"

namespace headgate {
namespace {

std::vector<Command> joined(std::initializer_list<std::vector<Command>> lists) {
  std::vector<Command> commands;
  for (const auto& list : lists) commands.insert(commands.end(), list.begin(), list.end());
  return commands;
}

}  // namespace

std::span<const CommandGroup> command_groups() {
  static const std::vector<CommandGroup> groups = {
      {"LOADING", load_commands()},
      {"READING", joined({read_commands(), {iceberg_command()}})},
      {"CONTRACTS", contract_commands()},
      {"REPAIRS", repair_commands()},
      {"PROJECTS", joined({{serve_command(), demo_command()},
                           project_commands(),
                           source_commands(),
                           view_commands(),
                           seed_commands(),
                           destination_commands()})},
      {"PRODUCERS", joined({onboard_commands(), access_commands()})},
      {"UPKEEP", joined({upkeep_commands(), {completion_command()}})},
  };
  return groups;
}

Exit conclude(const Result<Exit>& outcome, const Console& console) {
  const Status& output = console.failure();
  const bool stopped_by_output =
      !outcome && !output && outcome.error().message.ends_with(output.error().message);
  if (console.is_pipe_closed() && (outcome || stopped_by_output)) return outcome.value_or(Exit::ok);
  if (outcome && output) return *outcome;

  const Error& error = outcome ? output.error() : outcome.error();
  Console::tell("headgate: " + redact(error.message));
  const bool is_misuse = error.code == Errc::usage || error.code == Errc::invalid_contract;
  return is_misuse ? Exit::usage : Exit::failed;
}

}  // namespace headgate
