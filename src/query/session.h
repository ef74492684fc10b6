#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"
#include "catalog/access.h"
#include "catalog/home.h"
#include "catalog/ids.h"
#include "catalog/table_name.h"
#include "query/result_writer.h"
#include "query/rows.h"
#include "query/sql_column.h"

namespace headgate {

class DuckDb;
class Session;
struct SqlStatement;
struct SuppliedRows;

enum class Confinement : std::uint8_t {
  /// For every remote caller, admin too. Only queries, USE and EXPLAIN run, with no files, network,
  /// extensions or settings, under sql_limits(), and at a low priority once they prove heavy.
  sandbox,
  /// The same with more memory, no limit on time, and no waiting for a turn: for our own work.
  background,
  /// For the local command. It has the process's files, and temporary tables and macros.
  none,
};

struct SessionOptions {
  Caller caller = Caller::admin();
  Confinement confinement = Confinement::sandbox;
  /// Reads every table as it was just after this load landed, or else as of this commit, or else
  /// as it is now.
  std::optional<LoadId> as_of;
  std::optional<CommitId> commit;
  /// The current database and schema, which need not exist.
  std::string database = "local";
  std::string schema = "public";
  std::string time_zone = "UTC";
  /// Asked often while a confined statement runs, on the session's thread. Once it is true, the
  /// statement fails with Errc::cancelled.
  std::function<bool()> is_cancelled;
  /// Sessions share what set_up() made only if they have the same caller and dialect.
  std::string dialect;
};

/// A table that the catalog does not hold, such as an external one. It needs `read` like any other.
struct OutsideTable {
  TableName name;
  std::vector<SqlColumn> columns;
  /// Gives its SELECT, as a rule over Session::from(). It is called at most once, on the session's
  /// thread, when a statement names the table, and is held to the session's confinement.
  ///
  /// To open only the files that a query's filters can match, give a UNION ALL with a branch for
  /// each partition, whose partition columns are constants. The planner drops the other branches.
  std::function<Result<std::string>(Session& session)> select;
};

/// What a statement would take and give.
struct Description {
  /// Empty if they depend on a parameter of unknown type.
  std::vector<ResultColumn> columns;
  std::vector<ResultColumn> parameters;
};

/// DuckDB SQL on one pinned snapshot, which shows only the tables that the caller may read. Each
/// `sql` is one statement; query/sql_text.h splits scripts. A parameter is `$1` or `?`; one that
/// is text is read as whatever type its place needs.
///
/// A fault in the SQL, or an unknown table, is Errc::bad_input. What would change a table or leave
/// the sandbox is Errc::refused, and so is running out of memory; out of time is Errc::cancelled.
///
/// Confined sessions reuse warm engines, so open one for each request. For one thread at a time,
/// which also has the use of the Home; that must outlive it. Not inside a catalog transaction.
class Session {
 public:
  [[nodiscard]] static Result<std::unique_ptr<Session>> open(const Home& home,
                                                             SessionOptions options);
  Session(const Session&) = delete;
  Session& operator=(const Session&) = delete;
  ~Session();

  [[nodiscard]] const SessionOptions& options() const;
  /// The names of the catalog's tables that the caller may read, in order.
  [[nodiscard]] Result<std::vector<TableName>> table_names();
  /// The snapshot. To see later commits, open another session, or call renew().
  [[nodiscard]] CommitId commit() const;
  /// Moves to the last commit and forgets the outside tables. Temporary tables stay.
  [[nodiscard]] Status renew();
  /// Changes the current database and schema.
  [[nodiscard]] Status use(std::string database, std::string schema);

  /// Opens now the tables that a script names, so that it can still read them if their history is
  /// given up while it runs. Nothing else needs it.
  [[nodiscard]] Status look_ahead(std::string_view script);

  /// Writes the statement's result, if it has one.
  [[nodiscard]] Status run(std::string_view sql, ResultWriter& writer,
                           std::span<const Cell> parameters = {});
  [[nodiscard]] Result<std::unique_ptr<Rows>> query(std::string_view sql,
                                                    std::span<const Cell> parameters = {});
  /// Gives a query's rows with the types of `columns`, matched by position and converted as CAST
  /// does, which rounds. A value that no Batch can hold, such as NaN, fails it.
  [[nodiscard]] Status read(std::string_view sql, std::span<const SqlColumn> columns,
                            const BatchSink& sink);
  [[nodiscard]] Result<Description> describe(std::string_view sql);

  /// What json_serialize_sql() makes of a query: `{"statements":[{"node":...}]}`.
  [[nodiscard]] Result<std::string> parse_tree(std::string_view sql);
  /// The caller's tables, outside ones too, that a query names; by name. `t$lineage` counts as `t`.
  [[nodiscard]] Result<std::vector<TableName>> tables_read(std::string_view sql);

  /// Text that reads `rows` when it stands after FROM, in this session only.
  [[nodiscard]] std::string from(SuppliedRows rows);
  /// It hides any table of that name. Costs nothing until a statement names or lists it.
  void add_table(OutsideTable table);
  /// Those that the caller may read.
  [[nodiscard]] const std::vector<OutsideTable>& outside_tables() const;

  /// Lets a dialect make its macros and tables, unconfined, unless this engine has them from a call
  /// with the same `name` and `version`. They must hold nothing that the caller may not see.
  [[nodiscard]] Status set_up(const std::string& name, const std::string& version,
                              const std::function<Status(DuckDb& db)>& make);

 private:
  struct State;
  explicit Session(std::unique_ptr<State> state);

  [[nodiscard]] Status run_use(const SqlStatement& statement);

  std::unique_ptr<State> state_;
};

}  // namespace headgate
