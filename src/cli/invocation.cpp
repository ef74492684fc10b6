#include "cli/invocation.h"

#include <fmt/format.h>

#include <charconv>
#include <cstdlib>

#include "base/workers.h"
#include "cli/wording.h"
#include "storage/files.h"
#include "value/text.h"

namespace headgate {

std::string environment_value(const char* name) {
  // NOLINTNEXTLINE(concurrency-mt-unsafe): nothing changes the environment.
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

Cell text_cell(std::string_view text) {
  return {.kind = Cell::Kind::text, .text = std::string(text)};
}

Cell boolean_cell(bool value) {
  return {.kind = Cell::Kind::boolean, .text = value ? "true" : "false"};
}

Cell list_cell(const std::vector<std::string>& texts) {
  std::string json = "[";
  for (const std::string& text : texts) {
    if (json.size() > 1) json += ',';
    append_json(json, text_cell(text));
  }
  return {.kind = Cell::Kind::json, .text = json + ']'};
}

Invocation::Invocation(std::string program, Arguments arguments, Console& console)
    : program_(std::move(program)), arguments_(std::move(arguments)), console_(&console) {}

std::string Invocation::value(std::string_view name) const {
  return has(name) ? arguments_.at(name).back() : "";
}

std::vector<std::string> Invocation::values(std::string_view name) const {
  return has(name) ? arguments_.at(name) : std::vector<std::string>();
}

Result<std::optional<std::int64_t>> Invocation::number(std::string_view name) const {
  if (!has(name)) return std::nullopt;
  const std::string text = value(name);
  std::int64_t number = 0;
  const auto [end, fault] = std::from_chars(text.data(), text.data() + text.size(), number);
  if (fault == std::errc() && *end == '\0' && number > 0) return number;
  return fail(Errc::usage,
              fmt::format("{} takes a whole number from 1 up, not {}.", name, enquote(text)));
}

Result<LoadId> Invocation::load() const {
  return HG_TRY(number("LOAD")).value_or(0);
}

Result<std::size_t> Invocation::workers() const {
  constexpr std::int64_t workers_max = 256;
  const auto asked = HG_TRY(number("--threads"));
  if (asked > workers_max) {
    return fail(Errc::usage, fmt::format("--threads takes at most {}.", workers_max));
  }
  return asked ? static_cast<std::size_t>(*asked) : core_count();
}

Result<std::optional<FileFormat>> Invocation::format() const {
  if (!has("--format")) return std::nullopt;
  const std::string name = fold_case(value("--format"));
  if (name == "csv") return FileFormat::csv;
  if (name == "json") return FileFormat::json;
  return fail(Errc::usage, fmt::format("--format takes csv or json, not {}.", enquote(name)));
}

Result<std::string> Invocation::file_text(std::string_view name) const {
  constexpr std::size_t bytes_max = 16 << 20;
  const std::string path = value(name);
  auto input = path == "-" ? standard_input() : local_file_system().open(path);
  auto text = input.and_then([&](const auto& opened) { return read_all(*opened, bytes_max); });
  if (text) return text;
  return fail(Errc::usage, fmt::format("{}: {}", name, text.error().message));
}

Result<std::shared_ptr<const Contract>> Invocation::contract() const {
  return Contract::parse(HG_TRY(file_text("--contract"))).transform_error([&](Error error) {
    return std::move(error).in(one_line(value("--contract")));
  });
}

std::string Invocation::home_folder() const {
  const std::string folder = has("--home") ? value("--home") : environment_value("HEADGATE_HOME");
  return folder.empty() ? "./headgate-data" : folder;
}

Result<Home> Invocation::open_home() const {
  return Home::open(home_folder());
}

Result<Table> Invocation::table(const Home& home) const {
  return get_table(home.catalog(), HG_TRY(TableName::parse(value("TABLE"))));
}

Result<std::vector<Table>> Invocation::tables(const Home& home) const {
  if (!has("TABLE")) return list_tables(home.catalog());
  return std::vector{HG_TRY(table(home))};
}

Result<std::unique_ptr<ResultWriter>> Invocation::writer() const {
  if (wants_json() && has("--csv")) return fail(Errc::usage, "give --json or --csv, not both.");
  TextSink sink = std::bind_front(&Console::write, console_);
  if (wants_json()) return json_lines_writer(std::move(sink));
  return has("--csv") ? csv_writer(std::move(sink)) : table_writer(std::move(sink));
}

void Invocation::report(const Fields& fields, std::string_view text) const {
  if (!wants_json()) {
    console_->print(text);
    return;
  }
  std::string json;
  for (const auto& [name, cell] : fields) {
    json += fmt::format("{}\"{}\":", json.empty() ? '{' : ',', name);
    append_json(json, cell);
  }
  console_->print(json + '}');
}

void Invocation::suggest(std::string_view purpose,
                         std::initializer_list<std::string_view> words) const {
  std::string line = fmt::format("{}: {}", purpose, shell_word(program_));
  if (has("--home")) line += " --home " + shell_word(value("--home"));
  for (const std::string_view word : words) line += ' ' + shell_word(word);
  Console::tell(line);
}

}  // namespace headgate
