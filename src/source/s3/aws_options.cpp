#include "source/s3/aws_options.h"

#include "base/secrets.h"
#include "source/spelling.h"

namespace headgate {
namespace {

Status read_credentials(const Settings& settings, AwsSettings& aws) {
  aws.keys.id = HG_TRY(text_or(
      settings, {"access_key_id", "aws_access_key_id", "access_key", "aws_key_id", "key_id"}));
  aws.keys.secret = HG_TRY(text_or(settings, {"secret_access_key", "aws_secret_access_key",
                                              "secret_key", "aws_secret_key", "secret"}));
  aws.keys.session_token =
      HG_TRY(text_or(settings, {"session_token", "aws_session_token", "aws_token", "token"}));
  aws.profile = HG_TRY(settings.text("profile")).value_or("");
  aws.uses_instance_role = HG_TRY(settings.flag("instance_role")).value_or(false);
  aws.is_anonymous = HG_TRY(settings.flag("anonymous")).value_or(false);
  if (aws.keys != AwsKeys() && (aws.keys.id.empty() || aws.keys.secret.empty())) {
    return settings.invalid(aws.keys.id.empty() ? "access_key_id" : "secret_access_key",
                            "it is missing. Give both halves of the key, or neither.");
  }
  return {};
}

}  // namespace

Result<AwsSettings> read_aws_settings(const Settings& settings) {
  AwsSettings aws{.endpoint = HG_TRY(text_or(settings, {"endpoint", "endpoint_url"})),
                  .region = HG_TRY(settings.text("region")).value_or(""),
                  .ca_file = HG_TRY(settings.text("ca_file")).value_or("")};
  const auto part = HG_TRY(settings.part(spelling(settings, {"credentials", "auth"})));
  HG_TRY(read_credentials(part.value_or(settings), aws));
  return aws;
}

Result<AwsSettings> expand_aws_settings(AwsSettings written, const Settings& settings) {
  for (std::string* text : {&written.endpoint, &written.region, &written.profile, &written.keys.id,
                            &written.keys.secret, &written.keys.session_token}) {
    *text = HG_TRY(expand_variables(*text));
  }
  if (!written.ca_file.empty()) written.ca_file = HG_TRY(settings.resolve_path(written.ca_file));
  return written;
}

}  // namespace headgate
