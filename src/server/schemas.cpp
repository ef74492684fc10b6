#include "server/routes.h"

namespace headgate {
namespace {

/// An object that has all of `required`, and may have `optional`.
Json object_of(Json::Members required, const Json::Members& optional = {}) {
  std::vector<std::string> names;
  names.reserve(required.size());
  for (const auto& [name, schema] : required) names.push_back(name);
  required.insert(required.end(), optional.begin(), optional.end());
  return Json::object(
      {{"type", "object"}, {"required", names}, {"properties", Json::object(required)}});
}

Json list_of(const Json& item) {
  return Json::object({{"type", "array"}, {"items", item}});
}

}  // namespace

Json named_schemas() {
  const Json text = Json::raw(R"({"type":"string"})");
  const Json maybe_text = Json::raw(R"({"type":["string","null"]})");
  const Json integer = Json::raw(R"({"type":"integer"})");
  const Json boolean = Json::raw(R"({"type":"boolean"})");
  const Json object = Json::raw(R"({"type":"object"})");
  const Json status = Json::raw(
      R"({"enum":["queued","loaded","partial","failed","held","duplicate","ignored","undone"]})");
  const Json right = Json::raw(R"({"enum":["read","write","manage"]})");
  const Json reject = object_of({{"load", integer},
                                 {"file", text},
                                 {"line", integer},
                                 {"column", maybe_text},
                                 {"rule", text},
                                 {"message", text},
                                 {"record", text}});
  const Json group = object_of(
      {{"column", maybe_text}, {"rule", text}, {"count", integer}, {"examples", list_of(reject)}});

  // clang-format off
  return Json::object({
      {"Error", object_of({{"error", text}})},
      {"Load", object_of(
          {{"load", integer}, {"table", text}, {"file", text}, {"status", status},
           {"read", integer}, {"loaded", integer}, {"rejected", integer}, {"superseded", integer},
           {"message", text}, {"sender", maybe_text}},
          {{"duplicate_of", integer}, {"arrived", text}, {"bytes", integer}, {"source", text},
           {"layout", Json::raw(R"({"type":["object","null"]})")}, {"rows_removed", integer},
           {"rows_restored", integer}, {"rejects_removed", integer}, {"rejects_reopened", integer},
           {"reject_groups", list_of(group)}})},
      {"Reject", reject},
      {"RejectGroup", group},
      {"Table", object_of(
          {{"table", text}, {"rows", integer}, {"rejects", integer}, {"columns", integer},
           {"key", list_of(text)}, {"version", integer}, {"files", integer}, {"bytes", integer},
           {"index_bytes", integer}, {"kind", text}},
          {{"contract", object}, {"fields", list_of(object)}, {"versions", list_of(object)},
           {"folder", Json::raw(R"({"type":["object","null"]})")}, {"grants", list_of(object)},
           {"rights", list_of(right)}})},
      {"Alteration", object_of(
          {{"table", text}, {"applied", boolean}, {"version", integer}, {"breaking", boolean},
           {"changes", list_of(text)}, {"refusals", list_of(text)}, {"rows_breaking", integer},
           {"rows_filled", integer}, {"reject_groups", list_of(group)}})},
      {"Folder", object_of({{"table", text}, {"space_id", text}, {"folder_id", text},
                            {"folder_name", text}, {"path", text}})},
      {"Onboarding", object_of(
          {{"product", text}, {"tables", object}, {"source_envs", list_of(text)},
           {"deploy_env", text}, {"app", text}},
          {{"every", text}, {"notify", text}, {"table_name", text}})},
      {"Sample", object_of({{"file", Json::raw(R"({"type":"string","format":"binary"})")}},
                           {{"contract", text}})},
      {"Query", object_of({{"sql", text}}, {{"as_of", integer}})},
      {"Grant", object_of({{"app", text}, {"right", right}, {"table", text}})},
      {"Token", object_of({{"id", integer}, {"app", text}, {"expires", text}},
                          {{"created", text}, {"status", text}, {"token", text}})},
      {"TokenRequest", object_of({{"app", text}}, {{"expires", text}})},
  });
  // clang-format on
}

}  // namespace headgate
