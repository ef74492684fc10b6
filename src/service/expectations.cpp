#include "service/expectations.h"

#include "value/json_builder.h"
#include "work/settings.h"

namespace headgate {

Definition Expectation::to_definition(std::string origin) const {
  const auto milliseconds = [](Micros span) { return std::to_string(span / 1000) + "ms"; };
  return {
      .kind = std::string(expectation_kind().name),
      .name = table.full(),
      .body = Json::object({{"every", every.transform(milliseconds)}, {"notify", notify}}).text(),
      .origin = std::move(origin)};
}

Result<Expectation> Expectation::read(const Definition& definition) {
  const Settings settings = HG_TRY(Settings::of(definition));
  return Expectation{.table = HG_TRY(TableName::parse(definition.name)),
                     .every = HG_TRY(settings.duration("every")),
                     .notify = HG_TRY(settings.text("notify")).value_or("")};
}

Result<std::map<TableName, Expectation>> read_expectations(Catalog& catalog) {
  std::map<TableName, Expectation> all;
  for (const Definition& definition : HG_TRY(list_definitions(catalog, expectation_kind().name))) {
    const Expectation expectation = HG_TRY(Expectation::read(definition));
    all.emplace(expectation.table, expectation);
  }
  return all;
}

DefinitionKind expectation_kind() {
  return {.name = "alerting"};
}

}  // namespace headgate
