#include "storage/s3/credentials.h"

#include <fmt/format.h>

#include <algorithm>
#include <cstdio>
#include <limits>

#include "base/secrets.h"
#include "net/http.h"
#include "net/json_lookup.h"
#include "storage/files.h"
#include "storage/s3/aws_client.h"
#include "storage/s3/profile.h"
#include "storage/s3/xml.h"
#include "value/text.h"
#include "value/times.h"

namespace headgate {
namespace {

constexpr Micros renewal_interval = 5 * micros_in_minute;
constexpr std::size_t token_bytes_max = 1 << 20;
constexpr int role_chain_max = 8;

struct Grant {
  AwsKeys keys;
  Micros expires = std::numeric_limits<Micros>::max();
};

bool is_set_to_true(const char* variable) {
  const std::string value = environment_value(variable);
  return value == "1" || equals_ascii_lower(value, "true");
}

/// `field` reads what `giver` has answered.
Result<Grant> read_grant(std::string_view giver, const auto& field) {
  Grant grant{.keys = {.id = field("AccessKeyId"),
                       .secret = field("SecretAccessKey"),
                       .session_token = field("SessionToken") + field("Token")}};
  if (grant.keys.id.empty() || grant.keys.secret.empty()) {
    return fail(Errc::forbidden, fmt::format("{} gave no AWS keys.", giver));
  }
  if (const auto time = parse_timestamp(field("Expiration"))) grant.expires = time->utc_micros();
  return grant;
}

Result<Grant> grant_in_json(std::string_view giver, std::string_view json) {
  return read_grant(giver, [&](std::string_view name) { return text_in_json(json, name); });
}

Result<std::string> read_token(const std::string& path) {
  const std::string text =
      HG_TRY(read_all(*HG_TRY(local_file_system().open(path)), token_bytes_max));
  return text.substr(0, text.find_first_of("\r\n"));
}

/// Asks STS for a role's keys. `settings` say who asks.
Result<Grant> assume_role(AwsSettings settings, NamedValues form) {
  settings.endpoint.clear();
  form.insert(form.end(), {{"Version", "2011-06-15"}, {"RoleSessionName", "headgate"}});
  const std::string body = encode_query(form);
  AwsClient client("sts", complete_settings(settings, "STS"));
  const std::string& endpoint = client.settings().endpoint;
  const HttpReply reply = HG_TRY(client.call(settings.stop, [&](const std::string& region) {
    return HttpRequest{
        .method = "POST",
        .url = (endpoint.empty() ? "https://" + aws_host("sts", region) : endpoint) + "/",
        .headers = {{"content-type", "application/x-www-form-urlencoded"}},
        .body = body};
  }));
  if (!reply.is_success()) return client.refusal(reply, "cannot assume the role");
  return read_grant("STS", [&](std::string_view name) { return xml_text(reply.body, name); });
}

Result<Grant> web_identity(AwsSettings settings, const std::string& role, const std::string& file) {
  settings.is_anonymous = true;
  return assume_role(std::move(settings), {{"Action", "AssumeRoleWithWebIdentity"},
                                           {"RoleArn", role},
                                           {"WebIdentityToken", HG_TRY(read_token(file))}});
}

Result<Grant> run_credential_process(const std::string& command) {
  // NOLINTNEXTLINE(bugprone-command-processor): the user's own profile names the command.
  std::FILE* process = ::popen(command.c_str(), "re");
  if (process == nullptr) return system_failure("run", "the profile's credential_process", errno);
  std::string output(token_bytes_max, '\0');
  output.resize(std::fread(output.data(), 1, output.size(), process));
  if (::pclose(process) != 0) output.clear();
  return grant_in_json("the profile's credential_process", output);
}

Result<Grant> profile_grant(const AwsSettings& settings, const AwsProfile& profile, int depth = 0) {
  const AwsKeys own{.id = profile["aws_access_key_id"],
                    .secret = profile["aws_secret_access_key"],
                    .session_token = profile["aws_session_token"]};
  const std::string role = profile["role_arn"];
  if (const std::string file = profile["web_identity_token_file"]; !role.empty() && !file.empty()) {
    return web_identity(settings, role, file);
  }
  if (const std::string source = profile["source_profile"]; !role.empty() && !source.empty()) {
    AwsSettings asker = settings;
    asker.keys = source == profile.name() || depth == role_chain_max
                     ? own
                     : HG_TRY(profile_grant(settings, AwsProfile::read(source), depth + 1)).keys;
    if (!asker.keys.id.empty()) {
      NamedValues form{{"Action", "AssumeRole"}, {"RoleArn", role}};
      if (!profile["external_id"].empty()) form.emplace_back("ExternalId", profile["external_id"]);
      return assume_role(std::move(asker), std::move(form));
    }
  } else if (role.empty() && !own.id.empty()) {
    return Grant{.keys = own};
  } else if (const std::string command = profile["credential_process"]; !command.empty()) {
    return run_credential_process(command);
  }
  if (role.empty() && profile["sso_account_id"].empty()) return Grant();
  return fail(Errc::forbidden,
              fmt::format("the AWS profile {0} gets its keys in a way that Headgate does not know. "
                          "Use another, with: credential_process = aws configure "
                          "export-credentials --profile {0}",
                          printable(profile.name())));
}

Result<std::string> ask_metadata(const AwsSettings& settings, HttpRequest request) {
  const HttpClient client(
      {.connect_timeout = 2 * micros_in_second, .uses_proxy = false, .reaches_metadata = true});
  request.timeout = 5 * micros_in_second;
  request.stop = settings.stop;
  HttpReply reply = HG_TRY(client.send(request));
  if (reply.is_success()) return std::move(reply.body);
  return fail(reply.is_transient() ? Errc::unavailable : Errc::forbidden,
              fmt::format("the metadata service gave no role (HTTP {}).", reply.status));
}

Result<Grant> container_role(const AwsSettings& settings, const std::string& url) {
  const std::string file = environment_value("AWS_CONTAINER_AUTHORIZATION_TOKEN_FILE");
  const std::string token = file.empty() ? environment_value("AWS_CONTAINER_AUTHORIZATION_TOKEN")
                                         : HG_TRY(read_token(file));
  HttpRequest request{.url = url};
  if (!token.empty()) request.headers = {{"authorization", token}};
  return grant_in_json("the container's role", HG_TRY(ask_metadata(settings, request)));
}

Result<Grant> machine_role(const AwsSettings& settings) {
  if (const auto path = environment_value("AWS_CONTAINER_CREDENTIALS_RELATIVE_URI");
      !path.empty()) {
    return container_role(settings, "http://169.254.170.2" + path);
  }
  if (const auto url = environment_value("AWS_CONTAINER_CREDENTIALS_FULL_URI"); !url.empty()) {
    return container_role(settings, url);
  }
  if (is_set_to_true("AWS_EC2_METADATA_DISABLED")) return Grant();
  const std::string given = environment_value("AWS_EC2_METADATA_SERVICE_ENDPOINT");
  const std::string service = given.empty() ? "http://169.254.169.254" : given;
  const std::string token =
      HG_TRY(ask_metadata(settings, {.method = "PUT",
                                     .url = join_path(service, "latest/api/token"),
                                     .headers = {{"x-aws-ec2-metadata-token-ttl-seconds", "60"}}}));
  HttpRequest request{.url = join_path(service, "latest/meta-data/iam/security-credentials/"),
                      .headers = {{"x-aws-ec2-metadata-token", token}}};
  request.url += percent_encode(HG_TRY(ask_metadata(settings, request)));
  return grant_in_json("the instance's role", HG_TRY(ask_metadata(settings, request)));
}

Result<Grant> find_grant(const AwsSettings& settings) {
  if (settings.is_anonymous) return Grant();
  if (!settings.keys.id.empty()) return Grant{.keys = settings.keys};
  if (settings.profile.empty()) {
    const AwsKeys keys{.id = environment_value("AWS_ACCESS_KEY_ID"),
                       .secret = environment_value("AWS_SECRET_ACCESS_KEY"),
                       .session_token = environment_value("AWS_SESSION_TOKEN")};
    if (!keys.id.empty()) return Grant{.keys = keys};
    if (const auto file = environment_value("AWS_WEB_IDENTITY_TOKEN_FILE"); !file.empty()) {
      return web_identity(settings, environment_value("AWS_ROLE_ARN"), file);
    }
  }
  const AwsProfile profile = AwsProfile::read(settings.profile);
  if (!profile.exists() && profile.name() != "default") {
    return fail(Errc::usage, fmt::format("there is no AWS profile {}.", enquote(profile.name())));
  }
  Grant grant = HG_TRY(profile_grant(settings, profile));
  const bool may_ask = settings.uses_instance_role || is_set_to_true("HEADGATE_AWS_INSTANCE_ROLE");
  return grant.keys.id.empty() && may_ask ? machine_role(settings) : grant;
}

}  // namespace

Result<AwsKeys> AwsCredentials::keys() {
  const std::scoped_lock lock(mutex_);
  const Micros now = system_clock().now();
  if (now < renew_at_) return keys_;
  Result<Grant> grant = find_grant(settings_);
  if (!grant && now < expires_) {
    renew_at_ = std::min(expires_, now + (10 * micros_in_second));
    return keys_;
  }
  keys_ = HG_TRY(grant).keys;
  keep_secret(keys_.secret);
  keep_secret(keys_.session_token);
  expires_ = grant->expires;
  // Keys with no end are read again now and then, as their file may be rewritten.
  const bool ends = expires_ != Grant().expires;
  renew_at_ = now + (ends ? (expires_ - now) / 4 * 3 : renewal_interval);
  return keys_;
}

bool AwsCredentials::renew(const AwsKeys& used) {
  {
    const std::scoped_lock lock(mutex_);
    if (keys_ == used) renew_at_ = 0;
  }
  return keys().value_or(used) != used;
}

}  // namespace headgate
