#pragma once

#include <concepts>
#include <cstdint>
#include <functional>
#include <initializer_list>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <type_traits>
#include <unordered_map>
#include <variant>
#include <vector>

#include "base/hash.h"
#include "base/result.h"

struct sqlite3;
struct sqlite3_stmt;

namespace headgate {

/// Bytes that are not text.
struct Blob {
  std::string_view bytes;
};

/// The value of `$1`, `$2`... in a statement. It borrows texts.
struct Argument {
  // NOLINTBEGIN(google-explicit-constructor): arguments are written as a plain list.
  Argument(std::integral auto number) : value(static_cast<std::int64_t>(number)) {}
  Argument(std::string_view text) : value(text) {}
  Argument(const std::string& text) : value(std::string_view(text)) {}
  Argument(Blob blob) : value(blob) {}
  Argument(Digest digest) : value(digest) {}
  template <class T>
  Argument(const std::optional<T>& maybe) {
    if (maybe) value = Argument(*maybe).value;
  }
  // NOLINTEND(google-explicit-constructor)

  std::variant<std::monostate, std::int64_t, std::string_view, Blob, Digest> value;
};

using Arguments = std::initializer_list<Argument>;

/// One row of a result. Each call takes the next column; null reads as 0 or empty.
class Row {
 public:
  explicit Row(sqlite3_stmt* statement) : statement_(statement) {}

  std::int64_t integer();
  std::uint64_t count() { return static_cast<std::uint64_t>(integer()); }
  /// Valid until the next row.
  std::string_view bytes();
  std::string text() { return std::string(bytes()); }
  Digest digest();
  std::optional<std::int64_t> maybe_integer();
  std::optional<Digest> maybe_digest();

 private:
  bool skip_null();

  sqlite3_stmt* statement_;
  int column_ = 0;
};

/// All that the catalog knows of SQLite. The SQL that is passed in is also PostgreSQL's. Its text
/// is a constant, as each is prepared once and kept; values go in as arguments.
class Database {
 public:
  [[nodiscard]] static Result<std::unique_ptr<Database>> open(const std::string& path, bool create);
  Database(sqlite3* connection, std::string path);
  Database(Database&&) = delete;
  ~Database();

  /// Statements without arguments.
  [[nodiscard]] Status run_script(const std::string& sql);
  /// Returns how many rows it changed.
  [[nodiscard]] Result<std::int64_t> change(std::string_view sql, Arguments arguments = {});
  [[nodiscard]] Status run(std::string_view sql, Arguments arguments = {});
  /// `visit` may run other statements, but not this one.
  [[nodiscard]] Status for_each(std::string_view sql, Arguments arguments,
                                const std::function<Status(Row&)>& visit);
  /// The first column of a query of at most one row; 0 for none or null.
  [[nodiscard]] Result<std::int64_t> integer(std::string_view sql, Arguments arguments = {});

  /// Each row, as `read` makes it.
  template <class Read, class T = std::invoke_result_t<Read, Row&>>
  [[nodiscard]] Result<std::vector<T>> all(std::string_view sql, Arguments arguments, Read read) {
    std::vector<T> items;
    HG_TRY(for_each(sql, arguments, [&](Row& row) -> Status {
      items.push_back(read(row));
      return {};
    }));
    return items;
  }
  /// The same for a query of at most one row.
  template <class Read, class T = std::invoke_result_t<Read, Row&>>
  [[nodiscard]] Result<std::optional<T>> one(std::string_view sql, Arguments arguments, Read read) {
    std::vector<T> items = HG_TRY(all(sql, arguments, read));
    if (items.empty()) return std::nullopt;
    return std::move(items.front());
  }

  [[nodiscard]] bool in_transaction() const;
  [[nodiscard]] Status begin_read();
  /// Waits for other writers.
  [[nodiscard]] Status begin_write(bool synced);
  [[nodiscard]] Status commit();
  void roll_back();

  /// 0 for a database with nothing in it.
  [[nodiscard]] Result<std::int64_t> version();
  [[nodiscard]] Status set_version(int version);
  /// As in Catalog.
  [[nodiscard]] Result<std::vector<std::string>> check_integrity();
  [[nodiscard]] Status copy_to(const std::string& path);
  [[nodiscard]] Status scrub();

  /// The error for stored values that make no sense.
  [[nodiscard]] std::unexpected<Error> damaged(std::string_view what) const;

 private:
  [[nodiscard]] Result<sqlite3_stmt*> prepare(std::string_view sql);
  [[nodiscard]] Status use_write_ahead_log();
  [[nodiscard]] std::unexpected<Error> failure() const;

  sqlite3* connection_;
  std::string path_;
  std::unordered_map<std::string, sqlite3_stmt*> statements_;
  bool uses_write_ahead_log_ = false;
};

}  // namespace headgate
