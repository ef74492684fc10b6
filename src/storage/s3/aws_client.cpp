#include "storage/s3/aws_client.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "base/secrets.h"
#include "net/backoff.h"
#include "net/crypto.h"
#include "net/json_lookup.h"
#include "storage/s3/xml.h"
#include "value/text.h"

namespace headgate {
namespace {

using namespace std::chrono_literals;

/// A server that has never answered is more likely misnamed than down.
constexpr Micros first_patience_max = 4 * micros_in_second;
/// So that each of a thousand files does not wait out the same outage in its turn.
constexpr auto outage_remembered_for = 2s;
constexpr int corrections_max = 3;

std::string error_field(const HttpReply& reply, std::string_view in_xml, std::string_view in_json) {
  return reply.body.starts_with('{') ? text_in_json(reply.body, in_json)
                                     : xml_text(reply.body, in_xml);
}

/// A copy, and the completion of an upload, may fail after their status has been sent.
bool is_late_error(const HttpReply& reply) {
  const std::string_view head = std::string_view(reply.body).substr(0, 1024);
  return reply.status == 200 && !head.starts_with('{') && head.contains("<Error>");
}

bool may_pass(const HttpReply& reply) {
  constexpr std::array<std::string_view, 8> codes{
      "SlowDown",       "Throttling",       "ThrottlingException",        "RequestThrottled",
      "RequestTimeout", "OperationAborted", "ConditionalRequestConflict", "OverLimit"};
  if (reply.is_success()) return is_late_error(reply);
  return reply.is_transient() || std::ranges::contains(codes, aws_error_code(reply));
}

bool refuses_keys(const HttpReply& reply) {
  return reply.status == 401 || reply.status == 403 ||
         (reply.status == 400 && (reply.body.empty() || aws_error_code(reply).contains("Token")));
}

}  // namespace

std::string aws_error_code(const HttpReply& reply) {
  const std::string code = error_field(reply, "Code", "__type");
  return code.substr(code.rfind('#') + 1);
}

AwsClient::AwsClient(std::string service, AwsSettings settings)
    : service_(std::move(service)),
      settings_(std::move(settings)),
      credentials_(settings_),
      http_({.ca_file = settings_.ca_file}),
      region_(settings_.region) {}

Result<HttpReply> AwsClient::call(const std::stop_token& stop, const MakeRequest& make) {
  HG_TRY(check_no_outage());
  const std::uint64_t answers_before = answers_;
  Backoff backoff(
      answers_before > 0 ? settings_.patience : std::min(settings_.patience, first_patience_max),
      stop);
  for (int corrections = 0;;) {
    const AwsKeys keys = HG_TRY(credentials_.keys());
    const std::string used_region = region();
    HttpRequest request = make(used_region);
    request.stop = stop;
    if (request.write_body) {
      request.write_body = [&, write = std::move(request.write_body)](const HttpReply& head,
                                                                      std::string_view bytes) {
        backoff = Backoff(settings_.patience, stop);  // A download that gets on is not given up.
        return write(head, bytes);
      };
    }
    Result<HttpReply> reply = attempt(std::move(request), keys, used_region);
    if (!reply && reply.error().code != Errc::unavailable) return reply;
    if (reply && !may_pass(*reply)) {
      ++answers_;
      const bool is_corrected = !reply->is_success() && corrections++ < corrections_max &&
                                (follow_region(*reply, used_region) ||
                                 (refuses_keys(*reply) && credentials_.renew(keys)));
      if (is_corrected) continue;
      return reply;
    }
    if (backoff.pause(reply ? reply->retry_after() : std::nullopt)) continue;
    if (stop.stop_requested()) return fail(Errc::cancelled, "it was stopped.");
    const Error error = reply ? refusal(*reply, "the server keeps failing").error() : reply.error();
    if (answers_ == answers_before) note_outage(error);
    return std::unexpected(error);
  }
}

Result<HttpReply> AwsClient::attempt(HttpRequest request, const AwsKeys& keys,
                                     const std::string& region) {
  if (keys.id.empty()) return http_.send(request);
  request.signer = {
      .service = service_, .region = region, .key_id = keys.id, .secret = keys.secret};
  // Hashing an upload would cost both sides more than sending it does.
  request.headers.emplace_back("x-amz-content-sha256", service_ == "s3" && !request.body.empty()
                                                           ? "UNSIGNED-PAYLOAD"
                                                           : to_hex(sha256(request.body)));
  if (!keys.session_token.empty()) {
    request.headers.emplace_back("x-amz-security-token", keys.session_token);
  }
  return http_.send(request);
}

std::unexpected<Error> AwsClient::refusal(const HttpReply& reply, std::string_view failed) {
  const std::string code = aws_error_code(reply);
  std::string why = code.empty() ? fmt::format("HTTP {}", reply.status) : printable(code);
  if (const std::string said = error_field(reply, "Message", "message"); !said.empty()) {
    why += fmt::format(" ({})", printable(redact(said), 300));
  }
  Errc kind = Errc::refused;
  std::string_view remedy;
  if (may_pass(reply)) {
    kind = Errc::unavailable;
  } else if (reply.status == 404 || code.contains("DoesNotExist") || code.contains("NonExistent")) {
    kind = Errc::not_found;
  } else if (code == "InvalidObjectState") {
    kind = Errc::bad_input;
    remedy = " Restore the object from its archive.";
  } else if (refuses_keys(reply)) {
    kind = Errc::forbidden;
    remedy = credentials_.keys().value_or(AwsKeys()).id.empty()
                 ? " No AWS keys were found: set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or "
                   "AWS_PROFILE, or for a machine's role HEADGATE_AWS_INSTANCE_ROLE=true."
                 : " Check the keys, and what they may do.";
  }
  return fail(kind, fmt::format("{}: {}.{}", failed, why, remedy));
}

std::string AwsClient::region() {
  const std::scoped_lock lock(mutex_);
  return region_;
}

bool AwsClient::follow_region(const HttpReply& reply, const std::string& used) {
  if (reply.status != 301 && reply.status != 307 && reply.status != 400) return false;
  const std::string named(
      reply.header("x-amz-bucket-region").value_or(xml_text(reply.body, "Region")));
  if (named.empty() || named == used || named.contains('.') || percent_encode(named) != named) {
    return false;
  }
  const std::scoped_lock lock(mutex_);
  region_ = named;
  return true;
}

Status AwsClient::check_no_outage() {
  const std::scoped_lock lock(mutex_);
  if (!outage_ || std::chrono::steady_clock::now() > outage_->until) return {};
  return std::unexpected(outage_->error);
}

void AwsClient::note_outage(const Error& error) {
  const std::scoped_lock lock(mutex_);
  outage_ = {.error = error, .until = std::chrono::steady_clock::now() + outage_remembered_for};
}

}  // namespace headgate
