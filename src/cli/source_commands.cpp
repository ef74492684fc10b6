#include <fmt/format.h>

#include <algorithm>

#include "catalog/health.h"
#include "cli/command.h"
#include "cli/outcomes.h"
#include "cli/wording.h"
#include "contract/json_values.h"
#include "contract/row_layout.h"
#include "source/source.h"
#include "storage/memory_input.h"
#include "value/text.h"
#include "work/runner.h"

namespace headgate {
namespace {

using enum Parameter::Count;

constexpr std::int64_t rows_shown = 5;

Result<Definition> source_of(const Invocation& call, const Home& home) {
  if (auto found =
          HG_TRY(find_definition(home.catalog(), source_kind().name, call.value("NAME")))) {
    return *std::move(found);
  }
  return fail(Errc::not_found, fmt::format("there is no source {}. `headgate status` lists them.",
                                           enquote(call.value("NAME"))));
}

Cell cell_of(const Column& column, const ColumnValues& values, std::size_t row) {
  if (values.present[row] == 0) return {};
  if (column.type == ColumnType::text) return text_cell(values.texts[row]);
  Cell cell{.kind = Cell::Kind::json};
  append_as_json(cell.text, column, values, row);
  return cell;
}

/// Reads arrivals only until it has seen enough records.
class Taster {
 public:
  Taster(const Contract& contract, ResultWriter& writer, std::size_t records)
      : contract_(contract), writer_(writer), records_left_(records) {}

  Status taste(const Arrival& arrival) {
    if (records_left_ == 0 || !arrival.ignored_because.empty()) return {};
    const auto input = arrival.open ? HG_TRY(arrival.open()) : memory_input("");
    const auto read = (arrival.decoder ? arrival.decoder : decode)(
        contract_, *input, {.name = arrival.name, .format = arrival.format},
        [&](std::size_t, Decoded& decoded) { return show(arrival, decoded); });
    if (read || records_left_ == 0) return {};
    return std::unexpected(Error(read.error()).in(one_line(arrival.name)));
  }

  std::vector<Reject> rejects;

 private:
  Status show(const Arrival& arrival, const Decoded& decoded) {
    const std::size_t shown = std::min(decoded.rows.size(), records_left_);
    for (std::size_t row = 0; row < shown; ++row) {
      std::vector<Cell> cells;
      cells.reserve(contract_.columns.size());
      for (const Column& column : contract_.columns) {
        cells.push_back(cell_of(column, decoded.rows.columns[cells.size()], row));
      }
      HG_TRY(writer_.add(cells));
    }
    const Batch& bad = decoded.rejects;
    const std::size_t listed = std::min(bad.size(), records_left_);
    for (std::size_t row = 0; row < listed; ++row) {
      rejects.push_back({.file = arrival.name,
                         .line = column_of(bad, Lineage::line).integers[row],
                         .column = std::string(column_of(bad, RejectColumn::column).texts[row]),
                         .message = std::string(column_of(bad, RejectColumn::message).texts[row])});
    }
    records_left_ -= std::max(shown, listed);
    return records_left_ > 0 ? Status() : fail(Errc::cancelled, "enough has been read.");
  }

  const Contract& contract_;
  ResultWriter& writer_;
  std::size_t records_left_;
};

Result<Exit> run_test(Invocation& call) {
  const auto rows = static_cast<std::size_t>(HG_TRY(call.number("--rows")).value_or(rows_shown));
  const Home home = HG_TRY(call.open_home());
  const Definition definition = HG_TRY(source_of(call, home));
  const TableName name = *HG_TRY(source_kind().plan(definition)).front().table;
  const Table table = HG_TRY(get_table(home.catalog(), name));
  const auto source = HG_TRY(make_source(definition));
  const std::vector<Arrival> arrivals = HG_TRY(source->sample(home, std::max(rows, 1UZ)));

  const auto writer = HG_TRY(call.writer());
  std::vector<std::string> names;
  for (const Column& column : table.contract->columns) names.push_back(column.name);
  HG_TRY(writer->begin(names));
  Taster taster(*table.contract, *writer, rows);
  for (const Arrival& arrival : arrivals) HG_TRY(taster.taste(arrival));
  HG_TRY(writer->end());
  for (const Reject& reject : taster.rejects) Console::tell("Rejected: " + reject_line(reject));
  Console::tell(arrivals.empty() ? "It can be reached, and has nothing to read."
                                 : "It can be reached. Nothing was stored.");
  return taster.rejects.empty() ? Exit::ok : Exit::rejected;
}

Exit report(const Invocation& call, std::string_view status, std::string_view message) {
  call.report({{"source", text_cell(call.value("NAME"))},
               {"status", text_cell(status)},
               {"message", text_cell(message)}},
              one_line(message));
  return Exit::ok;
}

Result<Exit> run_reset(Invocation& call) {
  const Home home = HG_TRY(call.open_home());
  const Definition definition = HG_TRY(source_of(call, home));
  const std::string job = "source/" + definition.name;
  std::string next;
  HG_TRY(with_job_held(home, job, [&](const Home& held) -> Status {
    next = HG_TRY(HG_TRY(make_source(definition))->reset(held, call.value("--to")));
    Transaction transaction = HG_TRY(Transaction::begin(held.catalog()));
    HG_TRY(remove_health(transaction, job));
    return transaction.commit();
  }));
  HG_TRY(call.audit(home, "source reset", definition.name));
  return report(call, "reset", next);
}

Result<Exit> set_source_paused(const Invocation& call, bool paused) {
  const Home home = HG_TRY(call.open_home());
  const std::string name = HG_TRY(source_of(call, home)).name;
  // Holding the job means that no turn is still at work once this returns.
  HG_TRY(with_job_held(home, "source/" + name, [&](const Home& held) -> Status {
    Transaction transaction = HG_TRY(Transaction::begin(held.catalog()));
    HG_TRY(set_paused(transaction, "source/" + name, paused));
    return transaction.commit();
  }));
  HG_TRY(call.audit(home, paused ? "source pause" : "source resume", name));
  report(call, paused ? "paused" : "resumed",
         fmt::format("{} is {}.", name, paused ? "paused" : "no longer paused"));
  if (paused && !call.wants_json()) call.suggest("To go on", {"source", "resume", name});
  return Exit::ok;
}

}  // namespace

std::vector<Command> source_commands() {
  constexpr Parameter name{"NAME", one, "", "A source in the project file"};
  return {
      {"source test",
       "Connect and show a few checked rows, storing none",
       {name, {"--rows", at_most_one, "N", "Default: 5"}},
       {"source test partner"},
       run_test},
      {"source reset",
       "Make a source forget its position",
       {name,
        {"--to", at_most_one, "POSITION",
         "Kafka: earliest, latest, a time or an offset. An API: a cursor value"}},
       {"source reset shop", "source reset clicks --to latest"},
       run_reset},
      {"source pause",
       "Stop working a source",
       {name},
       {"source pause partner"},
       [](Invocation& call) { return set_source_paused(call, true); }},
      {"source resume",
       "Work a paused source again",
       {name},
       {"source resume partner"},
       [](Invocation& call) { return set_source_paused(call, false); }},
  };
}

}  // namespace headgate
