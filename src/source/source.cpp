#include "source/source.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "base/secrets.h"
#include "source/api/api_source.h"
#include "source/files/file_source.h"
#include "source/former_sources.h"
#include "source/kafka/kafka_source.h"
#include "source/s3/bucket_source.h"
#include "value/text.h"

namespace headgate {
namespace {

struct Scheme {
  std::string_view name;
  Result<std::unique_ptr<Source>> (*make)(const SourceEntry& entry);
};

constexpr auto schemes = std::to_array<Scheme>({
    {"kafka", make_kafka_source},
    {"http", make_api_source},
    {"https", make_api_source},
    {"file", make_folder_source},
    {"s3", make_bucket_source},
    {"sftp", make_sftp_source},
    {"ftp", make_ftp_source},
    {"ftps", make_ftp_source},
});

/// For a source whose kind only a variable can tell, where that variable is not set.
constexpr Micros fallback_interval = micros_in_minute;

Result<SourceEntry> read_entry(const Definition& definition) {
  const Settings settings = HG_TRY(Settings::of(definition));
  const auto table = TableName::parse(HG_TRY(settings.required_text("table")));
  if (!table) return settings.invalid("table", table.error().message);
  return SourceEntry{.job = "source/" + definition.name,
                     .table = *table,
                     .url = HG_TRY(settings.required_text("url")),
                     .settings = settings};
}

Result<std::string> scheme_of(const SourceEntry& entry) {
  const std::string url =
      entry.url.starts_with("${") ? HG_TRY(expand_variables(entry.url)) : entry.url;
  return url.contains("://") ? fold_case(url.substr(0, url.find("://"))) : "file";
}

Result<std::vector<JobPlan>> plan_source(const Definition& definition) {
  const SourceEntry entry = HG_TRY(read_entry(definition));
  JobPlan plan{.name = entry.job,
               .schedule = HG_TRY(Schedule::read(entry.settings)),
               .table = entry.table,
               .start = [definition](const Wake& wake) -> Result<std::unique_ptr<Job>> {
                 auto source = HG_TRY(make_source(definition));
                 source->watch(wake);
                 return source;
               }};
  const auto source = scheme_of(entry) ? HG_TRY(make_source(definition)) : nullptr;
  if (!plan.schedule) {
    plan.schedule = Schedule::every(source ? source->default_interval() : fallback_interval);
  }
  plan.is_shared = source && source->can_be_shared();
  return std::vector{std::move(plan)};
}

Result<std::vector<std::string>> install_sources(const Home& home,
                                                 const std::vector<Definition>& wanted,
                                                 bool dry_run) {
  if (!dry_run) HG_TRY(keep_former_sources(home, wanted));
  return {};
}

}  // namespace

Result<std::unique_ptr<Source>> make_source(const Definition& definition) {
  const SourceEntry entry = HG_TRY(read_entry(definition));
  HG_TRY(Schedule::read(entry.settings));
  const std::string name = HG_TRY(scheme_of(entry));
  const auto* scheme = std::ranges::find(schemes, name, &Scheme::name);
  if (scheme == schemes.end()) {
    std::string known;
    for (const Scheme& other : schemes) known += fmt::format(", {}://", other.name);
    return entry.settings.invalid(
        "url", fmt::format("{}:// is not read. Give a folder{}.", printable(name), known));
  }
  auto source = HG_TRY(scheme->make(entry));
  HG_TRY(entry.settings.finish());
  return source;
}

DefinitionKind source_kind() {
  return {.name = "source", .section = "sources", .plan = plan_source, .install = install_sources};
}

}  // namespace headgate
