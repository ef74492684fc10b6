#include "source/api/settings.h"

#include <algorithm>
#include <array>

#include "source/spelling.h"
#include "value/numbers.h"
#include "value/text.h"

namespace headgate {
namespace {

using Names = std::initializer_list<std::string_view>;

Result<std::optional<JsonPlace>> place(const Settings& settings, Names names) {
  return HG_TRY(settings.text(spelling(settings, names))).transform(JsonPlace::of);
}

bool is_kind(const Settings& settings, std::string_view key, JsonKind kind) {
  const JsonNode* node = settings.node(key);
  return node != nullptr && node->kind == kind;
}

Result<NamedValues> named_values(const Settings& settings, Names names) {
  NamedValues values;
  if (const auto part = HG_TRY(settings.part(spelling(settings, names)))) {
    for (const std::string& key : part->keys()) {
      for (std::string& value : HG_TRY(part->texts(key)))
        values.emplace_back(key, std::move(value));
    }
  }
  return values;
}

Status read_numbered_paging(const Settings& settings, std::string_view key, Paging& paging) {
  const bool is_page = paging.kind == Paging::Kind::page;
  paging.param = is_page ? "page" : "offset";
  if (!is_kind(settings, key, JsonKind::boolean))
    paging.param = HG_TRY(settings.required_text(key));
  paging.first =
      HG_TRY(settings.integer(spelling(settings, {"first", "start"}))).value_or(is_page ? 1 : 0);
  paging.total = HG_TRY(place(settings, {is_page ? "total_pages" : "total"}));
  return {};
}

Status read_paging(const Settings& outer, Endpoint& endpoint) {
  using enum Paging::Kind;
  Paging& paging = endpoint.paging;
  if (is_kind(outer, "paging", JsonKind::string)) {
    const bool is_paged = HG_TRY(outer.choice("paging", {"none", "link_header", "link"})) != "none";
    paging.kind = is_paged ? link_header : none;
    return {};
  }
  const auto settings = HG_TRY(outer.part("paging"));
  if (!settings) return {};
  static constexpr auto kinds =
      std::to_array<std::pair<std::string_view, Paging::Kind>>({{"page", page},
                                                                {"page_number", page},
                                                                {"offset", offset},
                                                                {"cursor", cursor},
                                                                {"after", after},
                                                                {"next_url", next_url},
                                                                {"link_header", link_header},
                                                                {"link", link_header}});
  const auto is_given = [&](const auto& kind) { return settings->has(kind.first); };
  if (std::ranges::count_if(kinds, is_given) != 1) {
    return outer.invalid("paging",
                         "give one of page, offset, cursor, after, next_url and link_header.");
  }
  const auto [key, kind] = *std::ranges::find_if(kinds, is_given);
  paging.kind = kind;
  if (kind == page || kind == offset) {
    HG_TRY(read_numbered_paging(*settings, key, paging));
  } else if (kind != link_header) {
    paging.next = JsonPlace::of(HG_TRY(settings->required_text(key)));
  }
  if (kind == cursor || kind == after) {
    paging.param = HG_TRY(text_or(*settings, {"param"}, std::string(key)));
  }
  paging.has_more = HG_TRY(place(*settings, {"has_more"}));
  if (const auto size =
          HG_TRY(settings->integer(spelling(*settings, {"size", "page_size", "limit"}), 1))) {
    endpoint.params.emplace_back(HG_TRY(text_or(*settings, {"size_param", "limit_param"},
                                                kind == page ? "per_page" : "limit")),
                                 std::to_string(*size));
  }
  return {};
}

Result<Endpoint> read_endpoint(const Settings& settings) {
  Endpoint endpoint{.url = HG_TRY(settings.required_text("url"))};
  if (const JsonNode* body = settings.node("body")) {
    endpoint.body = body->kind == JsonKind::string ? body->text() : std::string(body->raw());
  }
  const bool posts =
      fold_case(HG_TRY(settings.choice("method", {"GET", "POST", "get", "post"}))) == "post";
  endpoint.method = posts || !endpoint.body.empty() ? "POST" : "GET";
  endpoint.params = HG_TRY(named_values(settings, {"params", "query"}));
  endpoint.records = HG_TRY(place(settings, {"records"}));
  HG_TRY(read_paging(settings, endpoint));
  return endpoint;
}

Result<ChildEndpoint> read_child(const Settings& settings) {
  ChildEndpoint child{.endpoint = HG_TRY(read_endpoint(settings))};
  child.into = HG_TRY(text_or(settings, {"into"}));
  if (settings.has("table") == !child.into.empty()) {
    return settings.invalid("table", "give either a table or, as `into`, a field of the parent.");
  }
  if (const auto name = HG_TRY(settings.text("table"))) {
    const auto table = TableName::parse(*name);
    if (!table) return settings.invalid("table", table.error().message);
    child.table = *table;
  }
  for (const auto& [name, field] : HG_TRY(named_values(settings, {"parent", "parent_fields"}))) {
    child.parent_fields.emplace_back(name, JsonPlace::of(field));
  }
  child.may_be_missing = HG_TRY(settings.flag("may_be_missing")).value_or(false);
  return child;
}

Result<OAuthSettings> read_oauth(const Settings& settings) {
  OAuthSettings oauth{.token_url = HG_TRY(settings.required_text("token_url"))};
  oauth.client_id = HG_TRY(settings.required_text("client_id"));
  oauth.client_secret = HG_TRY(text_or(settings, {"client_secret"}));
  oauth.refresh_token = HG_TRY(text_or(settings, {"refresh_token"}));
  oauth.sends_client_in_body = HG_TRY(settings.choice("client_auth", {"basic", "body"})) == "body";
  oauth.form = HG_TRY(named_values(settings, {"params"}));
  std::string scope;
  for (const std::string& one : HG_TRY(settings.texts(spelling(settings, {"scope", "scopes"})))) {
    scope += (scope.empty() ? "" : " ") + one;
  }
  if (!scope.empty()) oauth.form.emplace_back("scope", scope);
  return oauth;
}

Status read_api_key(const Settings& settings, AuthSettings& auth) {
  if (is_kind(settings, "api_key", JsonKind::string)) {
    auth.headers.emplace_back("X-API-Key", HG_TRY(settings.required_text("api_key")));
  } else if (const auto key = HG_TRY(settings.part("api_key"))) {
    const std::string value = HG_TRY(key->required_text(spelling(*key, {"value", "key"})));
    const std::string param = HG_TRY(text_or(*key, {"param", "query"}));
    if (param.empty()) {
      auth.headers.emplace_back(HG_TRY(text_or(*key, {"header"}, "X-API-Key")), value);
    } else {
      auth.params.emplace_back(param, value);
    }
  }
  return {};
}

Result<AuthSettings> read_auth(const Settings& outer) {
  AuthSettings auth{.headers = HG_TRY(named_values(outer, {"headers"}))};
  const auto settings = HG_TRY(outer.part("auth"));
  if (!settings) return auth;
  if (const auto token = HG_TRY(settings->text("bearer"))) {
    auth.headers.emplace_back("Authorization", "Bearer " + *token);
  }
  if (const auto basic = HG_TRY(settings->part("basic"))) {
    std::string user = HG_TRY(basic->required_text(spelling(*basic, {"user", "username"})));
    auth.basic.emplace(std::move(user), HG_TRY(text_or(*basic, {"password"})));
  }
  HG_TRY(read_api_key(*settings, auth));
  if (const auto oauth = HG_TRY(settings->part(spelling(*settings, {"oauth2", "oauth"})))) {
    auth.oauth = HG_TRY(read_oauth(*oauth));
  }
  if (int{settings->has("bearer")} + int{auth.basic.has_value()} + int{auth.oauth.has_value()} >
      1) {
    return outer.invalid("auth", "give only one of bearer, basic and oauth2.");
  }
  return auth;
}

Result<IncrementalSettings> read_incremental(const Settings& settings) {
  IncrementalSettings incremental{.field = JsonPlace::of(HG_TRY(settings.required_text("field")))};
  incremental.param = HG_TRY(settings.required_text("param"));
  incremental.initial = HG_TRY(settings.text(spelling(settings, {"initial", "start"})));
  const std::string_view key = spelling(settings, {"lookback", "look_back", "look-back"});
  if (const auto count = settings.integer(key)) {
    incremental.lookback_count = count->value_or(0);
  } else {
    incremental.lookback = HG_TRY(settings.duration(key)).value_or(0);
  }
  return incremental;
}

/// `10/s`, `100/m`, `5000/1h`, or a count for each second.
Result<Micros> read_spacing(const Settings& settings) {
  const auto rate = HG_TRY(settings.text("rate_limit"));
  if (!rate) return 0;
  const std::size_t slash = rate->find('/');
  std::string unit = slash == std::string::npos ? "s" : rate->substr(slash + 1);
  if (std::ranges::contains(Names{"sec", "second", "min", "minute", "hour", "day"}, unit)) {
    unit.resize(1);
  }
  const auto count = parse_double(rate->substr(0, slash));
  const auto span = parse_duration(unit.size() == 1 ? "1" + unit : unit);
  if (!count || *count < 1 || !span) {
    return settings.invalid("rate_limit", "give a rate such as 10/s, 100/m or 1/5s.");
  }
  return static_cast<Micros>(static_cast<double>(*span) / *count);
}

Result<RequestLimits> read_limits(const Settings& settings) {
  RequestLimits limits{.spacing = HG_TRY(read_spacing(settings))};
  limits.retries = HG_TRY(settings.integer("retries")).value_or(limits.retries);
  limits.wait_max = HG_TRY(settings.duration("max_wait")).value_or(limits.wait_max);
  limits.timeout = HG_TRY(settings.duration("timeout")).value_or(limits.timeout);
  return limits;
}

Status read_children(const SourceEntry& entry, ApiSettings& api) {
  const std::string_view key = spelling(entry.settings, {"children", "child"});
  for (const Settings& settings : HG_TRY(entry.settings.parts(key))) {
    ChildEndpoint child = HG_TRY(read_child(settings));
    if (child.table && (child.table == entry.table ||
                        std::ranges::contains(api.children, child.table, &ChildEndpoint::table))) {
      return settings.invalid("table", "this source loads that table already.");
    }
    api.children.push_back(std::move(child));
  }
  return {};
}

}  // namespace

JsonPlace JsonPlace::of(const std::string& text) {
  return {.written = text, .steps = parse_json_pointer(text).value_or(JsonPointer{text})};
}

std::optional<std::string> JsonPlace::text_in(const JsonNode& root) const {
  const JsonNode* node = in(root);
  if (node == nullptr) return std::nullopt;
  if (node->kind == JsonKind::number) return std::string(node->raw());
  if (node->kind == JsonKind::string && node->size > 2) return node->text();
  return std::nullopt;
}

Result<ApiSettings> ApiSettings::read(const SourceEntry& entry) {
  const Settings& settings = entry.settings;
  ApiSettings api{.endpoint = HG_TRY(read_endpoint(settings))};
  if (const auto url = parse_url(entry.url); !url && !entry.url.contains("${")) {
    return settings.invalid("url", url.error().message);
  }
  HG_TRY(read_children(entry, api));
  api.auth = HG_TRY(read_auth(settings));
  api.ca_file = HG_TRY(text_or(settings, {"ca_file"}));
  api.limits = HG_TRY(read_limits(settings));
  if (const auto incremental = HG_TRY(settings.part("incremental"))) {
    api.incremental = HG_TRY(read_incremental(*incremental));
  }
  const std::string mode = HG_TRY(
      api.incremental ? settings.choice("mode", {"incremental"})
                      : settings.choice("mode", {"full", "full_refresh", "replace", "merge"}));
  api.replaces = !api.incremental && mode != "merge";
  if (const auto keeps = settings.flag("archive")) {
    if (*keeps == false) api.archive_for = 0;
  } else {
    api.archive_for = HG_TRY(settings.duration("archive")).value_or(0);
  }
  return api;
}

}  // namespace headgate
