#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "base/whole_number.h"
#include "load/wording.h"
#include "server/disk_room.h"
#include "server/exchange.h"
#include "server/route.h"
#include "value/text.h"

namespace headgate {
namespace {

constexpr std::uint64_t bytes_between_disk_checks = 8 << 20;

const std::string* find_value(const HeaderFields& fields, std::string_view name) {
  const auto found = std::ranges::find(fields, name, &HeaderFields::value_type::first);
  return found == fields.end() ? nullptr : &found->second;
}

Result<std::int64_t> parse_count(std::string_view name, std::string_view text) {
  if (const auto number = parse_whole<std::int64_t>(text); number && *number >= 0) return *number;
  return fail(Errc::usage, fmt::format("{} is a whole number, not {}.", name, enquote(text)));
}

}  // namespace

const std::string& Request::parameter(std::string_view name) const {
  const std::string* value = find_value(parameters_, name);
  HG_ASSERT(value != nullptr);
  return *value;
}

Result<std::int64_t> Request::parameter_number(std::string_view name) const {
  return parse_count(name, parameter(name));
}

std::optional<std::string> Request::query(std::string_view name) const {
  const std::string* value = find_value(query_, name);
  return value != nullptr ? std::optional(*value) : std::nullopt;
}

Result<bool> Request::query_flag(std::string_view name) const {
  const std::string text = query(name).value_or("0");
  if (text.empty() || text == "1" || equals_ascii_lower(text, "true")) return true;
  if (text == "0" || equals_ascii_lower(text, "false")) return false;
  return fail(Errc::usage, fmt::format("{} is true or false, not {}.", name, enquote(text)));
}

Result<std::optional<std::int64_t>> Request::query_number(std::string_view name) const {
  const auto text = query(name);
  if (!text) return std::nullopt;
  return parse_count(name, *text);
}

std::string_view Request::header(std::string_view name) const {
  return exchange_.head().field(name);
}

const std::string& Request::client_address() const {
  return exchange_.wire().client;
}

bool Request::is_abandoned() const {
  return exchange_.wire().is_abandoned();
}

std::optional<std::uint64_t> Request::body_bytes() const {
  return exchange_.head().body_bytes;
}

Status Request::will_store() {
  return std::exchange(is_stored_, true) ? Status() : check_disk_room(0);
}

Status Request::check_disk_room(std::uint64_t bytes) {
  const Status room = disk_.check(bytes);
  return room ? room : refuse(507, room.error().message);
}

Status Request::read_body(std::uint64_t bytes_max, const ByteSink& sink) {
  const auto too_large = [&] {
    return refuse(413, fmt::format("the body is larger than {}, which is this route's limit.",
                                   counted(bytes_max, "byte")));
  };
  if (body_bytes() > bytes_max) return too_large();
  const auto check_room_after = [&](std::uint64_t received) {
    // For the rest of the body, and then the table's files, which are seldom larger than all of it.
    const std::uint64_t whole = body_bytes().value_or(received);
    return is_stored_ ? check_disk_room((whole - received) + whole) : Status();
  };
  if (body_bytes() > bytes_between_disk_checks) HG_TRY(check_room_after(0));
  std::uint64_t total = 0;
  return exchange_.read_body([&](std::string_view bytes) -> Status {
    const std::uint64_t before = std::exchange(total, total + bytes.size());
    if (total > bytes_max) return too_large();
    if (before / bytes_between_disk_checks != total / bytes_between_disk_checks) {
      HG_TRY(check_room_after(before));
    }
    return sink(bytes);
  });
}

Result<std::string> Request::text_body(std::size_t bytes_max) {
  std::string text;
  HG_TRY(read_body(bytes_max, [&](std::string_view bytes) {
    text += bytes;
    return hold_bytes(bytes.size());
  }));
  return text;
}

Result<Settings> Request::json_body() {
  const std::string text = HG_TRY(text_body());
  return Settings::parse(text.empty() ? "{}" : text, "the request's body");
}

std::unexpected<Error> Request::refuse(int status, std::string message) {
  refusal_status_ = status;
  return fail(Errc::usage, std::move(message));
}

}  // namespace headgate
