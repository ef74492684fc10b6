#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cstdio>
#include <filesystem>
#include <ranges>

#include "catalog/snapshot.h"
#include "cli/command.h"
#include "cli/inputs.h"
#include "cli/outcomes.h"
#include "cli/parameters.h"
#include "cli/seed_commands.h"
#include "cli/wording.h"
#include "contract/ddl.h"
#include "decode/decode.h"
#include "infer/infer.h"
#include "service/table_changes.h"
#include "value/text.h"

namespace headgate {
namespace {

using enum Parameter::Count;

/// Inference reads its input more than once, so a stream is copied to a nameless file first.
Result<Sample> sample_of(const Arrival& arrival) {
  const std::unique_ptr<InputFile> input = HG_TRY(arrival.open());
  if (input->size()) return Sample{.name = arrival.name, .open = arrival.open};

  const auto cannot_copy = fail(Errc::io, "a stream cannot be copied. Save it to a file first.");
  std::FILE* const opened = std::tmpfile();
  if (opened == nullptr) return cannot_copy;
  const std::shared_ptr<std::FILE> copy(opened,
                                        [](std::FILE* file) { std::ignore = std::fclose(file); });
  std::string block(hash_block_bytes, '\0');
  for (std::uint64_t offset = 0; !block.empty(); offset += block.size()) {
    block.resize(HG_TRY(input->read(offset, block)));
    if (write_all(fileno(copy.get()), block) != 0) return cannot_copy;
  }
  return Sample{.name = arrival.name, .open = [copy] {
                  return local_file_system().open(fmt::format("/dev/fd/{}", fileno(copy.get())));
                }};
}

Result<Exit> run_infer(Invocation& call) {
  const InferOptions options{.format = HG_TRY(call.format()),
                             .encoding = call.value("--encoding"),
                             .timezone = call.value("--timezone"),
                             .workers = HG_TRY(call.workers())};
  std::vector<Sample> samples;
  for (const Arrival& arrival : HG_TRY(arrivals_of(call))) {
    if (!arrival.ignored_because.empty()) {
      Console::tell(
          fmt::format("{}: ignored. {}", one_line(arrival.name), arrival.ignored_because));
    } else if (arrival.found_in_folder && !format_of_name(arrival.name)) {
      Console::tell(one_line(arrival.name) + ": ignored. Its name is not that of a data file.");
    } else {
      samples.push_back(HG_TRY(sample_of(arrival)));
    }
  }
  if (samples.empty()) return fail(Errc::not_found, "there is no data file to learn from.");

  Draft draft = HG_TRY(infer_contract(samples, options));
  if (call.wants_json()) {
    std::string line;
    append_json(line, {.kind = Cell::Kind::json, .text = draft.contract});
    draft.contract = line + '\n';
  }
  HG_TRY(call.console().write(draft.contract));
  for (const std::string& note : draft.notes) Console::tell(note);
  return draft.rejected > 0 ? Exit::rejected : Exit::ok;
}

Result<Exit> run_ddl(Invocation& call) {
  const Dialect dialect = HG_TRY(parse_dialect(call.value("--dialect")));
  std::vector<std::string> name;
  if (call.has("--table")) {
    const std::string given = call.value("--table");
    for (const auto part : std::views::split(given, '.')) {
      name.emplace_back(std::string_view(part));
    }
  } else if (call.value("--contract") != "-") {
    const std::string file = std::filesystem::path(call.value("--contract")).filename();
    name.push_back(file.substr(0, file.find('.')));
  }
  if (name.empty() || std::ranges::contains(name, "")) {
    return fail(Errc::usage, "name the table with --table, such as --table sales.orders.");
  }
  std::string sql = HG_TRY(create_table_sql(*HG_TRY(call.contract()), dialect, name));
  sql.pop_back();
  call.report({{"sql", text_cell(sql)}}, sql);
  return Exit::ok;
}

std::string alter_text(const Table& table, const AlterReport& report) {
  std::string text;
  for (const std::string& change : report.changes) text += change + '\n';
  if (report.rows_filled > 0) {
    text += fmt::format("Filled in new columns: {}\n", counted(report.rows_filled, "row"));
  }
  const std::string name = table.name.brief();
  if (report.is_applied) {
    return text + fmt::format("{} is now at contract version {}.", name, report.contract_version);
  }
  if (!report.refusals.empty()) return text + fmt::format("{} cannot take this contract.", name);
  if (report.changes.empty()) return fmt::format("{} already has this contract.", name);
  return text +
         fmt::format("{} can take this contract{}. Nothing was changed.", name,
                     report.is_breaking ? ", but files or queries that worked may fail" : "");
}

Result<Exit> run_alter(Invocation& call) {
  const auto contract = HG_TRY(call.contract());
  const AlterOptions options{.dry_run = call.has("--dry-run"),
                             .fills = !call.has("--no-fill"),
                             .workers = HG_TRY(call.workers())};
  const Home home = HG_TRY(call.open_home());
  const Table table = HG_TRY(call.table(home, Right::manage));
  const Altered altered = HG_TRY(alter_tables(home, {{table.id, contract}}, options));
  const AlterReport& report = altered.reports.front();
  call.report(alter_fields(table, report), alter_text(table, report));
  for (const std::string& refusal : report.refusals) Console::tell(refusal);
  if (!report.breaking_groups.empty()) Console::tell(reject_groups_text(report.breaking_groups));
  if (report.is_applied &&
      HG_TRY(read_snapshot(home.catalog(), table.id)).live_rows(FileKind::rejects) > 0) {
    call.suggest("Try the open rejects again", {"replay", table.name.brief()});
  }
  if (report.is_applied) return finish_deployments(call, home, altered.deployments);
  const bool is_failure = !report.refusals.empty() || (options.dry_run && report.is_breaking);
  return is_failure ? Exit::failed : Exit::ok;
}

}  // namespace

std::vector<Command> contract_commands() {
  return {
      {"infer",
       "Draft a contract under which the files load",
       {parameters::files,
        parameters::format,
        {"--encoding", at_most_one, "NAME", "The files' character set, if it is not UTF-8"},
        {"--timezone", at_most_one, "ZONE", "The zone of timestamps that are written without one"},
        parameters::threads},
       {"infer orders.csv > orders.json", "infer exports/ --timezone Europe/Oslo"},
       run_infer,
       Reach::no_home},
      {"ddl",
       "Print a contract as CREATE TABLE",
       {parameters::contract,
        {"--dialect", one, "snowflake|postgres|clickhouse|duckdb", "The database that will run it"},
        {"--table", at_most_one, "NAME", "Default: the contract file's name, up to its first dot"}},
       {"ddl --contract orders.json --dialect postgres --table sales.orders"},
       run_ddl,
       Reach::no_home},
      {"alter",
       "Move a table to a new version of its contract",
       {parameters::table,
        parameters::contract,
        {"--dry-run", flag, "", "Only print the difference; exit 1 if it breaks anything"},
        {"--no-fill", flag, "", "Give stored rows no values in new columns"},
        parameters::threads},
       {"alter orders --contract orders.json --dry-run", "alter orders --contract orders.json"},
       run_alter,
       Reach::granted},
  };
}

}  // namespace headgate
