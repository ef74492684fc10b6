#include <fmt/format.h>

#include <algorithm>

#include "catalog/audit.h"
#include "catalog/granted.h"
#include "catalog/tables.h"
#include "catalog/tokens.h"
#include "cli/command.h"
#include "cli/listing.h"
#include "service/reports.h"
#include "value/text.h"
#include "work/settings.h"

namespace headgate {
namespace {

using enum Parameter::Count;

constexpr std::size_t audit_entries_shown = 1000;

Result<Exit> run_token_create(Invocation& call) {
  const std::string app = call.value("APP");
  HG_TRY(check_app_name(app));
  const Micros lifetime = call.has("--expires") ? HG_TRY(parse_duration(call.value("--expires")))
                                                : default_token_lifetime;
  const Home home = HG_TRY(call.open_or_create_home());
  Transaction transaction = HG_TRY(Transaction::begin(home.catalog()));
  const NewToken made = HG_TRY(create_token(transaction, app, home.clock().now(), lifetime));
  HG_TRY(transaction.commit());
  HG_TRY(call.audit(home, "token create", token_text(made.record)));

  const Cell expires = time_cell(made.record.expires);
  call.report(new_token_fields(made), made.token);
  if (!call.wants_json()) {
    Console::tell(fmt::format("That is token {} of {}. It is not shown again, and expires at {}.",
                              made.record.id, app, expires.text));
  }
  return Exit::ok;
}

Result<Exit> run_token_list(Invocation& call) {
  const Home home = HG_TRY(call.open_home());
  std::vector<TokenRecord> tokens = HG_TRY(list_tokens(home.catalog()));
  if (call.has("APP")) std::erase_if(tokens, [&](auto& it) { return it.app != call.value("APP"); });
  return list(call, tokens, [now = home.clock().now()](const TokenRecord& token) {
    return token_fields(token, now);
  });
}

Result<Exit> run_token_revoke(Invocation& call) {
  const std::string which = call.value("WHICH");
  const Home home = HG_TRY(call.open_home());
  const auto id = HG_TRY(find_token(home.catalog(), which));
  std::vector<TokenRecord> tokens = HG_TRY(list_tokens(home.catalog()));
  const bool is_id =
      std::ranges::any_of(tokens, [&](auto& it) { return std::to_string(it.id) == which; });
  std::erase_if(tokens, [&](const TokenRecord& token) {
    return token.id != id && (is_id ? std::to_string(token.id) : token.app) != which;
  });
  if (tokens.empty()) {
    return fail(Errc::not_found,
                "that is no token, token id or application with a token. "
                "`headgate token list` lists them.");
  }
  Transaction transaction = HG_TRY(Transaction::begin(home.catalog()));
  for (const TokenRecord& token : tokens)
    HG_TRY(revoke_token(transaction, token.id, home.clock().now()));
  HG_TRY(transaction.commit());
  for (const TokenRecord& token : tokens) {
    const std::string subject = token_text(token);
    HG_TRY(call.audit(home, "token revoke", subject));
    call.report({{"id", number_cell(token.id)},
                 {"app", text_cell(token.app)},
                 {"status", text_cell("revoked")}},
                fmt::format("Revoked {}.", subject));
  }
  return Exit::ok;
}

Result<Grant> read_grant(const Invocation& call) {
  return parse_grant(call.value("RIGHT"), call.value("TABLE"), call.value("APP"));
}

Result<Exit> run_grant(Invocation& call) {
  const Grant grant = HG_TRY(read_grant(call));
  const Home home = HG_TRY(call.open_home());
  Transaction transaction = HG_TRY(Transaction::begin(home.catalog()));
  HG_TRY(add_grant(transaction, grant));
  HG_TRY(transaction.commit());
  HG_TRY(call.audit(home, "grant", grant_text(grant)));
  call.report(grant_fields(grant),
              fmt::format("{} may {} {}.", grant.app, name_of(grant.right), grant.tables.text()));
  if (std::ranges::none_of(HG_TRY(list_table_names(home.catalog())),
                           [&](const NamedTable& it) { return grant.tables.matches(it.name); })) {
    Console::tell("No table matches that yet.");
  }
  return Exit::ok;
}

Result<Exit> run_revoke(Invocation& call) {
  const Grant asked = HG_TRY(read_grant(call));
  const Home home = HG_TRY(call.open_home());
  Transaction transaction = HG_TRY(Transaction::begin(home.catalog()));
  // A pattern takes back every grant within it. One that only overlaps cannot be cut down.
  std::vector<NamedTable> named = HG_TRY(list_table_names(home.catalog()));
  std::erase_if(named, [&](const NamedTable& it) { return !asked.tables.matches(it.name); });
  std::vector<Grant> removed;
  std::vector<Grant> wider;
  for (const Grant& held : HG_TRY(list_grants(home.catalog(), asked.app))) {
    if (held.right != asked.right) continue;
    const auto is_held = [&](const NamedTable& it) { return held.tables.matches(it.name); };
    if (asked.tables.covers(held.tables)) {
      HG_TRY(remove_grant(transaction, held));
      removed.push_back(held);
    } else if (held.tables.covers(asked.tables) || std::ranges::any_of(named, is_held)) {
      wider.push_back(held);
    }
  }
  HG_TRY(transaction.commit());
  for (const Grant& grant : removed) {
    HG_TRY(call.audit(home, "revoke", grant_text(grant)));
    call.report(grant_fields(grant), fmt::format("Revoked {}.", grant_text(grant)));
  }
  if (!wider.empty()) {
    return fail(Errc::refused,
                fmt::format("{} may still {} that, by a wider grant. Revoke that too: "
                            "headgate revoke {} '{}' {}",
                            asked.app, name_of(asked.right), name_of(asked.right),
                            wider.front().tables.text(), asked.app));
  }
  if (removed.empty()) {
    return fail(Errc::not_found,
                fmt::format("{} has no such grant. `headgate grants` lists them.", asked.app));
  }
  return Exit::ok;
}

Result<Exit> run_grants(Invocation& call) {
  const Home home = HG_TRY(call.open_home());
  const Caller caller = call.caller();
  std::vector<Grant> grants =
      caller.is_admin() ? HG_TRY(list_grants(home.catalog())) : caller.grants;
  if (call.has("APP")) std::erase_if(grants, [&](auto& it) { return it.app != call.value("APP"); });
  return list(call, grants, grant_fields);
}

Result<Exit> run_audit(Invocation& call) {
  const auto last =
      static_cast<std::size_t>(HG_TRY(call.number("--last")).value_or(audit_entries_shown));
  const Home home = HG_TRY(call.open_home());
  const std::string app = call.value("--app");
  const auto entries = HG_TRY(list_audit_entries(
      home.catalog(), app.empty() ? std::nullopt : std::optional<std::string_view>(app), last));
  return list(call, entries, audit_fields);
}

}  // namespace

std::vector<Command> access_commands() {
  constexpr Parameter app{"APP", one, "", "An application; `admin` may do everything"};
  constexpr Parameter any_app{"APP", at_most_one, "", "Only this application's"};
  const std::vector<Parameter> grant = {
      {"RIGHT", one, "read|write|manage",
       "To manage is to replay, alter, undo, release and discard"},
      {"TABLE", one, "", "A table, or a pattern such as 'prod.billing.*'"},
      app};
  return {
      {"token create",
       "Make a token for an application, and print it once",
       {app,
        {"--expires-in,--ttl,--expires", at_most_one, "SPAN", "Such as 12h or 90d. Default: 365d"}},
       {"token create admin", "token create billing-exporter --expires 90d"},
       run_token_create},
      {"token list",
       "List the tokens, without their secrets",
       {any_app},
       {"token list"},
       run_token_list},
      {"token revoke",
       "Make a token stop working",
       {{"WHICH", one, "", "A token, its id, or an application for all of its tokens"}},
       {"token revoke 3", "token revoke billing-exporter"},
       run_token_revoke},
      {"grant",
       "Give an application a right",
       grant,
       {"grant read 'prod.billing.*' finance"},
       run_grant},
      {"revoke", "Take a grant back", grant, {"revoke read 'prod.billing.*' finance"}, run_revoke},
      {"grants",
       "List the grants",
       {any_app},
       {"grants", "grants finance"},
       run_grants,
       Reach::granted},
      {"audit",
       "List who did what, oldest first",
       {{"--app", at_most_one, "APP", "Only this application's"},
        {"--last", at_most_one, "N", "Default: 1000"}},
       {"audit --app finance --last 20"},
       run_audit},
  };
}

}  // namespace headgate
