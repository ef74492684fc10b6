#include "cli/invocation.h"

#include <fmt/format.h>

#include <cstdlib>

#include "base/whole_number.h"
#include "base/workers.h"
#include "catalog/audit.h"
#include "catalog/granted.h"
#include "catalog/ledger.h"
#include "cli/wording.h"
#include "storage/files.h"
#include "value/text.h"

namespace headgate {

Invocation::Invocation(std::string program, Arguments arguments, Console& console,
                       const Remote* remote)
    : program_(std::move(program)),
      arguments_(std::move(arguments)),
      console_(&console),
      remote_(remote) {}

Caller Invocation::caller() const {
  return is_remote() ? remote_->caller : Caller::admin();
}

FileSystem& Invocation::files() const {
  return is_remote() ? remote_->files : local_file_system();
}

Status Invocation::audit(const Home& home, std::string action, std::string subject) const {
  // A server records every command that it runs.
  if (is_remote()) return {};
  return add_audit_entry(home.catalog(), {.time = home.clock().now(),
                                          .app = caller().app,
                                          .from = "local",
                                          .action = std::move(action),
                                          .subject = std::move(subject),
                                          .outcome = audit_outcome(nullptr)});
}

std::string Invocation::value(std::string_view name) const {
  return has(name) ? arguments_.at(name).back() : "";
}

std::vector<std::string> Invocation::values(std::string_view name) const {
  return has(name) ? arguments_.at(name) : std::vector<std::string>();
}

Result<std::optional<std::int64_t>> Invocation::number(std::string_view name) const {
  if (!has(name)) return std::nullopt;
  const std::string text = value(name);
  if (const auto number = parse_whole<std::int64_t>(text); number > 0) return number;
  return fail(Errc::usage,
              fmt::format("{} takes a whole number from 1 up, not {}.", name, enquote(text)));
}

Result<LoadId> Invocation::load() const {
  return HG_TRY(number("LOAD")).value_or(0);
}

Result<LoadId> Invocation::managed_load(const Home& home) const {
  return HG_TRY(get_load(home.catalog(), HG_TRY(load()), caller(), Right::manage)).id;
}

Result<std::size_t> Invocation::workers() const {
  constexpr std::int64_t workers_max = 256;
  const auto asked = HG_TRY(number("--threads"));
  if (asked > workers_max) {
    return fail(Errc::usage, fmt::format("--threads takes at most {}.", workers_max));
  }
  if (!asked) return core_count();
  // Each thread takes memory, which on a server is not the caller's to spend.
  const auto count = static_cast<std::size_t>(*asked);
  return is_remote() ? std::min(count, core_count()) : count;
}

Result<std::optional<FileFormat>> Invocation::format() const {
  if (!has("--format")) return std::nullopt;
  const std::string name = fold_case(value("--format"));
  if (name == "csv") return FileFormat::csv;
  if (name == "json") return FileFormat::json;
  return fail(Errc::usage, fmt::format("--format takes csv or json, not {}.", enquote(name)));
}

Result<std::string> Invocation::file_text(std::string_view name) const {
  return text_at(value(name), name);
}

Result<std::string> Invocation::text_at(const std::string& path, std::string_view what) const {
  constexpr std::size_t bytes_max = 16 << 20;
  auto input = path == "-" && !is_remote() ? standard_input() : files().open(path);
  auto text = input.and_then([&](const auto& opened) { return read_all(*opened, bytes_max); });
  if (text) return text;
  return fail(Errc::usage, fmt::format("{}: {}", what, text.error().message));
}

Result<std::shared_ptr<const Contract>> Invocation::contract() const {
  return contract_at(value("--contract"));
}

Result<std::shared_ptr<const Contract>> Invocation::contract_at(const std::string& path) const {
  return Contract::parse(HG_TRY(text_at(path, "the contract"))).transform_error([&](Error error) {
    return std::move(error).in(one_line(path));
  });
}

std::string Invocation::home_folder() const {
  const std::string folder = has("--home") ? value("--home") : environment_value("HEADGATE_HOME");
  return folder.empty() ? "./headgate-data" : folder;
}

Result<Home> Invocation::open_home() const {
  return is_remote() ? remote_->home.open_again() : Home::open(home_folder());
}

Result<Home> Invocation::open_or_create_home() const {
  if (is_remote()) return open_home();
  Home home = HG_TRY(Home::open_or_create(home_folder()));
  if (home.is_new()) Console::tell("Made a new home in " + one_line(home.folder()));
  return home;
}

Result<Table> Invocation::table(const Home& home, std::optional<Right> right) const {
  return get_table(home.catalog(), HG_TRY(TableName::parse(value("TABLE"))), caller(), right);
}

Result<std::vector<Table>> Invocation::tables(const Home& home) const {
  if (has("TABLE")) return std::vector{HG_TRY(table(home))};
  std::vector<Table> tables = HG_TRY(list_tables(home.catalog()));
  std::erase_if(tables, [asker = caller()](const Table& it) { return !asker.sees(it.name); });
  return tables;
}

Result<std::unique_ptr<ResultWriter>> Invocation::writer() const {
  if (wants_json() && has("--csv")) return fail(Errc::usage, "give --json or --csv, not both.");
  TextSink sink = std::bind_front(&Console::write, console_);
  if (wants_json()) return json_lines_writer(std::move(sink));
  return has("--csv") ? csv_writer(std::move(sink)) : table_writer(std::move(sink));
}

void Invocation::report(const Fields& fields, std::string_view text) const {
  report_json(to_json(fields), text);
}

void Invocation::report_json(const Json& json, std::string_view text) const {
  console_->print(wants_json() ? json.text() : text);
}

void Invocation::suggest(std::string_view purpose,
                         std::initializer_list<std::string_view> words) const {
  std::string line = fmt::format("{}: {}", purpose, shell_word(program_));
  if (has("--home")) line += " --home " + shell_word(redact(value("--home")));
  if (has("--url")) line += " --url " + shell_word(value("--url"));
  for (const std::string_view word : words) line += ' ' + shell_word(word);
  Console::tell(line);
}

}  // namespace headgate
