#include "follow/destination/clickhouse/client.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cstdlib>

#include "follow/destination/row_checksum.h"
#include "value/json_document.h"
#include "value/text.h"

namespace headgate {
namespace {

constexpr std::uint16_t http_port = 8123;
constexpr std::uint16_t https_port = 8443;
constexpr std::size_t message_bytes_max = 400;

/// Timeouts, too many queries, the network, a read-only replica, an unknown outcome, Keeper.
constexpr auto passing_codes = std::to_array<long>({159, 202, 209, 210, 242, 319, 999});
/// A table, a database, a role.
constexpr auto missing_codes = std::to_array<long>({60, 81, 511});
/// A user that is unknown, or whose password is wrong.
constexpr auto login_codes = std::to_array<long>({192, 193, 194, 516});

/// `text` may be the body of any reply: an error can follow a 200, and rows.
std::unexpected<Error> failure(int status, std::string_view text) {
  constexpr std::string_view label = "Code: ";
  const std::size_t start = text.find(label);
  if (start == std::string_view::npos) {
    return fail(Errc::unavailable, fmt::format("ClickHouse: an unexpected reply with status {}. "
                                               "The URL must name its HTTP port.",
                                               status));
  }
  const std::string line(text.substr(start, text.find('\n', start) - start));
  const long code = std::strtol(line.c_str() + label.size(), nullptr, 10);
  const bool is_general =
      std::ranges::contains(passing_codes, code) || std::ranges::contains(login_codes, code);
  const Errc otherwise =
      std::ranges::contains(missing_codes, code) ? Errc::not_found : Errc::refused;
  return fail(is_general ? Errc::unavailable : otherwise,
              "ClickHouse: " + printable(line, message_bytes_max));
}

}  // namespace

Result<ClickHouseClient> ClickHouseClient::open(const WarehouseSettings& settings) {
  const Url& url = settings.url();
  const std::string secure = HG_TRY(settings.text("secure"));
  if (!secure.empty() && secure != "true" && secure != "false") {
    return settings.written().invalid("secure", "write true or false.");
  }
  const bool is_plain = secure.empty()
                            ? url.port == http_port || (url.is_loopback() && url.port != https_port)
                            : secure == "false";
  const Url endpoint{.scheme = is_plain ? "http" : "https",
                     .host = url.host,
                     .port = url.port.value_or(is_plain ? http_port : https_port),
                     .path = "/"};
  ClickHouseClient client;
  client.http_ = HttpClient({.ca_file = HG_TRY(settings.path("ca_file"))});
  client.endpoint_ = endpoint.text();
  client.credentials_ = {{"X-ClickHouse-User", url.user.empty() ? "default" : url.user}};
  if (!url.password.empty()) client.credentials_.emplace_back("X-ClickHouse-Key", url.password);
  return client;
}

HttpRequest ClickHouseClient::request(std::string_view body, NamedValues parameters) const {
  parameters.insert(parameters.end(), {{"async_insert", "0"},
                                       {"select_sequential_consistency", "1"},
                                       {"max_query_size", "67108864"}});
  return {.method = "POST",
          .url = endpoint_ + "?" + encode_query(parameters),
          .headers = credentials_,
          .body = body,
          .idle_timeout = 5 * micros_in_minute,
          .stop = stop_};
}

Status ClickHouseClient::exchange(const HttpRequest& request) const {
  const HttpReply reply = HG_TRY(http_.send(request));
  const bool is_done =
      reply.status == 200 && !reply.header("x-clickhouse-exception-code") && reply.body.empty();
  return is_done ? Status() : failure(reply.status, reply.body);
}

Status ClickHouseClient::run(std::string_view sql) const {
  return exchange(request(sql, {{"wait_end_of_query", "1"}}));
}

Status ClickHouseClient::query(const std::string& sql, const TextRowSink& sink) const {
  const std::string statement = sql + " FORMAT JSONCompactEachRow";
  HttpRequest reading = request(statement, {{"http_write_exception_in_output_format", "0"}});
  JsonDocument row;
  // From the first line that is no row on, it is all an error's text.
  std::string rest;
  bool has_failed = false;
  reading.write_body = [&](const HttpReply&, std::string_view bytes) {
    std::size_t start = 0;
    std::size_t end = rest.size();
    rest += bytes;
    while (!has_failed && (end = rest.find('\n', end)) != std::string::npos) {
      has_failed =
          rest[start] != '[' || !row.parse(std::string_view(rest).substr(start, end - start));
      if (has_failed) break;
      add_json_row(row.root(), sink);
      start = ++end;
    }
    rest.erase(0, start);
    return Status();
  };
  const Status done = exchange(reading);
  return has_failed || (done && !rest.empty()) ? failure(200, rest) : done;
}

Result<std::vector<std::vector<std::string>>> ClickHouseClient::query(
    const std::string& sql) const {
  std::vector<std::vector<std::string>> rows;
  HG_TRY(query(sql, [&](TextRow cells) {
    std::vector<std::string>& row = rows.emplace_back();
    for (const auto& cell : cells) row.push_back(cell.value_or(""));
  }));
  return rows;
}

Status ClickHouseClient::insert(const std::string& table, std::string_view parquet,
                                const std::string& token, bool may_repeat_keys) const {
  const std::string no_limit = "1000000000000";
  return exchange(request(parquet, {{"query", "INSERT INTO " + table + " FORMAT Parquet"},
                                    {"wait_end_of_query", "1"},
                                    {"insert_deduplicate", "1"},
                                    {"insert_deduplication_token", token},
                                    {"deduplicate_blocks_in_dependent_materialized_views", "1"},
                                    {"optimize_on_insert", may_repeat_keys ? "1" : "0"},
                                    {"max_insert_block_size", no_limit},
                                    {"min_insert_block_size_rows", no_limit},
                                    {"min_insert_block_size_bytes", no_limit},
                                    {"input_format_parquet_preserve_order", "1"},
                                    // Either would silently put a default in a value's place.
                                    {"input_format_parquet_allow_missing_columns", "0"},
                                    {"input_format_null_as_default", "0"}}));
}

}  // namespace headgate
