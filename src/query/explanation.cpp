#include "query/explanation.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <ranges>

#include "query/limits.h"
#include "query/sandbox.h"

namespace headgate {
namespace {

constexpr std::size_t names_shown_max = 10;

/// DuckDB gives a plan as one cell; this gives a row for each of its lines.
class PlanWriter final : public ResultWriter {
 public:
  explicit PlanWriter(ResultWriter& writer) : writer_(&writer) {}

  Status begin(std::span<const std::string> /*columns*/) override {
    return writer_->begin(std::array{std::string("plan")});
  }
  Status add(std::span<const Cell> row) override {
    for (const auto part : std::views::split(row.back().text, '\n')) {
      const std::string_view line(part);
      if (line.empty()) continue;
      HG_TRY(writer_->add(std::array{Cell{.kind = Cell::Kind::text, .text = std::string(line)}}));
    }
    return {};
  }
  Status end() override { return writer_->end(); }

 private:
  ResultWriter* writer_;
};

Error unknown_table(Error error, std::string_view name, const Caller& caller,
                    const std::vector<TableName>& tables) {
  const Result<TableName> parsed = TableName::parse(name);
  // If some schema has it, DuckDB's own suggestion is the better one.
  if (!parsed || std::ranges::contains(tables, parsed->table, &TableName::table)) return error;
  std::vector<std::string> names;
  for (const TableName& table : tables | std::views::take(names_shown_max + 1)) {
    names.push_back(names.size() < names_shown_max ? table.brief() : "and more");
  }
  const std::string_view holder = caller.is_admin() ? "This home has" : "You may read";
  return {Errc::bad_input,
          names.empty()
              ? fmt::format("there is no table {}. {} no tables.", parsed->brief(), holder)
              : fmt::format("there is no table {}. {}: {}.", parsed->brief(), holder,
                            fmt::join(names, ", "))};
}

}  // namespace

Error explained(Error error, const SessionOptions& options,
                const std::function<std::vector<TableName>()>& tables) {
  const bool is_confined = options.confinement != Confinement::none;
  const std::string line = error.message.substr(0, error.message.find('\n'));
  constexpr std::array writes = {"launched in read-only mode", " is not an table", " base table",
                                 "is of type View, trying to", "views with ALTER VIEW"};
  if (!is_confined && std::ranges::any_of(writes, [&](auto part) { return line.contains(part); })) {
    return refusal_to_write(false);
  }
  if (error.message.contains("\nINSTALL ")) {
    return {Errc::refused, line + "\nExtensions are never installed."};
  }
  if (options.confinement == Confinement::background && line.starts_with("Out of Memory")) {
    return {Errc::refused,
            "the query needs more than a quarter of the machine's memory. Narrow it."};
  }
  if (is_confined && line.starts_with("Out of Memory")) {
    return {Errc::refused,
            fmt::format("the query needs more than the memory limit of {} MiB. Narrow it, or ask "
                        "the operator to raise --sql-memory.",
                        sql_limits().memory_bytes >> 20)};
  }
  constexpr std::string_view unknown = "Catalog Error: Table with name ";
  if (!line.starts_with(unknown)) return error;
  const std::string_view rest = std::string_view(line).substr(unknown.size());
  return unknown_table(std::move(error), rest.substr(0, rest.find_first_of("$ ")), options.caller,
                       tables());
}

std::unique_ptr<ResultWriter> plan_writer(ResultWriter& writer) {
  return std::make_unique<PlanWriter>(writer);
}

}  // namespace headgate
