#include <gtest/gtest.h>

#include <random>
#include <string>
#include <vector>

#include "contract/compatibility.h"
#include "contracts.h"
#include "value/times.h"

namespace headgate {
namespace {

using sandbox::must;

void expect_refused(const std::string& text, std::string_view phrase) {
  const auto contract = Contract::parse(text);
  ASSERT_FALSE(contract) << text.substr(0, 300);
  EXPECT_EQ(contract.error().code, Errc::invalid_contract);
  EXPECT_TRUE(contract.error().message.contains(phrase)) << contract.error().message;
}

constexpr std::string_view sample_columns = R"(
    "id": {"type": "integer"}, "ratio": {"type": "number"}, "gone": {"type": "boolean"},
    "at": {"type": "string", "format": "date-time"}, "doc": {"type": "object"})";

TEST(Contract, GivesEachColumnItsTypeAndNoNeedlessRules) {
  using enum ColumnType;
  const std::vector<std::pair<std::string, ColumnType>> cases = {
      {R"({"type": "integer"})", integer},
      {R"({"type": ["null", "integer"]})", integer},
      {R"({"anyOf": [{"type": "number"}, {"type": "null"}]})", number},
      {R"({"oneOf": [{"type": "null"}, {"$ref": "#/$defs/day"}]})", date},
      {R"({"allOf": [{"$ref": "#/$defs/day"}], "title": "Day"})", date},
      {R"({"type": "number", "format": "decimal", "precision": 38, "scale": 38})", decimal},
      {R"({"type": "boolean"})", boolean},
      {R"({"type": "string", "format": "duration", "minimum": 3})", text},
      {R"({"type": "string", "format": "date-time"})", instant},
      {"{}", json},
      {"true", json},
  };
  for (const auto& [schema, type] : cases) {
    const auto contract =
        column_contract(schema, R"("$defs": {"day": {"type": "string", "format": "date"}})");
    EXPECT_EQ(contract->columns[0].type, type) << schema;
    EXPECT_EQ(contract->columns[0].rules, nullptr) << schema;
  }
  for (const char* schema : {R"({"type": "array"})", R"({"type": ["string", "integer"]})"}) {
    const auto contract = column_contract(schema);
    EXPECT_EQ(contract->columns[0].type, json);
    EXPECT_NE(contract->columns[0].rules, nullptr);
  }
}

TEST(Contract, ReadsTheTableSettings) {
  const auto contract = contract_of(sample_columns, R"(
      "type": "object", "primaryKey": ["ID"], "required": ["Doc"], "orderBy": "at",
      "deleteFlag": "gone", "partitionBy": {"column": "at", "transform": "month"},
      "maxRejected": "0.7%", "onChangedFile": "replace", "fileFormat": " CSV ",
      "encoding": "Latin-1", "additionalProperties": false, "title": "A", "description": "B")");
  EXPECT_EQ(contract->primary_key, std::vector<std::size_t>{0});
  EXPECT_EQ(contract->order_by, 3U);
  EXPECT_EQ(contract->delete_flag, 2U);
  EXPECT_EQ(contract->partition_by->transform, Partitioning::Transform::month);
  for (const Column& column : contract->columns) {
    EXPECT_EQ(column.required, column.name != "ratio" && column.name != "gone") << column.name;
  }
  EXPECT_FALSE(contract->max_rejected->is_exceeded(7, 1000));
  EXPECT_TRUE(contract->max_rejected->is_exceeded(8, 1000));
  EXPECT_FALSE(contract->max_rejected->is_exceeded(0, 0));
  EXPECT_EQ(contract->on_changed_file, OnChangedFile::replace);
  EXPECT_EQ(contract->file_format, FileFormat::csv);
  EXPECT_EQ(contract->encoding, "latin1");
  EXPECT_EQ(contract->comment, "A: B");
  EXPECT_TRUE(contract->rejects_extra_fields);
  EXPECT_EQ(contract->row_rules, nullptr);
}

TEST(Contract, ColumnsInheritTheRootsStyle) {
  const auto contract = contract_of(
      R"("a": {"type": "number"},
         "b": {"type": "number", "decimalMark": ".", "thousandsMark": "", "nullValues": []})",
      R"("decimalMark": ",", "thousandsMark": ".", "nullValues": ["NA"])");
  EXPECT_EQ(contract->columns[0].style.decimal_mark, ",");
  EXPECT_EQ(contract->columns[0].style.null_values, std::vector<std::string>{"NA"});
  EXPECT_EQ(contract->columns[1].style.decimal_mark, ".");
  EXPECT_EQ(contract->columns[1].style.thousands_mark, "");
  EXPECT_TRUE(contract->columns[1].style.null_values.empty());
}

TEST(Contract, KeepsDefaultsInTheirStoredForm) {
  const auto contract = contract_of(
      R"("a": {"type": "integer", "default": 7.0}, "b": {"type": "string", "default": null},
         "c": {"type": "string", "format": "date-time", "default": "2024-07-01 12:00:00"})",
      R"("timezone": "Europe/Oslo")");
  EXPECT_EQ(contract->columns[0].default_json, "7");
  EXPECT_EQ(contract->columns[1].default_json, std::nullopt);
  EXPECT_EQ(contract->columns[2].default_json, R"("2024-07-01T10:00:00Z")");
}

TEST(Contract, MatchesNames) {
  const auto contract =
      contract_of(R"("order_id": {"aliases": ["Nr"]}, "größe": {}, "a-b": {}, "a_b": {})");
  EXPECT_EQ(contract->find_field("ORDER_ID"), 0U);
  EXPECT_EQ(contract->find_field("nr"), 0U);
  EXPECT_EQ(contract->find_field("GRÖßE"), 1U);
  EXPECT_EQ(contract->find_field("order id"), std::nullopt);
  EXPECT_EQ(contract->find_header(" Order-ID "), 0U);
  EXPECT_EQ(contract->find_header("A-B"), 2U);
  EXPECT_EQ(contract->find_header("a b"), std::nullopt);
}

TEST(Contract, NamesTheLineAndThePath) {
  expect_refused("\n{\"properties\": {\n\"total\": {\"anyOf\": [{},\n{\"minimum\": \"5\"}]}}}",
                 R"(line 4, properties.total.anyOf[1].minimum: must be a number, not "5".)");
}

TEST(Contract, RefusesBadColumns) {
  const std::vector<std::pair<std::string, std::string>> cases = {
      {R"("string")", "must be a schema"},
      {R"({"type": "int"})", "is not a type"},
      {R"({"type": "string", "format": "datetime"})", R"(Did you mean "date-time")"},
      {R"({"type": "string", "format": "hostname"})", "hostname is not enforced"},
      {R"({"type": "string", "max_length": 3})", R"(Did you mean "maxLength")"},
      {R"({"type": "string", "alias": ["w"]})", R"(Did you mean "aliases")"},
      {R"({"type": "number", "format": "decimal"})", R"(needs "precision")"},
      {R"({"type": "number", "precision": 5})", R"(needs "format")"},
      {R"({"type": "number", "format": "decimal", "precision": 39})", "from 1 to 38"},
      {R"({"type": "number", "format": "decimal", "precision": 2, "scale": 3})", "at most the"},
      {R"({"type": "number", "decimalMark": ",", "thousandsMark": ","})", "would both be"},
      {R"({"type": "number", "multipleOf": 0})", "above 0"},
      {R"({"type": "integer", "default": 1.5})", "must be an integer"},
      {R"({"type": "integer", "default": 0, "minimum": 1})", "the default breaks"},
      {R"({"type": "object", "default": []})", "the default breaks"},
      {R"({"type": "string", "format": "date-time", "default": "2024-01-01 00:00:00"})",
       "a timest"},
      {R"({"type": "string", "format": "date-time", "const": "2024-01-01T01:00:00+01:00"})",
       R"(Write it as "2024-01-01T00:00:00Z")"},
      {R"({"type": "string", "dateFormat": "%d/%m/%Y"})", "dateFormat applies only"},
      {R"({"type": "string", "format": "date", "dateFormat": "DD/MM/YYYY"})", "has no year"},
      {R"({"type": "integer", "primaryKey": true})", "Move it to the root"},
      {R"({"properties": {"a": {"aliases": ["b"]}}})", "would have no effect"},
      {R"({"unevaluatedProperties": false, "allOf": [{}]})",
       "unevaluatedProperties is not enforced"},
      {R"({"items": {"$dynamicRef": "#a"}})", "$dynamicRef is not enforced"},
      {R"({"$ref": "https://example.com/a.json"})", "never fetched"},
      {R"({"$ref": "#/$defs/missing"})", "names nothing"},
      {R"({"items": {"$ref": "#"}})", "this column or the whole row"},
      {R"({"$id": "a", "not": {"$ref": "#"}})", "would never end"},
      {R"x({"pattern": "^b(?!a)"})x", "lookahead"},
      {R"({"pattern": "(a)\\1"})", "backreference"},
      {R"({"pattern": "a{1001}"})", "cannot be run"},
  };
  for (const auto& [schema, phrase] : cases) {
    expect_refused(contract_text(R"("v": )" + schema), phrase);
  }
  expect_refused(contract_text(R"("Qty": {}, "qty": {})"), R"("qty" also names the column "Qty")");
  expect_refused(contract_text(R"("a": {"aliases": ["B"]}, "b": {})"), "also names the column");
  expect_refused(contract_text(R"("_Line": {})"), "reserved");
  expect_refused(contract_text(R"(" ": {})"), "blank");
}

TEST(Contract, RefusesBadSettings) {
  const std::vector<std::pair<std::string, std::string>> cases = {
      {R"("primary_keys": ["id"])", R"(Did you mean "primaryKey")"},
      {R"("required": ["ration"])", R"(is not a column. Did you mean "ratio")"},
      {R"("primaryKey": ["id", "ID"])", "twice"},
      {R"("primaryKey": ["doc"])", "is a JSON column"},
      {R"("primaryKey": ["ratio"])", "holds doubles"},
      {R"("orderBy": "at")", "Add a primaryKey"},
      {R"("primaryKey": [], "deleteFlag": "gone")", "Add a primaryKey"},
      {R"("primaryKey": ["id"], "deleteFlag": "at")", "not a boolean"},
      {R"("partitionBy": "at")", "each instant"},
      {R"("partitionBy": {"column": "id", "transform": "day"})", "no day or month"},
      {R"("partitionBy": {"column": "at", "transfrom": "day"})", "must be a column's name"},
      {R"("maxRejected": 0.05)", "a count of rows"},
      {R"("maxRejected": "101%")", "a count of rows"},
      {R"("fileFormat": "xml")", R"("csv" or "json")"},
      {R"("encoding": "ansi")", "a character set"},
      {R"("encoding": "latin1//IGNORE")", "a character set"},
      {R"("thousandsMark": ".")", "would both be"},
      {R"("dateFormat": "%F")", "Move it into that column"},
      {R"("timezone": "Mars/Olympus")", "not a time zone"},
      {R"("type": "array")", "describes one row"},
  };
  for (const auto& [settings, phrase] : cases) {
    expect_refused(contract_text(sample_columns, settings), phrase);
  }
  expect_refused("{", "not JSON");
  expect_refused("[]", "is an object");
  expect_refused("{}", "no columns");
  expect_refused("{\"title\": \"\xE9\"}", "not UTF-8");
}

TEST(Contract, AcceptsNotesOfOtherTools) {
  const auto contract = column_contract(
      R"({"type": "string", "example": "a", "x-trim": 1, "nullable": true, "unit": "m",
          "comment": "b", "deprecated": true, "tags": [], "name": "c"})");
  EXPECT_EQ(contract->columns[0].rules, nullptr);
}

TEST(Contract, HasLimits) {
  const auto with_columns = [](std::size_t count) {
    std::string columns = R"("c0": {})";
    for (std::size_t at = 1; at < count; ++at) columns += ", \"c" + std::to_string(at) + "\": {}";
    return contract_text(columns);
  };
  EXPECT_EQ(must(Contract::parse(with_columns(2000)))->columns.size(), 2000U);
  expect_refused(with_columns(2001), "limit of 2,000");

  const auto with_chain = [](int length) {
    std::string chain = R"("$defs": {"0": {})";
    for (int at = 1; at <= length; ++at) {
      chain +=
          ", \"" + std::to_string(at) + R"(": {"$ref": "#/$defs/)" + std::to_string(at - 1) + "\"}";
    }
    return contract_text(R"("v": {"$ref": "#/$defs/)" + std::to_string(length) + "\"}",
                         chain + "}");
  };
  EXPECT_TRUE(Contract::parse(with_chain(30)));
  expect_refused(with_chain(31), "limit of 32");
  expect_refused(with_chain(50'000), "limit of 32");
  std::string sharing = R"("c": {})";
  for (int at = 0; at < 70; ++at)
    sharing += ", \"" + std::to_string(at) + R"(": {"$ref": "#/x-a"})";
  expect_refused(
      contract_text(sharing, R"("x-a": {"title": ")" + std::string(1 << 20, 'a') + "\"}"),
      "limit of 64 MiB");
  expect_refused(with_columns(1) + std::string(4 << 20, ' '), "limit of 4 MiB");
}

TEST(Contract, AnyDamagedContractIsReadOrRefused) {
  const std::string whole = contract_text(
      std::string(sample_columns) + R"(, "w": {"$ref": "#/$defs/w", "default": [1]})",
      R"("primaryKey": ["id"], "if": {"required": ["at"]}, "then": {"minProperties": 2},
         "$defs": {"w": {"$id": "a/../b", "items": {"anyOf": [{"$ref": "#"}, {"multipleOf": 0.5,
         "pattern": "^[\\s\\u0041-]\\p{L}.$"}]}}})");
  std::mt19937 random(1);  // NOLINT(bugprone-random-generator-seed): a failure must repeat.
  int accepted = 0;
  for (int round = 0; round < 5000; ++round) {
    std::string text = whole;
    text.replace(random() % text.size(), random() % 6, whole, random() % whole.size(),
                 random() % 6);
    const auto contract = Contract::parse(text);
    accepted += contract ? 1 : 0;
    ASSERT_TRUE(contract ? compare_contracts(**contract, **contract).lines.empty()
                         : contract.error().code == Errc::invalid_contract)
        << text;
  }
  EXPECT_GT(accepted, 100);
}

TEST(TimeZone, ConvertsLocalTimesAndReportsGaps) {
  const TimeZone zone = must(TimeZone::find("Europe/Oslo"));
  const auto utc = [&](std::string_view local) {
    return zone.to_utc(parse_timestamp(local)->local_micros()).transform(format_instant);
  };
  EXPECT_EQ(utc("2024-01-31 10:00:00.5"), "2024-01-31T09:00:00.5Z");
  EXPECT_EQ(utc("1969-12-31 23:59:59.25"), "1969-12-31T22:59:59.25Z");
  EXPECT_EQ(utc("2300-07-01 12:00:00"), "2300-07-01T10:00:00Z");
  EXPECT_EQ(utc("2024-03-31 02:30:00").error(), TimeZone::Gap::skipped);
  EXPECT_EQ(utc("2024-10-27 02:30:00").error(), TimeZone::Gap::repeated);
}

TEST(TimeZone, ANameIsNeverAPath) {
  for (const char* name : {"", "localtime", "/etc/localtime", "Europe/../UTC", "Europe", "zone.tab",
                           "right/UTC", "file:UTC"}) {
    EXPECT_FALSE(TimeZone::find(name)) << name;
  }
}

struct Change {
  std::string before;
  std::string after;
  bool rechecks;
};

TEST(Compatibility, RechecksOnlyWhatMayHaveTightened) {
  const std::vector<Change> cases = {
      {R"({"type": "integer", "minimum": 0})", R"({"type": "integer", "minimum": -1})", false},
      {R"({"exclusiveMinimum": 0})", R"({"minimum": 0})", false},
      {R"({"enum": ["a", 1]})", R"({"enum": [1.0, "b", "a"]})", false},
      {R"({"pattern": "a", "maxLength": 3})", R"({"maxLength": 4})", false},
      {R"({"type": "array", "items": {"type": "integer"}})", R"({"items": {"type": "number"}})",
       false},
      {R"({"required": ["a", "b"]})", R"({"required": ["b"]})", false},
      {R"({"not": {"type": "number"}})", R"({"not": {"type": "integer"}})", false},
      {R"({"additionalProperties": false})",
       R"({"properties": {"a": {"minimum": 1}}, "additionalProperties": false})", false},
      {R"({"$id": "t", "items": {"$ref": "#"}, "maxItems": 1})",
       R"({"$id": "t", "items": {"$ref": "#"}, "maxItems": 2})", false},
      {R"({"oneOf": [{"minimum": 2}, {"maximum": 1}]})",
       R"({"oneOf": [{"minimum": 1}, {"maximum": 1}]})", true},
  };
  for (const auto& [before, after, rechecks] : cases) {
    const auto one = column_contract(before);
    const auto other = column_contract(after);
    EXPECT_EQ(compare_contracts(*one, *other).needs_recheck(), rechecks) << before;
    EXPECT_EQ(compare_contracts(*one, *other).is_breaking, rechecks) << before;
    EXPECT_TRUE(compare_contracts(*other, *one).needs_recheck()) << after;
    EXPECT_FALSE(compare_contracts(*one, *one).needs_recheck()) << before;
  }
}

TEST(Compatibility, FollowsColumnsThroughAliases) {
  const auto before =
      contract_of(R"("id": {"type": "integer"}, "total": {"type": "number", "minimum": 0})",
                  R"("primaryKey": "id")");
  const auto after = contract_of(R"("note": {"type": "string"},
                                    "nr": {"type": "integer", "aliases": ["ID"]},
                                    "total": {"type": "number", "minimum": -100})",
                                 R"("primaryKey": "nr")");
  const ContractChange change = compare_contracts(*before, *after);
  EXPECT_EQ(change.previous, (std::vector<std::optional<std::size_t>>{std::nullopt, 0, 1}));
  EXPECT_EQ(change.added, std::vector<std::size_t>{0});
  EXPECT_FALSE(change.is_breaking);
  EXPECT_EQ(
      change.lines,
      (std::vector<std::string>{
          "note: added, optional text", "nr: renamed from id", R"(nr: aliases is added: ["ID"])",
          "total: minimum changes from 0 to -100", R"(primaryKey changes from "id" to "nr")"}));
  EXPECT_EQ(compare_contracts(*after, *before).removed, std::vector<std::size_t>{0});
}

TEST(Compatibility, ANewColumnBreaksOnlyIfFilesMustHaveIt) {
  constexpr std::string_view rules = R"("dependentRequired": {"a": ["b"]})";
  const auto before = contract_of(R"("a": {}, "b": {})", rules);
  const auto adding = [&](const std::string& column) {
    return compare_contracts(*before, *contract_of(R"("a": {}, "b": {}, "c": )" + column, rules));
  };
  EXPECT_TRUE(adding("{}").rechecks_rows);
  EXPECT_FALSE(adding("{}").is_breaking);
  EXPECT_FALSE(adding(R"({"required": true, "default": 1})").is_breaking);
  EXPECT_TRUE(adding(R"({"required": true})").is_breaking);
}

TEST(Compatibility, RefusesWhatStoredRowsCannotFollow) {
  const auto refusal = [](const Contract& before, const Contract& after) {
    const ContractChange change = compare_contracts(before, after);
    return change.refusals.empty() ? "" : change.refusals.front();
  };
  const auto keyed = contract_of(sample_columns, R"("primaryKey": "id")");
  for (const std::string keyword : {"primaryKey", "orderBy", "deleteFlag"}) {
    const std::string key = keyword == "primaryKey" ? "" : R"("primaryKey": "id", )";
    const auto after = contract_of(sample_columns, key + "\"" + keyword + R"(": "gone")");
    EXPECT_TRUE(refusal(*keyed, *after).starts_with(keyword));
  }
  const auto decimal = [](const std::string& shape) {
    return column_contract(R"({"type": "number", "format": "decimal", )" + shape + "}");
  };
  const auto narrow = decimal(R"("precision": 5, "scale": 2)");
  const auto wide = decimal(R"("precision": 20, "scale": 2)");
  EXPECT_EQ(refusal(*narrow, *wide), "");
  EXPECT_TRUE(refusal(*wide, *narrow).contains("from decimal(20, 2) to decimal(5, 2)"));
  EXPECT_NE(refusal(*narrow, *decimal(R"("precision": 6, "scale": 3)")), "");
  EXPECT_TRUE(refusal(*contract_of(R"("a": {}, "b": {})"), *contract_of(R"("a": {"aliases": "b"})"))
                  .contains("cannot be merged"));
}

TEST(Compatibility, SamenessIgnoresOnlyFormatting) {
  const auto contract = contract_of(R"("a": {"type": "number", "minimum": 10}, "b": {})");
  EXPECT_TRUE(is_same_contract(*contract,
                               *contract_of(R"("\u0061":{"minimum":1e1,"type":"number"},"b":{})")));
  EXPECT_FALSE(is_same_contract(
      *contract, *contract_of(R"("b": {}, "a": {"type": "number", "minimum": 10})")));
  EXPECT_FALSE(is_same_contract(*contract, *contract_of(R"("a": {"type": "number"}, "b": {})")));
}

}  // namespace
}  // namespace headgate
