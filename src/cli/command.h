#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "base/result.h"
#include "cli/invocation.h"

namespace headgate {

/// The process's exit status.
enum class Exit : std::uint8_t {
  ok = 0,
  failed = 1,    ///< Or held.
  usage = 2,     ///< Or an invalid contract.
  rejected = 3,  ///< Done, with rows rejected.
};

/// An option such as `--contract`, or a positional argument such as `TABLE`.
struct Parameter {
  enum class Count : std::uint8_t { flag, at_most_one, one, any, at_least_one };

  std::string_view name;
  Count count;
  /// What help calls an option's value.
  std::string_view value_name;
  std::string_view help;
};

struct Command {
  std::string_view name;
  std::string_view summary;
  std::vector<Parameter> parameters;
  /// What follows the program's name.
  std::vector<std::string_view> examples;
  Result<Exit> (*run)(Invocation& call);
};

/// The groups, in the order in which help lists them.
[[nodiscard]] std::vector<Command> load_commands();
[[nodiscard]] std::vector<Command> read_commands();
[[nodiscard]] std::vector<Command> contract_commands();
[[nodiscard]] std::vector<Command> repair_commands();
[[nodiscard]] std::vector<Command> upkeep_commands();

}  // namespace headgate
