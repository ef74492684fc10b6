#pragma once

#include <cstddef>
#include <deque>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "snowflake_sql/rewrite/clauses.h"
#include "snowflake_sql/rewrite/external_scan.h"

namespace headgate::snowflake {

/// One pass over a statement. Until its end, each external table stands in the SQL as a mark.
struct Pass {
  struct Use {
    ExternalScan scan;
    Filters filters;
  };

  const Home& home;
  Session& session;
  Tokens statement;
  Reading reading;
  std::deque<Use> uses;
  /// A condition is being rewritten a second time, as a filter. If the blocks inside it did the
  /// same, each level of nesting would double the work.
  bool is_in_filter = false;

  [[nodiscard]] Namespace current() const {
    return {session.options().database, session.options().schema};
  }
  [[nodiscard]] static std::string mark_of(std::size_t use);
  /// Puts a SELECT in each mark's place: of the files, or else of no rows.
  [[nodiscard]] Result<std::string> fill_marks(std::string_view sql, bool reads_files);
};

/// One SELECT, whose FROM says what the names in its other clauses mean.
class Block final : public Scope {
 public:
  Block(Pass& pass, Block* outer) : pass_(pass), outer_(outer) {}

  /// A whole query, of one block or of several with set operators between them.
  [[nodiscard]] static Result<std::string> rewrite_query(Tokens query, Pass& pass, Block* outer);

  Result<std::optional<Value>> resolve(std::span<const std::string> names,
                                       std::span<const PathStep> path) override;
  bool is_json_column(Tokens column) override;
  Result<std::string> subquery(Tokens query) override { return rewrite_query(query, pass_, this); }
  std::optional<Value> sorted_variant(const Token& item) override;
  Result<std::optional<Value>> call(std::string_view name,
                                    std::span<const Value> arguments) override;

 private:
  /// An external table or a FLATTEN.
  struct Source {
    /// In lower case.
    std::string alias;
    Pass::Use* use = nullptr;
    /// Its alias gives its columns other names.
    bool is_renamed = false;
  };
  struct Item {
    std::string alias;
    Value value;
  };

  [[nodiscard]] Result<std::string> rewrite_with(Tokens clause);
  [[nodiscard]] Result<std::string> rewrite(std::span<const Clause> clauses);
  [[nodiscard]] Result<std::string> rewrite_select(Tokens clause);
  [[nodiscard]] Result<std::string> rewrite_item(Tokens item);
  [[nodiscard]] std::string hiding_columns(Tokens item, std::string sql) const;
  [[nodiscard]] Status note_filters(Tokens condition);
  [[nodiscard]] Result<std::string> expression(Tokens tokens, Colons colons = Colons::paths);

  // These are in from_clause.cpp.
  [[nodiscard]] Result<std::string> rewrite_tables(Tokens tables);
  [[nodiscard]] Result<std::string> rewrite_table(Parser& parser);
  [[nodiscard]] Result<std::optional<std::string>> rewrite_table_function(
      Parser& parser, std::optional<Token> alias);
  [[nodiscard]] Result<std::optional<ExternalTable>> take_external_table(Parser& parser);
  [[nodiscard]] bool names_subquery(const std::string& name) const;
  [[nodiscard]] const Source* source_of(std::span<const std::string> names) const;

  Pass& pass_;
  Block* outer_;
  std::string with_sql_;
  std::set<std::string> with_names_;
  /// As far as it has been rewritten.
  std::string from_sql_;
  std::vector<Source> sources_;
  std::vector<Item> items_;
  std::map<std::string, bool> json_columns_;
  /// Nothing may show the hidden column that a picked path needs.
  bool may_pick_ = true;
  bool has_outer_join_ = false;
  /// Which rows meet depends on which others there are, as in an ASOF join or a sample.
  bool needs_all_rows_ = false;
};

}  // namespace headgate::snowflake
