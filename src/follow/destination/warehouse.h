#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <stop_token>
#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"
#include "catalog/ids.h"
#include "catalog/table_name.h"
#include "catalog/tables.h"
#include "contract/ddl.h"
#include "value/batch.h"

// All that the follower asks of a warehouse. With each table a warehouse keeps a mark: a text of
// the follower's that says which rows the table holds. Rows and mark change together, so the mark
// settles every doubt after a crash or a lost reply.

namespace headgate {

/// The parts of a table's name in the warehouse, outermost first, unquoted.
using Target = std::vector<std::string>;

/// What stands under a name.
struct FoundTable {
  bool exists = false;
  /// Nothing unless Headgate created it.
  std::optional<std::string> mark;
  /// A change up to this commit was begun, and may have arrived in part. It must be sent again,
  /// the same, before any other. Only a warehouse without transactions has one.
  std::optional<CommitId> unfinished;
  /// The warehouse's own name for this build of the table.
  std::string generation;
};

/// Takes rows that begin with the contract's columns. It may change the batch.
using ChangeSink = std::function<Status(Batch& rows, bool are_removed)>;

struct TableDelivery {
  enum class Mode : std::uint8_t {
    change,   ///< Some rows come and some go. For one key, a row that comes beats one that goes.
    refill,   ///< The rows take the place of all that are there, at one stroke.
    rebuild,  ///< The same, but the table is missing or has other columns.
  };

  Mode mode = Mode::rebuild;
  Target target;
  FoundTable found;
  Table table;
  /// The contract version from which the warehouse's table was made, if that is known.
  std::optional<Table> previous;
  /// The commit up to which it brings the table.
  CommitId commit = 0;
  /// At most: `read` leaves out misfits, and may leave out a removed row whose key is added.
  std::uint64_t added_rows = 0;
  std::uint64_t removed_rows = 0;
  /// Gives the added rows and then the removed ones, the same each time, and only such as the
  /// warehouse can hold. A removed row may have nothing but its key. Returns the mark to keep.
  std::function<Result<std::string>(const ChangeSink& sink)> read;
};

/// A row as texts: a boolean is 0 or 1, a date is days and an instant microseconds since 1970.
using TextRow = std::span<const std::optional<std::string>>;
using TextRowSink = std::function<void(TextRow row)>;

/// For one thread at a time. It connects when it needs to. Errc::unavailable from inspect() means
/// that no other table would fare better.
class Warehouse {
 public:
  virtual ~Warehouse() = default;

  [[nodiscard]] virtual Dialect dialect() const = 0;
  [[nodiscard]] virtual Target target_of(const TableName& table) const = 0;
  /// Whether a change can take rows out of a table without a key: one like it for each that goes.
  [[nodiscard]] virtual bool removes_by_value() const { return false; }
  /// Ends the calls that follow, with Errc::cancelled.
  virtual void set_stop(std::stop_token stop) = 0;

  [[nodiscard]] virtual Result<FoundTable> inspect(const Target& target) = 0;
  /// Changes nothing if what was found is no longer there. After a failure, inspect() tells
  /// whether it arrived.
  [[nodiscard]] virtual Status deliver(const TableDelivery& delivery) = 0;
  /// Removes what deliveries have left beside the table, failed ones included.
  [[nodiscard]] virtual Status tidy(const Target& /*target*/) { return {}; }
  /// Removes the traces of rows that have gone, after an erasure.
  [[nodiscard]] virtual Status purge(const Target& /*target*/) { return {}; }

  /// Both may be repeated. Revoking from a role that is no more succeeds.
  [[nodiscard]] virtual Status grant(const Target& target, const std::string& reader) = 0;
  [[nodiscard]] virtual Status revoke(const Target& target, const std::string& reader) = 0;

  /// Every row that readers see, in any order.
  [[nodiscard]] virtual Status read_back(const Target& target, const Contract& contract,
                                         const TextRowSink& sink) = 0;
};

}  // namespace headgate
