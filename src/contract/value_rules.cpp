#include "contract/value_rules.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "contract/keywords.h"

namespace headgate {
namespace {

/// Over all of a contract's patterns; it bounds the time and memory that compiling them takes.
constexpr std::size_t pattern_instructions_max = 2'000'000;
constexpr std::size_t pattern_bytes_max = 16 << 10;

struct TypeName {
  std::string_view name;
  TypeSet types;
  std::string_view noun;
};

constexpr auto type_names = std::to_array<TypeName>({
    {"string", type_bit(JsonKind::string), "a string"},
    {"integer", integer_type, "an integer"},
    {"number", number_type, "a number"},
    {"boolean", type_bit(JsonKind::boolean), "true or false"},
    {"object", type_bit(JsonKind::object), "an object"},
    {"array", type_bit(JsonKind::array), "an array"},
    {"null", type_bit(JsonKind::null), "null"},
});

Status read_type(const SchemaSource& source, const JsonNode& type, Schema& schema) {
  std::string wanted;
  schema.types = 0;
  for (const JsonNode* name : HG_TRY(source.strings(type))) {
    const auto* found = std::ranges::find(type_names, name->text(), &TypeName::name);
    if (found == type_names.end()) {
      return source.invalid(
          *name,
          fmt::format("{} is not a type. Use string, integer, number, boolean, object, array "
                      "or null; dates, timestamps and decimals also take a \"format\".",
                      shown(*name)));
    }
    schema.types |= found->types;
    wanted.append(wanted.empty() ? "" : " or ").append(found->noun);
  }
  if (schema.types == 0) return source.must_be(type, "one type or more");
  schema.wrong_type = {.keyword = "type", .text = fmt::format("is not {}.", wanted)};
  return {};
}

std::string list_some(const std::vector<const JsonNode*>& values) {
  constexpr std::size_t listed_max = 8;
  std::string list;
  for (std::size_t index = 0; index < std::min(values.size(), listed_max); ++index) {
    list.append(index == 0 ? "" : ", ").append(shown(*values[index]));
  }
  if (values.size() > listed_max) list += fmt::format(" and {} more", values.size() - listed_max);
  return list;
}

Status read_choices(const SchemaSource& source, Schema& schema) {
  const auto add = [&](std::string_view keyword, std::string text,
                       std::vector<const JsonNode*> values) {
    schema.choices.push_back({.value = std::make_shared<const ValueSet>(std::move(values)),
                              .complaint = {.keyword = keyword, .text = std::move(text)}});
  };
  if (const JsonNode* only = schema.source->find("const")) {
    add("const", fmt::format("is not {}.", shown(*only)), {only});
  }
  if (const JsonNode* list = schema.source->find("enum")) {
    if (list->kind != JsonKind::array) return source.must_be(*list, "an array of values");
    std::vector<const JsonNode*> values;
    for (const JsonNode& value : list->items()) values.push_back(&value);
    add("enum",
        values.empty() ? "is not allowed, as enum is empty."
                       : fmt::format("is not one of {}.", list_some(values)),
        values);
  }
  return {};
}

/// The keywords and the words for one end of a range.
struct RangeEnd {
  bool is_lower;
  std::string_view inclusive;
  std::string_view exclusive;
  std::string_view beyond;
  std::string_view within;
};

Status read_bounds(const SchemaSource& source, const JsonNode& schema, const RangeEnd& end,
                   NumberRules& rules) {
  const JsonNode* inclusive = schema.find(end.inclusive);
  const JsonNode* exclusive = schema.find(end.exclusive);
  // Up to draft 4, the exclusive keyword was a flag on the other one.
  if (exclusive != nullptr && exclusive->kind == JsonKind::boolean) {
    if (exclusive->is_true() && inclusive == nullptr) return source.must_be(*exclusive, "a number");
    exclusive = exclusive->is_true() ? std::exchange(inclusive, nullptr) : nullptr;
  }
  for (const JsonNode* limit : {inclusive, exclusive}) {
    if (limit == nullptr) continue;
    if (limit->kind != JsonKind::number) return source.must_be(*limit, "a number");
    const bool is_exclusive = limit == exclusive;
    const Bound bound{
        .limit = ExactNumber(limit->raw()), .is_lower = end.is_lower, .is_exclusive = is_exclusive};
    std::string text = is_exclusive ? fmt::format("is not {} than {}.", end.within, shown(*limit))
                                    : fmt::format("is {} than the {}, {}.", end.beyond,
                                                  end.inclusive, shown(*limit));
    rules.bounds.push_back({.value = bound,
                            .complaint = {.keyword = is_exclusive ? end.exclusive : end.inclusive,
                                          .text = std::move(text)}});
  }
  return {};
}

Status read_step(const SchemaSource& source, const JsonNode& schema, NumberRules& rules) {
  const JsonNode* node = schema.find("multipleOf");
  if (node == nullptr) node = schema.find("divisibleBy");
  if (node == nullptr) return {};
  const auto step =
      node->kind == JsonKind::number ? Step::of(exact_value(node->raw())) : std::nullopt;
  if (!step) {
    return source.must_be(*node, fmt::format("a number above 0 with at most {} significant digits",
                                             Step::digits_max));
  }
  rules.step = {.value = *step,
                .complaint = {.keyword = "multipleOf",
                              .text = fmt::format("is not a multiple of {}.", shown(*node))}};
  return {};
}

bool has_format(const JsonNode& schema, std::string_view name) {
  const JsonNode* format = schema.find("format");
  return format != nullptr && format->kind == JsonKind::string && format->text() == name;
}

Status read_decimal(const SchemaSource& source, const JsonNode& schema, NumberRules& rules) {
  const JsonNode* precision_node = schema.find("precision");
  const JsonNode* scale_node = schema.find("scale");
  if (precision_node == nullptr) {
    if (scale_node == nullptr) return {};
    return source.invalid(*scale_node, "scale needs \"precision\", the number of digits in all.");
  }
  if (!has_format(schema, "decimal")) {
    return source.invalid(*precision_node, "precision needs \"format\": \"decimal\" beside it.");
  }
  const std::size_t precision = HG_TRY(source.count(*precision_node));
  if (precision < 1 || precision > decimal_precision_max) {
    return source.must_be(*precision_node, fmt::format("from 1 to {}", decimal_precision_max));
  }
  std::size_t scale = 0;
  if (scale_node != nullptr) {
    scale = HG_TRY(source.count(*scale_node));
    if (scale > precision) {
      return source.must_be(*scale_node, fmt::format("at most the precision, {}", precision));
    }
  }
  rules.decimal = {
      .value = {.precision = static_cast<int>(precision), .scale = static_cast<int>(scale)},
      .complaint = {.keyword = "precision",
                    .text = fmt::format("has more than {} digits before the point or {} after it.",
                                        precision - scale, scale)}};
  return {};
}

Result<NumberRules> read_number_rules(const SchemaSource& source, const JsonNode& schema) {
  static constexpr auto ends = std::to_array<RangeEnd>({
      {true, "minimum", "exclusiveMinimum", "less", "greater"},
      {false, "maximum", "exclusiveMaximum", "greater", "less"},
  });
  NumberRules rules;
  for (const RangeEnd& end : ends) HG_TRY(read_bounds(source, schema, end, rules));
  HG_TRY(read_step(source, schema, rules));
  HG_TRY(read_decimal(source, schema, rules));
  rules.seal();
  return rules;
}

/// Null for a format that is only an annotation.
Result<const Format*> read_format(const SchemaSource& source, const JsonNode& node) {
  const std::string name = HG_TRY(source.text(node));
  if (const Format* format = find_format(name)) return format;
  // Beside email and ipv4 it reads as a rule, and enforcing it would take all of IDNA.
  if (name == "hostname") {
    return source.invalid(node, "the format hostname is not enforced. Use a pattern instead.");
  }
  // These decide a column's type, so a slip would leave dates as text or money as doubles.
  static constexpr auto typed = std::to_array<std::string_view>({"date", "date-time", "decimal"});
  const auto meant = name == "timestamp" ? "date-time" : closest_spelling(name, typed);
  if (meant && *meant != name) {
    return source.invalid(
        node, fmt::format("{} is not a format. Did you mean \"{}\"?", shown(node), *meant));
  }
  return nullptr;
}

}  // namespace

Status ValueRuleReader::read(Schema& schema) {
  const JsonNode& node = *schema.source;
  if (const JsonNode* type = node.find("type")) HG_TRY(read_type(source_, *type, schema));
  HG_TRY(read_choices(source_, schema));
  schema.number = share_if_set(HG_TRY(read_number_rules(source_, node)));
  schema.string = share_if_set(HG_TRY(read_string_rules(node)));
  return {};
}

Result<StringRules> ValueRuleReader::read_string_rules(const JsonNode& schema) {
  StringRules rules;
  rules.length = HG_TRY(read_count(schema, "minLength", "maxLength", "characters"));
  if (const JsonNode* node = schema.find("format")) {
    if (const Format* format = HG_TRY(read_format(source_, *node))) {
      rules.format = {.value = format,
                      .complaint = {.keyword = "format",
                                    .text = fmt::format("is not {}.", format->description)}};
    }
  }
  if (const JsonNode* node = schema.find("pattern")) {
    Pattern pattern = HG_TRY(read_pattern(*node));
    rules.pattern = {
        .value = std::move(pattern),
        .complaint = {.keyword = "pattern",
                      .text = fmt::format("does not match the pattern {}.", shown(*node))}};
  }
  return rules;
}

Result<CountRule> ValueRuleReader::read_count(const JsonNode& schema, std::string_view least,
                                              std::string_view most,
                                              std::string_view things) const {
  CountRule rule;
  if (const JsonNode* node = schema.find(least)) {
    rule.least = HG_TRY(source_.count(*node));
    rule.too_few = {.keyword = least,
                    .text = fmt::format("has too few {}: {} is {}.", things, least, rule.least)};
  }
  if (const JsonNode* node = schema.find(most)) {
    rule.most = HG_TRY(source_.count(*node));
    rule.too_many = {.keyword = most,
                     .text = fmt::format("has too many {}: {} is {}.", things, most, rule.most)};
  }
  return rule;
}

Result<Pattern> ValueRuleReader::read_pattern(const JsonNode& node) {
  std::string text = HG_TRY(source_.text(node));
  if (const auto known = patterns_.find(text); known != patterns_.end()) return known->second;
  if (text.size() > pattern_bytes_max) {
    return source_.invalid(node, fmt::format("the pattern is longer than the limit of {} KiB.",
                                             pattern_bytes_max >> 10));
  }
  const auto pattern = Pattern::compile(text);
  if (!pattern) {
    return source_.invalid(
        node, fmt::format("the pattern {} cannot be run: {}. Rewrite it; allOf and not can combine "
                          "simpler patterns.",
                          shown(node), pattern.error()));
  }
  pattern_instructions_ += pattern->instruction_count();
  if (pattern_instructions_ > pattern_instructions_max) {
    return source_.invalid(node,
                           "with this pattern, the contract's patterns are too large to run. Use "
                           "maxLength in place of long counted repeats.");
  }
  return patterns_.emplace(std::move(text), *pattern).first->second;
}

}  // namespace headgate
