#include "contract/checker.h"

#include <gtest/gtest.h>

#include <cmath>
#include <limits>
#include <random>
#include <string>
#include <vector>

#include "contract/json_values.h"
#include "contract/row_layout.h"
#include "contracts.h"
#include "value/json_document.h"

namespace headgate {
namespace {

/// What a value of the contract's first column breaks; an empty rule if nothing.
Violation judge(const Contract& contract, std::string_view json) {
  JsonDocument document;
  sandbox::must(document.parse(json));
  Checker checker;
  const Violation* violation = checker.check_json(*contract.columns[0].rules, document.root());
  return violation != nullptr ? *violation : Violation();
}

struct RuleCase {
  std::string schema;
  std::string passing;
  std::string failing;
  std::string rule;
};

void expect_verdicts(const std::vector<RuleCase>& cases) {
  for (const auto& [schema, passing, failing, rule] : cases) {
    const auto contract = column_contract(schema);
    EXPECT_EQ(judge(*contract, passing).message, "") << schema;
    EXPECT_EQ(judge(*contract, failing).rule, rule) << schema;
  }
}

TEST(Checker, EnforcesEachKeyword) {
  expect_verdicts({
      {R"({"items": {"type": "integer"}})", "[7.0, 1e400]", "[1.5]", "type"},
      {R"({"const": {"a": [1], "b": null}})", R"({"b": null, "a": [1.0]})", "{}", "const"},
      {R"({"enum": ["é", 0]})", R"("\u00e9")", "false", "enum"},
      {R"({"enum": ["0123456789abcdef-a"]})", R"("0123456789abcdef-a")", R"("0123456789abcdef-b")",
       "enum"},
      {R"({"enum": ["a"]})", R"("a")", R"("a\u0000")", "enum"},
      {R"({"minLength": 3})", R"("😀😀😀")", R"("😀😀")", "minLength"},
      {R"({"maxLength": 5})", R"("ééééé")", R"("abcdef")", "maxLength"},
      {R"({"prefixItems": [true], "items": false})", "[1]", "[1, 2]", "items"},
      {R"({"contains": {"const": 1}})", "[2, 1]", "[2]", "contains"},
      {R"({"contains": {"const": 1}, "maxContains": 1})", "[1, 2]", "[1, 1]", "maxContains"},
      {R"({"minItems": 1})", "[1]", "[]", "minItems"},
      {R"({"uniqueItems": true})", "[1, true, [1], 10]",
       R"([{"a": 1, "b": 2}, {"b": 2e0, "a": 1}])", "uniqueItems"},
      {R"({"required": ["a"]})", R"({"\u0061": null})", R"({"A": 1})", "required"},
      {R"({"patternProperties": {"^x": true}, "additionalProperties": false})", R"({"x1": 1})",
       R"({"y": 1})", "additionalProperties"},
      {R"({"propertyNames": {"maxLength": 1}})", R"({"a": 1})", R"({"ab": 1})", "propertyNames"},
      {R"({"maxProperties": 0})", "{}", R"({"a": 1})", "maxProperties"},
      {R"({"dependentRequired": {"a": ["b"]}})", R"({"b": 1})", R"({"a": 1})", "dependentRequired"},
      {R"({"anyOf": [{"minimum": 5}, {"maximum": 1}]})", "0", "3", "anyOf"},
      {R"({"items": {"anyOf": [{"type": "null"}, {"minimum": 1}]}})", "[null, 1]", "[0]",
       "minimum"},
      {R"({"oneOf": [{"minimum": 1}, {"maximum": 5}]})", "0", "3", "oneOf"},
      {R"({"not": {"const": 1}})", "2", "1", "not"},
      {R"({"if": {"minimum": 0}, "else": {"multipleOf": 2}})", "3", "-3", "multipleOf"},
      {R"({"format": "email"})", R"("a.b@c.org")", R"("a..b@c.org")", "format"},
      {R"({"format": "uri"})", R"("https://[::1]:80/a?b#c")", R"("https://a/b c")", "format"},
      {R"({"format": "time"})", R"("09:30:00Z")", R"("09:30:00")", "format"},
  });
}

TEST(Checker, ReadsOlderDrafts) {
  expect_verdicts({
      {R"({"minimum": 0, "exclusiveMinimum": true})", "1", "0", "exclusiveMinimum"},
      {R"({"maximum": 0, "exclusiveMaximum": false})", "0", "1", "maximum"},
      {R"({"items": [true], "additionalItems": false})", "[1]", "[1, 2]", "additionalItems"},
      {R"({"dependencies": {"a": ["b"]}})", "{}", R"({"a": 1})", "dependentRequired"},
      {R"({"dependencies": {"a": {"minProperties": 2}}})", "{}", R"({"a": 1})", "minProperties"},
      {R"({"properties": {"a": {"required": true}}})", R"({"a": 1})", "{}", "required"},
      {R"({"$ref": "#n", "definitions": {"n": {"id": "#n", "divisibleBy": 2}}})", "2", "1",
       "multipleOf"},
      {R"({"$ref": "#/definitions/n", "definitions": {"n": {"minimum": 2}}})", "2", "1", "minimum"},
  });
}

TEST(Checker, ComputesExactly) {
  expect_verdicts({
      {R"({"maximum": 9007199254740992})", "9007199254740992", "9007199254740993", "maximum"},
      {R"({"exclusiveMinimum": 0})", "1e-400", "-0.0", "exclusiveMinimum"},
      {R"({"maximum": 1e400})", "1e399", "1.1e400", "maximum"},
      {R"({"multipleOf": 0.01})", "19.99", "19.991", "multipleOf"},
      {R"({"multipleOf": 1024})", "1e999999", "1e9", "multipleOf"},
      {R"({"multipleOf": 3})", "-123456789012345678901234567890", "1e30", "multipleOf"},
      {R"({"enum": [9007199254740993]})", "9007199254740993.0", "9007199254740992", "enum"},
      {R"({"items": {"format": "decimal", "precision": 3, "scale": 1}})", "[12.50]", "[1.25]",
       "precision"},
  });
}

TEST(Checker, GivesPatternsTheirEcmaMeaning) {
  expect_verdicts({
      {R"({"pattern": "^a$"})", R"("a")", R"("a\n")", "pattern"},
      {R"({"pattern": "^.$"})", R"("😀")", R"("\r")", "pattern"},
      {R"({"pattern": "^\\s[\\S]$"})", R"("\u00a0é")", R"("  ")", "pattern"},
      {R"({"pattern": "^\\d$"})", R"("7")", R"("৪")", "pattern"},
      {R"({"pattern": "^\\u00e9\\ud83d\\ude00\\cJ\\/$"})", R"("é😀\n/")", R"("e")", "pattern"},
      {R"({"pattern": "^[[:a][^]$"})", R"(":\n")", R"("b\n")", "pattern"},
      {R"({"pattern": "^[\\w-.]+$"})", R"("a-b.c")", R"("a,b")", "pattern"},
      {R"({"pattern": "^(?<n>\\p{Uppercase_Letter})$"})", R"("É")", R"("é")", "pattern"},
  });
}

TEST(Checker, TakesAChoiceOfConstantsAsItIsWritten) {
  expect_verdicts({
      {R"({"oneOf": [{"const": "a"}, {"const": 1}, {"const": 2}]})", "1.0", R"("b")", "oneOf"},
      {R"({"oneOf": [{"const": "a"}, {"const": 1}, {"const": 1.0}]})", R"("a")", "1", "oneOf"},
      {R"({"anyOf": [{"const": "a"}, {"const": 1, "type": "string"}]})", R"("a")", "1", "anyOf"},
  });
}

TEST(Checker, HoldsNumbersNearTheirBoundsExactly) {
  expect_verdicts({
      {R"({"minimum": -1})", "-1.0", "-1.01", "minimum"},
      {R"({"minimum": 1.00000000000000000001})", "2", "1", "minimum"},
      {R"({"exclusiveMinimum": 0})", "0.5", "-0", "exclusiveMinimum"},
      {R"({"maximum": 90})", "89.99", "90.5", "maximum"},
      {R"({"maximum": 90})", "9e1", "1.5e2", "maximum"},
      {R"({"exclusiveMaximum": -2})", "-2.5", "-2", "exclusiveMaximum"},
      {R"({"maximum": 99999999})", "99999999", "100000000", "maximum"},
  });
}

TEST(Checker, SaysWhereInsideAValue) {
  const auto contract = column_contract(
      R"({"properties": {"lines": {"items": {"properties": {"qty": {"minimum": 1}}}}}})");
  EXPECT_EQ(judge(*contract, R"({"lines": [{"qty": 1}, {"qty": 0}]})").message,
            "at lines[1].qty: 0 is less than the minimum, 1. Correct the data, or relax the "
            "contract.");
}

TEST(Checker, EndsThoughReferencesMultiply) {
  // Taken naively, each level of the value doubles the work.
  const auto contract = column_contract(R"({"$id": "tree", "type": "array", "anyOf": [
      {"items": {"$ref": "#"}, "contains": false}, {"items": {"$ref": "#"}}]})");
  const auto nested = [](const std::string& core) {
    return std::string(120, '[') + core + std::string(120, ']');
  };
  EXPECT_EQ(judge(*contract, nested("")).rule, "");
  EXPECT_EQ(judge(*contract, nested("1")).rule, "anyOf");
}

TEST(Checker, FindsARepeatAmongManyItems) {
  const auto contract = column_contract(R"({"uniqueItems": true})");
  std::string items = "[0";
  for (int item = 1; item < 300'000; ++item) items += "," + std::to_string(item);
  EXPECT_EQ(judge(*contract, items + "]").rule, "");
  EXPECT_TRUE(judge(*contract, items + ",1e3]").message.starts_with("at [300000]: 1e3 repeats"));
}

/// Values close to the numbers that the rules below use, and the type's extremes.
ColumnValues values_near_edges(ColumnType type) {
  ColumnValues values{.type = type};
  using Limits = std::numeric_limits<std::int64_t>;
  for (std::int64_t step = -600; step <= 600; ++step) {
    for (const std::int64_t integer :
         {step, step < 0 ? Limits::max() + step + 1 : Limits::min() + step}) {
      values.present.push_back(step == 7 ? 0 : 1);
      values.integers.push_back(integer);
      values.decimals.push_back(integer);
    }
    const double number = static_cast<double>(step) / 10;
    values.numbers.push_back(number);
    values.numbers.push_back(std::nextafter(number, step % 2 == 0 ? 100 : -100));
  }
  return values;
}

TEST(Checker, TypedColumnsGetTheVerdictsOfTheirJson) {
  const std::vector<std::string> types = {
      R"("type": "integer")", R"("type": "number")",
      R"("type": "number", "format": "decimal", "precision": 38, "scale": 2)"};
  const std::vector<std::string> keywords = {"minimum",          "maximum",    "exclusiveMinimum",
                                             "exclusiveMaximum", "multipleOf", "const"};
  const std::vector<std::string> numbers = {
      "0.1", "3", "2.5", "0.001", "0.30000000000000001", "1e400", "1e-400", "92233720368547758e2"};
  std::mt19937 random(1);  // NOLINT(bugprone-random-generator-seed): a failure must repeat.
  const auto random_rule = [&](const std::string& keyword) {
    const bool is_negative = keyword != "multipleOf" && random() % 3 == 0;
    return "\"" + keyword + "\": " + (is_negative ? "-" : "") + numbers[random() % numbers.size()];
  };
  for (std::size_t round = 0; round < 150; ++round) {
    const std::size_t first = random() % keywords.size();
    std::string rules = random_rule(keywords[first]);
    if (round % 2 == 0) rules += ", " + random_rule(keywords[(first + 1) % keywords.size()]);
    if (round % 7 == 0) rules += R"(, "enum": [3, -2.5, 0.1, 1e30, "3", 40, 9, -1])";
    const auto typed = column_contract("{" + types[round % 3] + ", " + rules + "}");
    const auto untyped = column_contract("{" + rules + "}");
    const Column& column = typed->columns[0];
    const ColumnValues values = values_near_edges(column.type);

    std::vector<RowViolation> violations;
    Checker().check_column(column, values, 1, violations);
    std::vector<std::string_view> found(values.size());
    for (const auto& [row, violation] : violations) found[row] = violation.rule;
    for (std::size_t row = 0; row < values.size(); ++row) {
      std::string json;
      append_as_json(json, column, values, row);
      const bool is_checked = row >= 1 && values.present[row] != 0;
      ASSERT_EQ(found[row], is_checked ? judge(*untyped, json).rule : "") << rules << " " << json;
    }
  }
}

TEST(Checker, ChecksTextColumns) {
  const auto contract =
      column_contract(R"({"type": "string", "enum": ["", "a\"b", "éé", "long"], "maxLength": 3})");
  ColumnValues values{.type = ColumnType::text};
  TextArena arena;
  for (const std::string_view text : {"a\"b", "a\"", "éé", "long", ""}) {
    values.present.push_back(1);
    values.texts.push_back(text.empty() ? std::string_view() : arena.copy(text));
  }
  std::vector<RowViolation> violations;
  Checker().check_column(contract->columns[0], values, 0, violations);
  ASSERT_EQ(violations.size(), 2U);
  EXPECT_EQ(violations[0].row, 1U);
  EXPECT_EQ(violations[0].violation.rule, "enum");
  EXPECT_EQ(violations[1].row, 3U);
  EXPECT_EQ(violations[1].violation.rule, "maxLength");
}

/// Checks a row of the integer columns `kind` and `card_no`, and gives `field rule`.
std::string judge_row(std::string_view rules, std::optional<int> kind, std::optional<int> card,
                      std::string_view extra = {}) {
  const auto contract =
      contract_of(R"("kind": {"type": "integer"}, "card_no": {"type": "integer"})", rules);
  Batch batch(row_types(*contract));
  for (std::size_t column = 0; const auto value : {kind, card}) {
    batch.columns[column].assign_integer(1, value.value_or(0));
    batch.columns[column++].present[0] = value ? 1 : 0;
  }
  Checker checker;
  const Violation* violation = checker.check_row(*contract, batch.columns, 0, extra);
  return violation == nullptr ? "" : violation->field + " " + std::string(violation->rule);
}

TEST(Checker, ChecksRulesAcrossColumns) {
  constexpr std::string_view conditional = R"(
      "if": {"properties": {"KIND": {"const": 1}}, "required": ["Kind"]},
      "then": {"required": ["Card No"], "properties": {"card_no": {"minimum": 10}}})";
  EXPECT_EQ(judge_row(conditional, 1, 10), "");
  EXPECT_EQ(judge_row(conditional, 2, {}), "");
  EXPECT_EQ(judge_row(conditional, {}, {}), "");
  EXPECT_EQ(judge_row(conditional, 1, {}), "card_no required");
  EXPECT_EQ(judge_row(conditional, 1, 9), "card_no minimum");

  constexpr std::string_view either =
      R"("oneOf": [{"required": ["kind"]}, {"required": ["card_no"]}])";
  EXPECT_EQ(judge_row(either, 1, {}), "");
  EXPECT_EQ(judge_row(either, 1, 1), " oneOf");
  EXPECT_EQ(judge_row(R"("dependentRequired": {"kind": ["card_no"]})", 1, {}),
            "card_no dependentRequired");
  EXPECT_EQ(judge_row(R"("maxProperties": 2)", 1, 1, R"({"x":1})"), " maxProperties");
}

TEST(Checker, ChecksExtraFields) {
  constexpr std::string_view only_x = R"("patternProperties": {"^x": {"type": "string"}},
                                         "additionalProperties": false)";
  EXPECT_EQ(judge_row(only_x, 1, 1, R"({"x1":"a"})"), "");
  EXPECT_EQ(judge_row(only_x, 1, 1, R"({"x1":1})"), "x1 type");
  EXPECT_EQ(judge_row(only_x, {}, {}, R"({"y":1})"), "y additionalProperties");
  EXPECT_EQ(judge_row(R"("additionalProperties": {"type": "string"})", 1, 1, R"({"y":1})"),
            "y type");
}

}  // namespace
}  // namespace headgate
