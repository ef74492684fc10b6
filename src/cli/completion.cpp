#include "cli/completion.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <ranges>

#include "catalog/tables.h"
#include "cli/parameters.h"

namespace headgate {
namespace {

using enum Parameter::Count;

/// Each word that may stand next, and what it means.
using Offers = std::map<std::string, std::string_view>;

std::vector<std::string_view> parts_of(std::string_view text, char mark) {
  std::vector<std::string_view> parts;
  for (const auto part : std::views::split(text, mark)) parts.emplace_back(part);
  return parts;
}

bool repeats(const Parameter& parameter) {
  return parameter.count == any || parameter.count == at_least_one;
}

/// What the finished words of a command line have settled.
class Typed {
 public:
  explicit Typed(std::span<const CommandGroup> groups) {
    for (const CommandGroup& group : groups) {
      for (const Command& command : group.commands) commands_.push_back(&command);
    }
  }

  void add(std::string_view word) {
    if (awaited_ != nullptr) {
      arguments_[std::exchange(awaited_, nullptr)->key()].emplace_back(word);
    } else if (word == "--") {
      takes_options_ = false;
    } else if (word != "-" && is_option(word)) {
      add_option(word);
    } else if (command_ == nullptr) {
      add_to_name(word);
    } else {
      ++positionals_;
    }
  }

  [[nodiscard]] bool is_option(std::string_view word) const {
    return takes_options_ && awaited_ == nullptr && word.starts_with('-');
  }
  [[nodiscard]] bool awaits_value() const { return awaited_ != nullptr; }
  [[nodiscard]] const Invocation::Arguments& arguments() const { return arguments_; }

  /// The parameter whose value comes next, if any.
  [[nodiscard]] const Parameter* next_parameter() const {
    if (awaited_ != nullptr || command_ == nullptr) return awaited_;
    std::size_t before = 0;
    for (const Parameter& parameter : command_->parameters) {
      if (parameter.name.starts_with('-')) continue;
      if (before++ == positionals_ || repeats(parameter)) return &parameter;
    }
    return nullptr;
  }

  [[nodiscard]] Offers command_words() const {
    Offers offers;
    for (const Command* command : commands_) {
      if (!command->name.starts_with(name_)) continue;
      const auto rest = parts_of(command->name.substr(name_.size()), ' ');
      offers.emplace(rest.front(), rest.size() == 1 ? command->summary : "");
    }
    return offers;
  }

  [[nodiscard]] Offers options() const {
    Offers offers = {{"--help", "Print help"}};
    if (name_.empty()) offers.emplace("--version", "Print the version");
    for (const Parameter* option : known_options()) {
      if (!repeats(*option) && arguments_.contains(option->key())) continue;
      for (const auto name : parts_of(option->name, ',')) offers.emplace(name, option->help);
    }
    return offers;
  }

 private:
  [[nodiscard]] std::vector<const Parameter*> known_options() const {
    std::vector<const Parameter*> options;
    const auto add_options = [&](std::span<const Parameter> from) {
      for (const Parameter& parameter : from) {
        if (parameter.name.starts_with('-')) options.push_back(&parameter);
      }
    };
    add_options(parameters::common);
    if (command_ != nullptr) add_options(command_->parameters);
    return options;
  }

  void add_option(std::string_view word) {
    const std::size_t equals = word.find('=');
    for (const Parameter* option : known_options()) {
      if (!std::ranges::contains(parts_of(option->name, ','), word.substr(0, equals))) continue;
      std::vector<std::string>& values = arguments_[option->key()];
      if (equals != std::string_view::npos) {
        values.emplace_back(word.substr(equals + 1));
      } else if (option->count != flag) {
        awaited_ = option;
      }
    }
  }

  void add_to_name(std::string_view word) {
    if (name_.empty() && word == "help") return;
    name_ += word;
    const auto named = std::ranges::find(commands_, name_, &Command::name);
    if (named != commands_.end()) command_ = *named;
    name_ += ' ';
  }

  std::vector<const Command*> commands_;
  /// The command's words so far, each with a space after it.
  std::string name_;
  const Command* command_ = nullptr;
  const Parameter* awaited_ = nullptr;
  Invocation::Arguments arguments_;
  std::size_t positionals_ = 0;
  bool takes_options_ = true;
};

Result<Offers> table_names(const Invocation::Arguments& arguments, std::string_view begun) {
  Console unused;
  const Invocation call("headgate", arguments, unused);
  Offers offers;
  if (call.has("--url") || call.home_folder().contains("://")) return offers;
  const Home home = HG_TRY(call.open_home());
  for (const Table& table : HG_TRY(list_tables(home.catalog()))) {
    const std::string brief = table.name.brief();
    offers.emplace(brief.starts_with(begun) ? brief : table.name.full(), "");
  }
  return offers;
}

std::string listed(const Offers& offers, std::string_view begun) {
  std::string text = "words\n";
  for (const auto& [word, meaning] : offers) {
    if (word.starts_with(begun)) text += fmt::format("{}\t{}\n", word, meaning);
  }
  return text;
}

/// What help calls a value says what it may be.
std::string values_of(const Parameter& parameter, const Typed& typed, std::string_view begun) {
  const std::string_view kind =
      parameter.value_name.empty() ? parameter.name : parameter.value_name;
  if (kind == "FILE") return "files\n";
  if (kind.starts_with("DIR")) return "folders\n";
  Offers offers;
  if (kind == "TABLE" || kind == "VIEW") {
    offers = table_names(typed.arguments(), begun).value_or(Offers());
  } else if (kind.contains('|')) {
    for (const std::string_view choice : parts_of(kind, '|')) offers.emplace(choice, "");
  }
  return listed(offers, begun);
}

}  // namespace

std::string completions(std::span<const CommandGroup> groups, std::span<const std::string> words) {
  Typed typed(groups);
  std::string_view begun;
  if (!words.empty()) {
    begun = words.back();
    for (const std::string& word : words.first(words.size() - 1)) typed.add(word);
  }
  if (typed.is_option(begun)) {
    const std::size_t equals = begun.find('=');
    if (equals == std::string_view::npos) return listed(typed.options(), begun);
    typed.add(begun.substr(0, equals));
    begun.remove_prefix(equals + 1);
    if (!typed.awaits_value()) return listed({}, begun);
  }
  const Parameter* parameter = typed.next_parameter();
  if (parameter != nullptr) return values_of(*parameter, typed, begun);
  const Offers commands = typed.command_words();
  return listed(commands.empty() ? typed.options() : commands, begun);
}

}  // namespace headgate
