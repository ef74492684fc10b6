#pragma once

#include <optional>
#include <stop_token>
#include <string>
#include <vector>

#include "follow/view/analysis.h"
#include "follow/view/scope.h"
#include "table/changes.h"

namespace headgate {

/// Every group that may have changed, and perhaps some more.
struct ChangedGroups {
  GroupScope scope;
  /// The view's query for just these groups, tallied if it can be; empty if there are none.
  std::string sql;
};

/// What has happened to a view's inputs.
struct InputChanges {
  CommitId from = 0;
  CommitId to = 0;
  /// One for each input.
  std::vector<Changes> tables;
};

/// In the session, the table's name then stands for just these rows.
void show_only(const Home& home, Session& session, const Table& table,
               const std::vector<FileRows>& rows);

/// Whether so much has changed that recomputing all groups is quicker.
[[nodiscard]] Result<bool> is_large(const Home& home, const ViewAnalysis& analysis,
                                    const InputChanges& changes);

/// Runs the view's query with the changed rows in place of each input in turn. Nothing if the query
/// is not grouped, or too many groups have changed. A failure with Errc::bad_input says
/// nothing of the whole query, which does not meet the same rows.
[[nodiscard]] Result<std::optional<ChangedGroups>> find_changed_groups(
    const Home& home, const View& view, const ViewAnalysis& analysis, const Contract& stored,
    const InputChanges& changes, const std::stop_token& stop);

}  // namespace headgate
