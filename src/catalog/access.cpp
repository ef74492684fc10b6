#include "catalog/access.h"

#include <fmt/format.h>
#include <fnmatch.h>

#include <algorithm>

#include "catalog/database.h"
#include "catalog/granted.h"
#include "catalog/names.h"
#include "value/text.h"

namespace headgate {
namespace {

constexpr Names<Right, 3> rights{{"read", "write", "manage"}};
constexpr std::size_t app_name_bytes_max = 128;

}  // namespace

Result<TablePattern> TablePattern::parse(std::string_view text) {
  std::string example(text);
  std::ranges::replace(example, '*', '_');
  const auto name = TableName::parse(example);
  if (!name) {
    return fail(Errc::usage, fmt::format("{} is not a table or a pattern such as prod.billing.*.",
                                         enquote(text)));
  }
  TablePattern pattern;
  pattern.text_ = name->full();
  // A bare `*` can only mean every table.
  if (text == "*") pattern.text_ = "*.*._";
  const std::size_t given = pattern.text_.size() - text.size();
  for (std::size_t i = 0; i < text.size(); ++i) {
    if (text[i] == '*') pattern.text_[given + i] = '*';
  }
  return pattern;
}

bool TablePattern::matches(const TableName& table) const {
  // Both have exactly two dots, so no `*` can take one.
  return ::fnmatch(text_.c_str(), table.full().c_str(), 0) == 0;
}

bool TablePattern::covers(const TablePattern& other) const {
  return ::fnmatch(text_.c_str(), other.text_.c_str(), 0) == 0;
}

std::string_view name_of(Right right) {
  return rights.of(right);
}

std::optional<Right> right_named(std::string_view name) {
  return rights.find(name);
}

Result<Caller> Caller::read(Catalog& catalog, std::string_view app) {
  return Caller{.app = std::string(app), .grants = HG_TRY(list_grants(catalog, app))};
}

bool Caller::may(Right right, const TableName& table) const {
  return is_admin() || std::ranges::any_of(grants, [&](const Grant& grant) {
           return grant.right == right && grant.tables.matches(table);
         });
}

bool Caller::sees(const TableName& table) const {
  return is_admin() ||
         std::ranges::any_of(grants, [&](const Grant& it) { return it.tables.matches(table); });
}

Status Caller::require(Right right, const TableName& table) const {
  if (may(right, table)) return {};
  if (!sees(table)) return unseen_table(table);
  return fail(
      Errc::forbidden,
      fmt::format("{0} may not {1} {2}. An operator can allow it: headgate grant {1} {2} {0}", app,
                  name_of(right), table.brief()));
}

Status Caller::require_admin() const {
  if (is_admin()) return {};
  return fail(Errc::forbidden, fmt::format("only {} may do that, and this is {}.", admin_app, app));
}

std::unexpected<Error> unseen_table(const TableName& name) {
  return fail(Errc::not_found, fmt::format("there is no table {} that you may see.", name.brief()));
}

Status check_app_name(std::string_view app) {
  constexpr std::string_view allowed =
      "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-.@";
  if (!app.empty() && app.size() <= app_name_bytes_max && !app.starts_with('-') &&
      app.find_first_not_of(allowed) == std::string_view::npos) {
    return {};
  }
  return fail(Errc::usage, fmt::format("{} cannot name an application: use at most {} letters, "
                                       "digits and _-.@",
                                       enquote(app), app_name_bytes_max));
}

Status add_grant(Transaction& transaction, const Grant& grant) {
  HG_TRY(check_app_name(grant.app));
  return transaction.catalog().database().run(
      "INSERT INTO grants VALUES ($1, $2, $3) ON CONFLICT DO NOTHING",
      {grant.app, grant.tables.text(), name_of(grant.right)});
}

Result<bool> remove_grant(Transaction& transaction, const Grant& grant) {
  return HG_TRY(transaction.catalog().database().change(
             "DELETE FROM grants WHERE app = $1 AND pattern = $2 AND allows = $3",
             {grant.app, grant.tables.text(), name_of(grant.right)})) > 0;
}

Result<std::vector<Grant>> list_grants(Catalog& catalog, std::optional<std::string_view> app) {
  Database& database = catalog.database();
  std::vector<Grant> grants;
  const auto add = [&](Row& row) -> Status {
    std::string holder = row.text();
    const auto tables = TablePattern::parse(row.bytes());
    const auto right = right_named(row.bytes());
    if (!tables || !right) return database.damaged("a grant cannot be read");
    grants.push_back({.app = std::move(holder), .right = *right, .tables = *tables});
    return {};
  };
  HG_TRY(app ? database.for_each("SELECT * FROM grants WHERE app = $1 ORDER BY 2, 3", {*app}, add)
             : database.for_each("SELECT * FROM grants ORDER BY 1, 2, 3", {}, add));
  return grants;
}

}  // namespace headgate
