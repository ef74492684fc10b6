#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/clock.h"
#include "base/result.h"
#include "catalog/catalog.h"
#include "catalog/table_name.h"

namespace headgate {

/// The application that may do everything.
inline constexpr std::string_view admin_app = "admin";

/// `[[database.]schema.]table`, in which `*` stands for any letters of one part.
class TablePattern {
 public:
  /// Fails with Errc::usage.
  [[nodiscard]] static Result<TablePattern> parse(std::string_view text);
  [[nodiscard]] bool matches(const TableName& table) const;
  /// Whether it matches every table that `other` does.
  [[nodiscard]] bool covers(const TablePattern& other) const;
  /// With all three parts.
  [[nodiscard]] const std::string& text() const { return text_; }

 private:
  std::string text_;
};

/// No right implies another. `write` sends rows and sees the table's ledger; `read` sees its rows,
/// rejects and ledger; `manage` replays, alters, undoes, releases and discards.
enum class Right : std::uint8_t { read, write, manage };

[[nodiscard]] std::string_view name_of(Right right);
[[nodiscard]] std::optional<Right> right_named(std::string_view name);

struct Grant {
  std::string app;
  Right right = Right::read;
  TablePattern tables;
};

/// Who is asking, with the grants that they had when this was read.
struct Caller {
  std::string app;
  std::vector<Grant> grants;

  /// Also whoever can open the home's files.
  [[nodiscard]] static Caller admin() { return {.app = std::string(admin_app)}; }
  [[nodiscard]] static Result<Caller> read(Catalog& catalog, std::string_view app);

  [[nodiscard]] bool is_admin() const { return app == admin_app; }
  [[nodiscard]] bool may(Right right, const TableName& table) const;
  /// Whether they have any right on it.
  [[nodiscard]] bool sees(const TableName& table) const;
  /// These fail with Errc::forbidden; for a table that they do not see, with Errc::not_found.
  [[nodiscard]] Status require(Right right, const TableName& table) const;
  [[nodiscard]] Status require_admin() const;
};

/// Fails with Errc::usage for a name that no application can have.
[[nodiscard]] Status check_app_name(std::string_view app);

/// Repeating it is harmless.
[[nodiscard]] Status add_grant(Transaction& transaction, const Grant& grant);
/// Whether there was such a grant.
[[nodiscard]] Result<bool> remove_grant(Transaction& transaction, const Grant& grant);
/// Of one application, or all.
[[nodiscard]] Result<std::vector<Grant>> list_grants(Catalog& catalog,
                                                     std::optional<std::string_view> app = {});

}  // namespace headgate
