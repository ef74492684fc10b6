#include "catalog/tokens.h"

#include <fmt/format.h>

#include <functional>

#include "catalog/database.h"
#include "catalog/schema.h"
#include "net/crypto.h"

namespace headgate {
namespace {

/// A token is this random, so that a slow hash would add nothing.
constexpr std::size_t token_random_bytes = 24;

std::string stored_form(std::string_view token) {
  return to_hex(sha256(token));
}

}  // namespace

Result<NewToken> create_token(Transaction& transaction, std::string_view app, Micros now,
                              Micros lifetime) {
  HG_TRY(check_app_name(app));
  NewToken made{.record = {.id = HG_TRY(advance_counter(transaction, "token")),
                           .app = std::string(app),
                           .created = now,
                           .expires = now + lifetime},
                .token = "hg_" + to_hex(random_bytes(token_random_bytes))};
  HG_TRY(transaction.catalog().database().run(
      "INSERT INTO tokens VALUES ($1, $2, $3, $4, NULL, $5)",
      {made.record.id, app, now, made.record.expires, stored_form(made.token)}));
  return made;
}

Status revoke_token(Transaction& transaction, std::int64_t id, Micros now) {
  const std::int64_t changed = HG_TRY(transaction.catalog().database().change(
      "UPDATE tokens SET revoked_at = coalesce(revoked_at, $2) WHERE id = $1", {id, now}));
  if (changed == 1) return {};
  return fail(Errc::not_found,
              fmt::format("there is no token {}. `headgate token list` lists them.", id));
}

Result<std::vector<TokenRecord>> list_tokens(Catalog& catalog) {
  return catalog.database().all("SELECT * FROM tokens ORDER BY id", {}, [](Row& row) {
    return TokenRecord{.id = row.integer(),
                       .app = row.text(),
                       .created = row.integer(),
                       .expires = row.integer(),
                       .revoked = row.maybe_integer()};
  });
}

Result<std::optional<std::int64_t>> find_token(Catalog& catalog, std::string_view token) {
  return catalog.database().one("SELECT id FROM tokens WHERE digest = $1", {stored_form(token)},
                                std::mem_fn(&Row::integer));
}

Result<std::optional<Caller>> authenticate(Catalog& catalog, std::string_view token, Micros now) {
  const auto reading = HG_TRY(ReadTransaction::begin(catalog));
  const auto app = HG_TRY(catalog.database().one(
      "SELECT app FROM tokens WHERE digest = $1 AND expires_at > $2 AND revoked_at IS NULL",
      {stored_form(token), now}, std::mem_fn(&Row::text)));
  if (!app) return std::nullopt;
  return HG_TRY(Caller::read(catalog, *app));
}

}  // namespace headgate
