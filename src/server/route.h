#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "base/result.h"
#include "catalog/access.h"
#include "catalog/home_pool.h"
#include "server/capacity.h"
#include "value/json_builder.h"
#include "work/settings.h"

// Routes are data. The server finds the route, checks the token, turns an Error into a status and
// writes the audit entry; /openapi.json is made from the same list.

namespace headgate {

class DiskRoom;
class Exchange;

using HeaderFields = std::vector<std::pair<std::string, std::string>>;
/// Takes a body piece by piece. Its error ends the body.
using ByteSink = std::function<Status(std::string_view)>;

inline constexpr std::string_view json_type = "application/json";
inline constexpr std::string_view json_lines_type = "application/x-ndjson";
inline constexpr std::string_view csv_type = "text/csv; charset=utf-8";
inline constexpr std::string_view bytes_type = "application/octet-stream";

/// For a body that is held in memory.
inline constexpr std::size_t text_body_bytes_max = 16 << 20;

struct Reply;
/// Must be called once, on any thread. It does not wait.
using Replier = std::move_only_function<void(Result<Reply>)>;

struct Reply {
  int status = 200;
  std::string type;
  std::string body;
  HeaderFields headers;
  /// Writes the body in place of `body`, just after the handler has returned and while its Request
  /// still lives. An early failure becomes an error reply; a later one cuts the connection.
  std::function<Status(const ByteSink&)> stream;
  /// In place of all the rest, for a reply that other work will give: the request has no thread
  /// meanwhile. Called just after the handler has returned. The Request lives until the Replier has
  /// been called, and that reply may use neither this nor `stream`.
  std::function<void(Replier)> later;

  [[nodiscard]] static Reply json(const Json& value, int status = 200) {
    return {.status = status, .type = std::string(json_type), .body = value.text() + '\n'};
  }
};

/// One request, for the thread that answers it. That thread is its own, and may wait.
class Request {
 public:
  Request(Exchange& exchange, HomePool& homes, Capacity::Share& share, DiskRoom& disk)
      : exchange_(exchange), homes_(homes), share_(share), disk_(disk) {}

  /// With an empty `app` on an open route.
  [[nodiscard]] const Caller& caller() const { return caller_; }
  /// Keep it no longer than it is needed, and not while a large body is read.
  [[nodiscard]] Result<HomePool::Loan> home() const { return homes_.borrow(); }

  /// The part of the path that stands for `{name}`, decoded: any bytes, `/` among them.
  [[nodiscard]] const std::string& parameter(std::string_view name) const;
  [[nodiscard]] std::optional<std::string> query(std::string_view name) const;
  /// These three fail with Errc::usage. A flag is `true`, `1` or bare; or `false`, `0` or absent.
  [[nodiscard]] Result<std::int64_t> parameter_number(std::string_view name) const;
  [[nodiscard]] Result<bool> query_flag(std::string_view name) const;
  [[nodiscard]] Result<std::optional<std::int64_t>> query_number(std::string_view name) const;
  /// `name` is in lower case. Empty if there is none.
  [[nodiscard]] std::string_view header(std::string_view name) const;
  /// The address that it came from.
  [[nodiscard]] const std::string& client_address() const;
  /// Whether the client has gone or the server is stopping. Thread-safe, and a system call.
  [[nodiscard]] bool is_abandoned() const;

  /// What the client says it will send, if it says.
  [[nodiscard]] std::optional<std::uint64_t> body_bytes() const;
  /// Says that the body is to be stored. If the disk then lacks room for it, the reply is 507.
  [[nodiscard]] Status will_store();
  /// A body is read once, by one of these. Past `bytes_max` the reply is 413. Succeeds only if all
  /// of it has come.
  [[nodiscard]] Status read_body(std::uint64_t bytes_max, const ByteSink& sink);
  [[nodiscard]] Result<std::string> text_body(std::size_t bytes_max = text_body_bytes_max);
  /// A JSON object; an empty body is `{}`.
  [[nodiscard]] Result<Settings> json_body();
  /// Counts bytes that a sink of read_body() keeps in memory. Too many is Errc::unavailable.
  [[nodiscard]] Status hold_bytes(std::size_t bytes) { return share_.hold_bytes(bytes); }

  /// An error that is to have this status, whatever its code would give.
  [[nodiscard]] std::unexpected<Error> refuse(int status, std::string message);
  /// What the audit entry names, in place of the path.
  void set_subject(std::string subject) { subject_ = std::move(subject); }
  /// For an open route that recognises its callers by itself.
  void set_caller(Caller caller) { caller_ = std::move(caller); }

 private:
  friend class Router;

  [[nodiscard]] Status check_disk_room(std::uint64_t bytes);

  Exchange& exchange_;
  HomePool& homes_;
  Capacity::Share& share_;
  DiskRoom& disk_;
  bool is_stored_ = false;
  Caller caller_;
  HeaderFields parameters_;
  HeaderFields query_;
  std::string subject_;
  std::optional<int> refusal_status_;
};

/// Who may call a route at all. Its handler checks the grants.
enum class Access : std::uint8_t { token, admin, open };

struct QueryParameter {
  std::string_view name;
  /// `string`, `integer` or `boolean`.
  std::string_view type;
  std::string_view description;
};

/// A body, for /openapi.json. Without a type there is none.
struct Content {
  std::string_view type;
  /// A JSON Schema, or the name of one in server/schemas.cpp; empty for anything.
  std::string_view schema;
};

struct Route {
  /// A GET route also answers HEAD, unless that has a route of its own.
  std::string_view method;
  /// `{name}` stands for one part, and a last `{name...}` for all the rest. Of the routes that fit
  /// a path, the first wins.
  std::string_view path;
  std::string_view summary;
  Access access = Access::token;
  /// The action's name in the audit log. Without one, only refusals are logged.
  std::string_view audit;
  std::vector<QueryParameter> query;
  std::vector<QueryParameter> headers;
  Content takes;
  Content gives{.type = json_type};
  /// Those of success.
  std::vector<int> statuses{200};
  /// Errc::usage, invalid_contract and bad_input give 400, forbidden 403, not_found 404, refused
  /// and conflict 409, unavailable 429, cancelled 503, and the others 500.
  std::function<Result<Reply>(Request&)> answer;
  /// For a protocol with errors of its own shape. Ours is `{"error": MESSAGE}`.
  Reply (*explain)(int status, const std::string& message) = nullptr;
};

}  // namespace headgate
