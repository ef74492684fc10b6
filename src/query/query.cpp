#include "query/query.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <initializer_list>
#include <ranges>

#include "catalog/pins.h"
#include "catalog/tables.h"
#include "query/duckdb.h"
#include "query/relations.h"
#include "query/sql_text.h"
#include "value/text.h"

namespace headgate {
namespace {

using Words = std::initializer_list<std::string_view>;

bool has_verb(const SqlStatement& statement, Words verbs) {
  return std::ranges::contains(verbs, statement.verb);
}

/// Passes on a plan a line to a row. It leaves out the deletes' bit strings, which DuckDB draws
/// in full.
class PlanWriter final : public ResultWriter {
 public:
  explicit PlanWriter(ResultWriter& writer) : writer_(&writer) {}

  Status begin(std::span<const std::string> /*columns*/) override {
    return writer_->begin(std::array{std::string("plan")});
  }
  Status add(std::span<const Cell> row) override {
    for (const auto part : std::views::split(row.back().text, '\n')) {
      const std::string_view line(part);
      const bool is_only_bits = line.find_first_not_of(" 01│") == std::string_view::npos &&
                                line.find_first_of("01") != std::string_view::npos;
      if (line.empty() || is_only_bits) continue;
      HG_TRY(writer_->add(std::array{Cell{.kind = Cell::Kind::text, .text = std::string(line)}}));
    }
    return {};
  }
  Status end() override { return writer_->end(); }

 private:
  ResultWriter* writer_;
};

/// Says in our terms what DuckDB, which sees only a few views, says in its own.
Error explained(Error error, Catalog& catalog) {
  const std::string_view message = error.message;
  const auto says = [&](std::string_view phrase) {
    return message.substr(0, message.find('\n')).contains(phrase);
  };
  if (std::ranges::any_of(Words{"launched in read-only mode", " is not an table", " base table",
                                "is of type View, trying to", "views with ALTER VIEW"},
                          says)) {
    return {Errc::refused,
            "SQL only reads tables. Change one with load, undo, alter, erase or drop, so that its "
            "contract and ledger hold. For scratch work, use CREATE TEMP TABLE."};
  }

  if (message.contains("\nINSTALL ")) {
    return {Errc::refused, fmt::format("{}\nExtensions are never installed.",
                                       message.substr(0, message.find('\n')))};
  }

  constexpr std::string_view unknown = "Catalog Error: Table with name ";
  if (!message.starts_with(unknown)) return error;
  const std::string_view rest = message.substr(unknown.size());
  const auto name = TableName::parse(rest.substr(0, rest.find_first_of("$ ")));
  const auto tables = list_table_names(catalog);
  if (!name || !tables) return error;
  // If some schema has it, DuckDB's own suggestion is the better one.
  const auto is_namesake = [&](const NamedTable& table) { return table.name.table == name->table; };
  if (std::ranges::any_of(*tables, is_namesake)) return error;
  return get_table(catalog, *name).error_or(error);
}

Status run_statement(DuckDb& db, const SqlStatement& statement, ResultWriter& writer) {
  if (has_verb(statement, {"begin", "start", "commit", "end", "rollback", "abort"})) {
    return fail(Errc::refused,
                "a script is already one read-only transaction. Take this statement out.");
  }
  if (has_verb(statement, {"install", "force"}) ||
      (statement.verb == "update" && statement.words.size() <= 2)) {
    return fail(Errc::refused,
                "extensions are never installed. JSON, Parquet and ICU are built in.");
  }
  if (statement.verb == "explain") {
    PlanWriter plan(writer);
    return db.query(statement.text, plan);
  }
  const bool is_silent =
      has_verb(statement,
               {"create", "drop", "alter", "insert", "update", "delete", "merge", "truncate", "set",
                "reset", "use", "attach", "detach", "prepare", "deallocate", "load"}) &&
      !statement.words.contains("returning");
  return is_silent ? db.execute(statement.text) : db.query(statement.text, writer);
}

}  // namespace

Status run_sql(const Home& home, std::string_view script, const QueryOptions& options,
               ResultWriter& writer) {
  if (!is_utf8(script) || script.contains('\0')) {
    return fail(Errc::usage, "the SQL is not UTF-8 text. Save it as UTF-8.");
  }
  if (script.starts_with("\xEF\xBB\xBF")) script.remove_prefix(3);
  const std::vector<SqlStatement> statements = split_statements(script);
  if (statements.empty()) return fail(Errc::usage, "the SQL has no statement.");
  std::set<std::string> words;
  for (const SqlStatement& statement : statements) {
    words.insert(statement.words.begin(), statement.words.end());
  }

  std::optional<Moment> as_of;
  if (options.as_of) as_of = HG_TRY(Moment::after(home.catalog(), *options.as_of));
  // A full or read-only disk takes no pin, and nobody can collect garbage on it either.
  const Result<Pin> pin =
      Pin::take(home, {}, as_of.transform([](Moment moment) { return moment.commit; }));
  if (!pin && pin.error().code != Errc::io) return std::unexpected(pin.error());

  const auto db = HG_TRY(DuckDb::open());
  Relations relations(home, *db, as_of);
  HG_TRY(relations.define(words));
  HG_TRY(db->execute("BEGIN TRANSACTION READ ONLY"));
  for (const SqlStatement& statement : statements) {
    Status ran = run_statement(*db, statement, writer);
    if (ran) continue;
    Error error = explained(std::move(ran).error(), home.catalog());
    if (statements.size() == 1) return std::unexpected(std::move(error));
    return std::unexpected(
        std::move(error).in(fmt::format("statement on line {}", statement.line)));
  }
  return {};
}

}  // namespace headgate
