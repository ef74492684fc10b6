#pragma once

#include <cstdint>
#include <optional>
#include <set>
#include <span>
#include <string>

#include "base/result.h"
#include "snowflake_sql/rewrite/value.h"

namespace headgate::snowflake {

/// How one statement is being read.
struct Reading {
  /// Where both dialects have a function or a cast, Snowflake's is meant.
  bool is_snowflake = false;
  /// Set on meeting what only Snowflake has.
  bool saw_snowflake = false;
  /// The script's own macros, which hide Snowflake's functions.
  const std::set<std::string>* macros = nullptr;
  /// The size of all the operands that have come out far longer than they were written.
  std::size_t swollen_bytes = 0;
};

/// What the names in an expression stand for.
class Scope {
 public:
  virtual ~Scope() = default;

  /// `names` are in lower case, and the last may be `$1`. Nothing leaves them to DuckDB.
  [[nodiscard]] virtual Result<std::optional<Value>> resolve(std::span<const std::string> names,
                                                             std::span<const PathStep> path) = 0;
  /// `column` is as it was written.
  [[nodiscard]] virtual bool is_json_column(Tokens column) = 0;
  [[nodiscard]] virtual Result<std::string> subquery(Tokens query) = 0;
  /// For what stands alone in an ORDER BY: the variant of the select list that it names.
  [[nodiscard]] virtual std::optional<Value> sorted_variant(const Token& /*item*/) { return {}; }
  /// Nothing unless it answers the call itself.
  [[nodiscard]] virtual Result<std::optional<Value>> call(std::string_view /*name*/,
                                                          std::span<const Value> /*arguments*/) {
    return std::nullopt;
  }
};

enum class Colons : std::uint8_t {
  paths,
  keys,   ///< The first of each item follows a key or an alias.
  other,  ///< None begins a path, as in a slice.
};

/// Rewrites any run of tokens, keywords and commas included. The result has a type only if the run
/// is one operand, and stands as an operand only then.
[[nodiscard]] Result<Value> rewrite_expression(Tokens tokens, Scope& scope, Reading& reading,
                                               Colons colons = Colons::paths);
/// The same, in parentheses unless it is one operand.
[[nodiscard]] Result<Value> rewrite_operand(Tokens tokens, Scope& scope, Reading& reading);

/// Whether it is a word that is never a column's name or an alias.
[[nodiscard]] bool is_keyword(const Token& token);
/// Whether the tokens, which stand in parentheses, are a query.
[[nodiscard]] bool is_query(Tokens tokens);
[[nodiscard]] bool is_volatile(Tokens tokens);
/// Reads the steps of a path that come next, such as `:a.b[0]`, as far as they are constant.
[[nodiscard]] std::vector<PathStep> take_path(Parser& parser, bool allows_colon = true);

}  // namespace headgate::snowflake
