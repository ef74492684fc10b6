#pragma once

#include <span>
#include <string>
#include <vector>

#include "base/result.h"
#include "cli/command.h"

namespace headgate {

struct CommandGroup {
  std::string_view title;
  std::vector<Command> commands;
};

/// What a command line asks for: a command to run, or else text to print.
struct Request {
  const Command* command = nullptr;
  Invocation::Arguments arguments;
  /// The help or the version.
  std::string text;
};

/// `words` are those after the program's name. Fails with Errc::usage.
[[nodiscard]] Result<Request> parse_command_line(std::span<const CommandGroup> groups,
                                                 std::vector<std::string> words);

}  // namespace headgate
