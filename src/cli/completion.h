#pragma once

#include <span>
#include <string>
#include <string_view>

#include "cli/parser.h"

namespace headgate {

/// The shells' scripts put this before the words that have been typed. It is not a command, as
/// those words need not parse.
inline constexpr std::string_view completion_request = "__complete";

/// What the last of `words`, which follow the program's name, could become. The first line is
/// `files`, `folders` or `words`. After `words`, each line has one, a tab and what it means. Of
/// `--option=value`, only the value is completed. It changes nothing and uses no network.
[[nodiscard]] std::string completions(std::span<const CommandGroup> groups,
                                      std::span<const std::string> words);

/// `completion SHELL`, which prints the script that asks for them.
[[nodiscard]] Command completion_command();

}  // namespace headgate
