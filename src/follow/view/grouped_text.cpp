#include "follow/view/grouped_text.h"

#include <fmt/format.h>

#include <map>

#include "query/sql_text.h"
#include "value/text.h"

namespace headgate {

std::optional<GroupedText> GroupedText::cut(std::string_view sql) {
  std::map<std::string, std::size_t> starts;
  std::size_t select_end = 0;
  std::string previous;
  std::size_t previous_at = 0;
  int depth = 0;
  for (const std::string_view token : sql_tokens(sql)) {
    const auto at = static_cast<std::size_t>(token.data() - sql.data());
    const std::string word = fold_case(token);
    if (word == "(" || word == "[" || word == "{") ++depth;
    if (word == ")" || word == "]" || word == "}") --depth;
    // After these a keyword is a name, or part of IS DISTINCT FROM.
    if (depth == 0 && previous != "as" && previous != "." && previous != "distinct") {
      if (word == "from" && !starts.contains(word)) select_end = previous == "," ? previous_at : at;
      if (word == "select" || word == "from" || word == "where") starts.try_emplace(word, at);
      if (word == "by" && previous == "group") starts.try_emplace("group", previous_at);
      if (word == "having" || word == "order") starts.try_emplace("rest", at);
    }
    previous = word;
    previous_at = at;
  }
  if (!starts.contains("select") || !starts.contains("from") || !starts.contains("group"))
    return {};
  const std::size_t from = starts["from"];
  const std::size_t group = starts["group"];
  const std::size_t where = starts.try_emplace("where", group).first->second;
  const std::size_t rest = starts.try_emplace("rest", sql.size()).first->second;
  if (from < starts["select"] || where < from || group < where || rest < group) return {};

  GroupedText text;
  text.select_ = sql.substr(0, select_end);
  text.from_ = sql.substr(from, where - from);
  if (where < group) text.where_ = sql.substr(where, group - where).substr(sizeof "where" - 1);
  text.group_by_ = sql.substr(group, rest - group);
  text.rest_ = sql.substr(rest);
  return text;
}

// Any part may end in a comment, so each has a line of its own.

std::string GroupedText::with_columns(std::string_view more_columns) const {
  return all_groups(more_columns) + rest_ + '\n';
}

std::string GroupedText::all_groups(std::string_view more_columns) const {
  return fmt::format("{}\n{}\n{}\nWHERE {}\n{}\n", select_, more_columns, from_,
                     where_.empty() ? "true" : where_, group_by_);
}

std::string GroupedText::over_rows(std::string_view condition) const {
  return fmt::format("{}\n{}\nWHERE ({}\n) AND ({})\n{}\n{}\n", select_, from_,
                     where_.empty() ? "true" : where_, condition, group_by_, rest_);
}

}  // namespace headgate
