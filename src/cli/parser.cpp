#include "cli/parser.h"

#include <fmt/format.h>

#include <CLI/CLI.hpp>
#include <algorithm>
#include <ranges>

#include "cli/parameters.h"
#include "cli/wording.h"

namespace headgate {
namespace {

using enum Parameter::Count;

constexpr std::string_view overview = R"(Examples:
  headgate infer orders.csv > orders.json
  headgate load orders orders.csv --contract orders.json
  headgate sql 'SELECT count(*) FROM orders'
  headgate load --help

Exit status: 0 all well; 1 failed or held; 2 wrong usage or an invalid contract;
3 done, with rows rejected.)";

/// CLI11 would read the word `[a,b]` as a list. No argument can hold a NUL, so one hides it.
constexpr char bracket_guard = '\0';

void declare(CLI::App& app, const Parameter& parameter) {
  const std::string name(parameter.name);
  const std::string help(parameter.help);
  if (parameter.count == flag) {
    app.add_flag(name, help)->disable_flag_override();
    return;
  }
  CLI::Option* option = app.add_option(name, CLI::callback_t(), help);
  option->type_name(std::string(parameter.value_name));
  option->required(parameter.count == one || parameter.count == at_least_one);
  if (parameter.count == any || parameter.count == at_least_one) {
    // An option repeats; a positional argument takes all the words that are left.
    if (option->get_positional()) option->expected(1, -1)->allow_extra_args();
    option->take_all();
  }
}

Status collect(const CLI::App& app, std::span<const Parameter> parameters,
               Invocation::Arguments& arguments) {
  for (const Parameter& parameter : parameters) {
    const std::string_view name = parameter.key();
    for (std::string value : app.get_option(std::string(name))->results()) {
      if (value.starts_with(bracket_guard)) value.erase(0, 1);
      // An unset shell variable must not quietly pick the default home.
      if (value.empty() && name != "--key") {
        return fail(Errc::usage, fmt::format("{} is empty. Give it a value.", name));
      }
      arguments[name].push_back(std::move(value));
    }
  }
  return {};
}

std::string examples_of(const Command& command) {
  std::string text = "Examples:";
  for (const std::string_view example : command.examples) {
    text += fmt::format("\n  headgate {}", example);
  }
  return text;
}

/// A command of two words stands under its first, which help lists with all the second ones.
CLI::App* declare(CLI::App& app, const CommandGroup& group, const Command& command) {
  const std::size_t space = command.name.find(' ');
  const std::string first(command.name.substr(0, space));
  CLI::App* sub = app.get_subcommand_no_throw(first);
  if (sub == nullptr) {
    sub = app.add_subcommand(first)->group(std::string(group.title));
    for (const Parameter& parameter : parameters::common) declare(*sub, parameter);
  }
  if (space != std::string_view::npos) {
    const std::string second(command.name.substr(space + 1));
    sub->description(
        fmt::format("{}{} {}", sub->get_description().empty() ? "" : sub->get_description() + ", ",
                    first, second));
    sub = sub->require_subcommand(0, 1)->footer("")->add_subcommand(second)->group("COMMANDS");
    for (const Parameter& parameter : parameters::common) declare(*sub, parameter);
  }
  sub->description(std::string(command.summary))->footer(examples_of(command));
  for (const Parameter& parameter : command.parameters) declare(*sub, parameter);
  return sub;
}

std::unexpected<Error> misuse(const CLI::App& app, const CLI::ParseError& error) {
  std::string what = error.what();
  std::string help = "headgate";
  if (what.starts_with(help + ": ")) what.erase(0, help.size() + 2);
  const CLI::App* named = &app;
  while (!named->get_subcommands().empty()) {
    named = named->get_subcommands().front();
    help += ' ' + named->get_name();
  }
  const bool lacks_command = !named->get_subcommands({}).empty();
  if (lacks_command && named->remaining_size() > 0 &&
      !named->remaining().front().starts_with('-')) {
    what = fmt::format("there is no command \"{}\"", named->remaining().front());
  }
  return fail(Errc::usage, fmt::format("{}. See `{} --help`.", one_line(what), help));
}

}  // namespace

Result<CommandLine> parse_command_line(std::span<const CommandGroup> groups,
                                       std::vector<std::string> words) {
  CLI::App app("Holds rows to a contract, and commits them to tables exactly once.", "headgate");
  app.set_help_flag("-h,--help", "Print this help");
  app.set_version_flag("--version", "headgate " HEADGATE_VERSION, "Print the version");
  app.footer(std::string(overview));
  app.require_subcommand(0, 1);
  app.get_formatter()->enable_footer_formatting(false);
  app.get_formatter()->label("SUBCOMMAND", "COMMAND");
  app.get_formatter()->column_width(28);
  for (const Parameter& parameter : parameters::common) declare(app, parameter);

  std::map<const CLI::App*, const Command*> commands;
  for (const CommandGroup& group : groups) {
    for (const Command& command : group.commands) {
      commands[declare(app, group, command)] = &command;
    }
  }

  if (!words.empty() && words.front() == "help") {
    words.erase(words.begin());
    words.emplace_back("--help");
  }
  for (std::string& word : words) {
    if (word.starts_with('[')) word.insert(0, 1, bracket_guard);
  }
  std::ranges::reverse(words);
  try {
    app.parse(words);
  } catch (const CLI::CallForHelp&) {
    return CommandLine{.text = app.help()};
  } catch (const CLI::CallForVersion& version) {
    return CommandLine{.text = std::string(version.what()) + '\n'};
  } catch (const CLI::ParseError& error) {
    return misuse(app, error);
  }
  CommandLine line;
  const CLI::App* named = &app;
  for (;; named = named->get_subcommands().front()) {
    HG_TRY(collect(*named, parameters::common, line.arguments));
    if (named->get_subcommands().empty()) break;
  }
  if (!commands.contains(named)) return fail(Errc::usage, "name a command.\n" + app.help());
  line.command = commands.at(named);
  HG_TRY(collect(*named, line.command->parameters, line.arguments));
  return line;
}

std::vector<std::string> command_line_of(const Command& command,
                                         const Invocation::Arguments& arguments) {
  std::vector<std::string> words;
  for (const auto word : std::views::split(command.name, ' '))
    words.emplace_back(std::string_view(word));
  std::vector<std::string> positional = {"--"};
  std::vector<Parameter> known = command.parameters;
  known.insert(known.end(), parameters::common.begin(), parameters::common.end());
  for (const Parameter& parameter : known) {
    if (!arguments.contains(parameter.key())) continue;
    const bool is_option = parameter.name.starts_with('-');
    for (const std::string& value : arguments.at(parameter.key())) {
      if (is_option) words.emplace_back(parameter.key());
      if (parameter.count != flag) (is_option ? words : positional).push_back(value);
    }
  }
  if (positional.size() > 1) words.insert(words.end(), positional.begin(), positional.end());
  return words;
}

}  // namespace headgate
