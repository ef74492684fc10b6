#include <fmt/format.h>
#include <algorithm>
#include <functional>
#include <set>

#include "catalog/ledger.h"
#include "catalog/snapshot.h"
#include "cli/command.h"
#include "cli/outcomes.h"
#include "cli/parameters.h"
#include "cli/wording.h"
#include "load/rejects.h"
#include "snowflake_sql/script.h"
#include "value/text.h"

#include "catalog/granted.h"
#include "catalog/ledger_rolls.h"
#include "cli/listing.h"
#include "follow/view/view.h"

namespace headgate {
namespace {

using enum Parameter::Count;

Result<Exit> run_query(Invocation& call) {
  if (call.has("QUERY") == call.has("--file")) {
    return fail(Errc::usage, "give either a query or -f FILE. See `headgate sql --help`.");
  }
  const std::string_view source = call.has("QUERY") ? "QUERY" : "--file";
  const bool is_inline = call.has("QUERY") && call.value("QUERY") != "-";
  const std::string script = is_inline ? call.value(source) : HG_TRY(call.file_text(source));
  Exit exit = Exit::ok;
  const ScriptOptions options{
      .caller = call.caller(),
      .is_local = !call.is_remote(),
      .as_of = HG_TRY(call.number("--as-of")),
      .workers = HG_TRY(call.workers()),
      .on_notice = [](std::string_view notice) { Console::tell(one_line(notice)); },
      .on_outcome =
          [&](const LoadOutcome& outcome) {
            const LoadStatus status = outcome.record.status;
            if (status == LoadStatus::failed || status == LoadStatus::held) exit = Exit::failed;
            if (status == LoadStatus::partial && exit == Exit::ok) exit = Exit::rejected;
          }};
  const auto writer = HG_TRY(call.writer());
  const Home home =
      HG_TRY(creates_something(script) ? call.open_or_create_home() : call.open_home());
  if (options.as_of) HG_TRY(get_load(home.catalog(), *options.as_of, call.caller(), {}));
  HG_TRY(run_script(home, script, options, *writer));
  return exit;
}

Result<Exit> run_tables(Invocation& call) {
  const Home home = HG_TRY(call.open_home());
  const auto one_state = HG_TRY(ReadTransaction::begin(home.catalog()));
  const std::vector<View> views = HG_TRY(list_views(home.catalog()));
  Listing listing = HG_TRY(Listing::begin(call, table_fields({}, {}, false)));
  for (const Table& table : HG_TRY(call.tables(home))) {
    const bool is_view = std::ranges::contains(views, table.name, &View::name);
    HG_TRY(
        listing.add(table_fields(table, HG_TRY(read_snapshot(home.catalog(), table.id)), is_view)));
  }
  HG_TRY(listing.end());
  return Exit::ok;
}

/// Reads a page of the ledger at a time, so that neither is all of it in memory, nor does a slow
/// reader of the output keep a transaction open.
Status visit_loads(Catalog& catalog, const LoadFilter& filter, const Caller& caller,
                   const LoadVisitor& visit) {
  constexpr std::size_t page_size = 4096;
  if (filter.last) {
    for (const LoadRecord& load : HG_TRY(list_loads(catalog, filter, caller))) HG_TRY(visit(load));
    return {};
  }
  std::set<TableId> seen;
  for (const NamedTable& table : HG_TRY(list_table_names(catalog))) {
    if (caller.sees(table.name)) seen.insert(table.id);
  }
  for (LoadId after = 0;;) {
    std::vector<LoadRecord> page;
    const auto keep = [&](const LoadRecord& load) {
      page.push_back(load);
      return page.size() < page_size ? Status() : fail(Errc::cancelled, "the page is full.");
    };
    const Status read = for_each_load(catalog, filter, keep, after);
    for (const LoadRecord& load : page) {
      if (caller.is_admin() || seen.contains(load.table)) HG_TRY(visit(load));
    }
    if (page.size() < page_size) return read;
    after = page.back().id;
  }
}

Fields listed_load_fields(LoadRecord load) {
  const Cell sender = text_cell(std::exchange(load.sender, ""));
  Fields fields = load_fields(load);
  fields.insert(fields.begin() + 1, {{"arrived", time_cell(load.arrived)}, {"sender", sender}});
  return fields;
}

Result<Exit> run_loads(Invocation& call) {
  LoadFilter filter{.last = HG_TRY(call.number("--last"))};
  if (call.has("--status")) {
    filter.status = load_status_named(fold_case(call.value("--status")));
    if (!filter.status) {
      return fail(Errc::usage, fmt::format("{} is not a status. See `headgate loads --help`.",
                                           enquote(call.value("--status"))));
    }
  }
  const Home home = HG_TRY(call.open_home());
  if (call.has("TABLE")) filter.table = HG_TRY(call.table(home)).id;

  const auto each = std::bind_front(visit_loads, std::ref(home.catalog()), filter, call.caller());
  if (call.wants_json()) {
    HG_TRY(each([&](const LoadRecord& load) {
      call.report(load_fields(load), "");
      return call.console().failure();
    }));
    return Exit::ok;
  }
  Listing listing = HG_TRY(Listing::begin(call, listed_load_fields({})));
  HG_TRY(each([&](const LoadRecord& load) { return listing.add(listed_load_fields(load)); }));
  HG_TRY(listing.end());
  return Exit::ok;
}

Result<Exit> run_rejects(Invocation& call) {
  const std::optional<LoadId> load = HG_TRY(call.number("--load"));
  const Home home = HG_TRY(call.open_home());
  const Table table = HG_TRY(call.table(home, Right::read));
  if (load) HG_TRY(get_load(home.catalog(), *load, call.caller(), std::nullopt));
  if (call.has("--export")) {
    const std::string path = call.value("--export");
    const std::uint64_t count = HG_TRY(export_rejects(home, table.id, load, call.files(), path));
    call.report({{"table", text_cell(table.name.full())},
                 {"file", text_cell(path)},
                 {"rejects", number_cell(count)}},
                fmt::format("Wrote {} to {}.", counted(count, "reject"), one_line(path)));
    if (count > 0)
      call.suggest("Correct them, then run", {"replay", table.name.brief(), "--from", path});
    return Exit::ok;
  }

  const auto fields_of = [&](const Reject& reject) -> Fields {
    constexpr std::size_t shown_bytes = 200;
    Fields fields = reject_fields(reject);
    if (!call.wants_json()) fields.back().second.text = printable(reject.record, shown_bytes);
    return fields;
  };
  Listing listing = HG_TRY(Listing::begin(call, fields_of({})));
  HG_TRY(list_rejects(home, table.id, load,
                      [&](const Reject& reject) { return listing.add(fields_of(reject)); }));
  HG_TRY(listing.end());
  return Exit::ok;
}

}  // namespace

std::vector<Command> read_commands() {
  return {
      {"sql",
       "Query the tables, or run Snowflake's ingestion SQL",
       {{"QUERY", at_most_one, "", "One or more statements, or - for standard input"},
        {"-f,--file", at_most_one, "FILE", "Read the statements from a file"},
        parameters::csv,
        {"--as-of", at_most_one, "LOAD", "Read the tables as they were just after this load"},
        parameters::threads},
       {"sql 'SELECT count(*) FROM orders'", "sql 'SELECT _file, _line, * FROM orders$lineage'",
        "sql -f report.sql --csv > report.csv", "sql 'FROM orders' --as-of 7"},
       run_query,
       Reach::granted},
      {"tables",
       "List the tables",
       {parameters::any_table},
       {"tables", "tables --json"},
       run_tables,
       Reach::granted},
      {"loads",
       "List the ledger, oldest first",
       {parameters::any_table,
        {"--status", at_most_one, "queued|loaded|partial|failed|held|duplicate|ignored|undone",
         "Only those with this status"},
        {"--last", at_most_one, "N", "Only the newest N"}},
       {"loads orders --last 10", "loads --status held"},
       run_loads,
       Reach::granted},
      {"rejects",
       "List or export the rejects that are still open",
       {parameters::table,
        {"--load", at_most_one, "LOAD", "Only those of this load"},
        {"--export", at_most_one, "FILE", "Write them to a file, to be corrected and replayed"}},
       {"rejects orders", "rejects orders --load 7 --export fixes.csv"},
       run_rejects,
       Reach::granted},
  };
}

}  // namespace headgate
