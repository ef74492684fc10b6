#pragma once

#include <memory>
#include <optional>
#include <stop_token>
#include <string>
#include <vector>

#include "catalog/tables.h"
#include "follow/view/query_tree.h"
#include "follow/view/tallies.h"
#include "follow/view/view.h"
#include "query/session.h"

namespace headgate {

/// A session with the grants, names and macros of a view's query; as of now, or of a commit.
[[nodiscard]] Result<std::unique_ptr<Session>> open_session(const Home& home, const View& view,
                                                            std::optional<CommitId> commit = {},
                                                            const std::stop_token& stop = {});

/// Shows the session an empty table that need not exist yet.
void pretend_table(Session& session, const TableName& name, std::vector<SqlColumn> columns);

/// Fails with Errc::bad_input if no table can have them.
[[nodiscard]] Result<std::vector<ResultColumn>> result_columns(Session& session, const View& view);

/// A view's query, as it stands against the tables of one session.
struct ViewAnalysis {
  [[nodiscard]] static Result<ViewAnalysis> of(const Home& home, Session& session,
                                               const View& view);

  QueryTraits traits;
  std::vector<ResultColumn> columns;
  /// By name.
  std::vector<Table> inputs;
  /// Only if the traits have a Folding, and it gives exactly the values that the query would.
  std::optional<TalliedQuery> tallied;
};

/// Spares one view's refreshes their analysis, which takes longer than following a small change.
class LastAnalysis {
 public:
  /// The result lasts until the next call.
  [[nodiscard]] Result<const ViewAnalysis*> renew(const Home& home, Session& session,
                                                  const View& view);

 private:
  std::string definition_;
  /// Those that the view's creator may read, which decide what its names mean.
  std::vector<TableName> tables_;
  ViewAnalysis analysis_;
};

/// The contract for a result of these columns, which reads them as json_lines_writer() prints them.
[[nodiscard]] Result<std::shared_ptr<const Contract>> contract_for(
    const std::vector<ResultColumn>& columns, const std::vector<std::string>& key);

}  // namespace headgate
