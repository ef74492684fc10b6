#include "snowflake_sql/query.h"

#include <algorithm>

#include "query/sql_text.h"
#include "snowflake_sql/rewrite/block.h"
#include "snowflake_sql/rewrite/functions.h"

namespace headgate {
namespace {

using namespace snowflake;

/// A quick look, which spares nearly every plain query the rewriter.
bool may_be_snowflake(Tokens tokens, const Session& session) {
  for (std::size_t index = 0; index < tokens.size(); ++index) {
    const Token& token = tokens[index];
    if (token.is(":") || StagePath::is_one(token)) return true;
    if (!token.is_name()) continue;
    const std::string word = token.folded();
    if (at(tokens, index + 1).is("(") && (is_own_function(word) || word == "flatten" ||
                                          word == "copy_history" || word.starts_with("system$"))) {
      return true;
    }
    if (at(tokens, index - 1).is_any({"::", "as"})) {
      Parser parser(tokens.subspan(index));
      if (const auto type = DataType::accept(parser); type && type->is_own) return true;
    }
    const auto is_named = [&](const OutsideTable& table) { return table.name.table == word; };
    if (std::ranges::any_of(session.outside_tables(), is_named)) return true;
  }
  return false;
}

}  // namespace

Status add_external_tables(const Home& home, Session& session) {
  for (const StoredObject& object :
       HG_TRY(list_objects(home.catalog(), ObjectKind::external_table))) {
    ExternalTable table = HG_TRY(ExternalTable::of(object));
    // For the ways of naming a table that the rewriter does not follow, such as SUMMARIZE.
    const auto select = [&home, table](Session& asking) -> Result<std::string> {
      return HG_TRY(ExternalScan::prepare(home.catalog(), table))
          .select(asking, {.may_have_more = true});
    };
    session.add_table({.name = object.name, .columns = table.sql_columns(), .select = select});
  }
  return {};
}

Result<std::string> rewrite_query(const Home& home, Session& session, std::string_view sql,
                                  const RewriteOptions& options) {
  HG_TRY(check_sql_text(sql));
  const std::vector<Statement> statements = split_script(sql);
  // DuckDB says what is wrong with it.
  if (statements.size() != 1 || !statements.front().fault.empty()) return std::string(sql);
  const Tokens tokens = statements.front().tokens;
  if (!options.is_snowflake) {
    if (!may_be_snowflake(tokens, session)) return std::string(sql);
    Pass trial{.home = home,
               .session = session,
               .statement = tokens,
               .reading = {.macros = &options.macros}};
    const auto tried = Block::rewrite_query(tokens, trial, nullptr);
    if (tried && !trial.reading.saw_snowflake) return std::string(sql);
  }
  Pass pass{.home = home,
            .session = session,
            .statement = tokens,
            .reading = {.is_snowflake = true, .macros = &options.macros}};
  const std::string rewritten = HG_TRY(Block::rewrite_query(tokens, pass, nullptr));
  if (rewritten.contains('\0')) return unsupported("a zero byte in a path or a format");
  if (options.is_to_be_stored && !pass.uses.empty()) {
    return unsupported("a view of an external table or a stage",
                       "Load its files into a table with a pipe, and let the view read that.");
  }
  return pass.fill_marks(rewritten, true);
}

}  // namespace headgate
