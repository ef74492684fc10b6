#include "contract/evaluator.h"

#include <algorithm>
#include <bit>

#include "value/digit_words.h"

namespace headgate {
namespace {

bool has_type(TypeSet types, const JsonNode& value) {
  return (types & type_bit(value.kind)) != 0 ||
         (value.kind == JsonKind::number && (types & integer_type) != 0 &&
          is_whole_number(value.raw()));
}

/// Whether a number with no exponent is within the sure range, judging by up to seven digits
/// before its point.
bool is_sure(const NumberRules& rules, const JsonNode& number) {
  const bool is_negative = *number.begin == '-';
  const char* const first = number.begin + (is_negative ? 1 : 0);
  const std::uint64_t digits = read_unaligned<std::uint64_t>(first) ^ digit_words::zeros;
  const int count = std::countr_zero(digit_words::non_digits(digits)) / 8;
  const char* const point = first + count;
  const char* const end = number.begin + number.size;
  const bool has_fraction = point != end;
  if (count == 8 || (has_fraction && (*point != '.' || digit_words::skip(point + 1) != end))) {
    return false;
  }
  const auto whole = static_cast<std::int64_t>(digit_words::value_of(digits << (64 - (8 * count))));
  const std::int64_t least = is_negative ? -whole - (has_fraction ? 1 : 0) : whole;
  return least >= rules.sure_least && least + (has_fraction ? 1 : 0) <= rules.sure_most;
}

}  // namespace

inline std::string_view Evaluator::text_of(const JsonNode& string) {
  const std::string_view inside(string.begin + 1, string.size - 2);
  if (!string.escaped) [[likely]]
    return inside;
  unescaped_.resize(inside.size());
  return {unescaped_.data(), unescape_json(inside, unescaped_.data())};
}

bool Evaluator::passes_string(const StringRules& rules, const JsonNode& string) {
  const std::string_view text = text_of(string);
  return unless(rules.check_length_and_format(text), string) &&
         (!rules.pattern || patterns_.matches(rules.pattern->value, text) ||
          unless(&rules.pattern->complaint, string));
}

[[gnu::always_inline]] inline bool Evaluator::passes_rules_of_kind(const Schema& schema,
                                                                   const JsonNode& value) {
  switch (value.kind) {
    case JsonKind::number:
      return !schema.number || is_sure(*schema.number, value) ||
             unless(schema.number->check(value.raw()), value);
    case JsonKind::string:
      return !schema.string || passes_string(*schema.string, value);
    case JsonKind::array:
      return !schema.array || passes_array(*schema.array, value);
    case JsonKind::object:
      return !schema.object || passes_object(*schema.object, value);
    default:
      return true;
  }
}

/// As passes(), for the loops over members and items.
[[gnu::always_inline]] inline bool Evaluator::passes_inline(const Schema& schema,
                                                            const JsonNode& value) {
  if ((schema.passing_types & type_bit(value.kind)) != 0) return true;
  if (!has_type(schema.types, value)) return unless(&schema.wrong_type, value);
  for (const auto& choice : schema.choices) {
    if (!choice.value->contains(value)) return unless(&choice.complaint, value);
  }
  return passes_rules_of_kind(schema, value) &&
         (!schema.applicators || passes_applicators(*schema.applicators, value));
}

bool Evaluator::passes_rules(const Schema& schema, const JsonNode& value) {
  return passes_inline(schema, value);
}

bool Evaluator::passes_array(const ArrayRules& rules, const JsonNode& array) {
  if (!unless(rules.size.check(array.child_count), array)) return false;
  std::size_t position = 0;
  std::size_t contained = 0;
  for (const JsonNode& item : array.items()) {
    const Schema* schema = position < rules.prefix.size() ? rules.prefix[position] : rules.rest;
    ++position;
    if (schema != nullptr && !passes_inline(*schema, item)) return false;
    if (rules.contains != nullptr && passes(*rules.contains, item)) ++contained;
  }
  if (rules.contains != nullptr && !unless(rules.contained.check(contained), array)) return false;
  if (rules.unique) {
    if (const JsonNode* repeat = find_repeated_item(array, hashed_items_)) {
      return unless(&*rules.unique, *repeat);
    }
  }
  return true;
}

bool Evaluator::passes_object(const ObjectRules& rules, const JsonNode& object) {
  if (!unless(rules.size.check(object.child_count), object)) return false;
  const bool judges_names = rules.additional != nullptr || !rules.patterns.empty() || rules.names;
  std::size_t required_seen = 0;
  // Members mostly come in the order of the properties.
  std::uint32_t expected = 0;
  for (const auto member : object.members()) {
    const Schema* listed = nullptr;
    if (const auto position = rules.index.find(text_of(member.name), expected);
        position != TextIndex::absent) {
      expected = position + 1;
      const Property& property = rules.properties[position];
      required_seen += property.required ? 1 : 0;
      listed = property.schema;
      if (listed != nullptr && !passes_inline(*listed, member.value)) return false;
    }
    if (judges_names && !passes_member(rules, listed, member)) return false;
  }
  // No name comes twice, so counting is enough.
  return (required_seen == rules.required_count && !rules.has_dependencies) ||
         passes_presence(rules, object);
}

bool Evaluator::passes_member(const ObjectRules& rules, const Schema* listed,
                              JsonNode::Member member) {
  if (rules.names && !passes(*rules.names->value, member.name)) {
    return unless(&rules.names->complaint, member.name);
  }
  bool is_additional = listed == nullptr;
  for (const auto& [pattern, schema] : rules.patterns) {
    if (!patterns_.matches(pattern, text_of(member.name))) continue;
    is_additional = false;
    if (!passes(*schema, member.value)) return false;
  }
  return !is_additional || rules.additional == nullptr || passes(*rules.additional, member.value);
}

bool Evaluator::passes_presence(const ObjectRules& rules, const JsonNode& object) {
  const std::size_t first = present_.size();
  present_.resize(first + rules.properties.size());
  for (const auto member : object.members()) {
    const auto position = rules.index.find(text_of(member.name));
    if (position != TextIndex::absent) present_[first + position] = 1;
  }
  const auto passes_property = [&](std::size_t position) {
    const Property& property = rules.properties[position];
    if (present_[first + position] == 0) {
      return !property.required || unless(&*property.required, object);
    }
    for (const auto& companion : property.companions) {
      if (present_[first + companion.value] == 0) return unless(&companion.complaint, object);
    }
    return std::ranges::all_of(property.dependents, [&](const Schema* dependent) {
      return passes_given("That follows from dependentSchemas.", dependent, object);
    });
  };
  std::size_t passed = 0;
  while (passed < rules.properties.size() && passes_property(passed)) ++passed;
  present_.resize(first);
  return passed == rules.properties.size();
}

bool Evaluator::passes_applicators(const Applicators& rules, const JsonNode& value) {
  const auto is_passed = [&](const Schema* schema) { return passes(*schema, value); };
  if (rules.reference != nullptr && !passes_reference(*rules.reference, value)) return false;
  if (!std::ranges::all_of(rules.all_of, is_passed)) return false;
  if (rules.any_of) {
    // When the only other choice is null, the real branch's complaint says more.
    const Schema* only =
        value.kind == JsonKind::null ? nullptr : branch_beside_null(rules.any_of->value);
    if (only != nullptr) {
      if (!is_passed(only)) return false;
    } else if (!std::ranges::any_of(rules.any_of->value, is_passed)) {
      return unless(&rules.any_of->complaint, value);
    }
  }
  if (rules.one_of && !passes_one_of(*rules.one_of, value)) return false;
  if (rules.negation && is_passed(rules.negation->value)) {
    return unless(&rules.negation->complaint, value);
  }
  if (rules.condition == nullptr) return true;
  return is_passed(rules.condition)
             ? passes_given("That follows from if and then.", rules.if_met, value)
             : passes_given("That follows from if and else.", rules.if_unmet, value);
}

bool Evaluator::passes_one_of(const Rule<std::vector<const Schema*>>& rule, const JsonNode& value) {
  static const Complaint several = {.keyword = "oneOf",
                                    .text = "matches more than one of oneOf's choices."};
  bool matched = false;
  for (const Schema* branch : rule.value) {
    if (passes(*branch, value) && std::exchange(matched, true)) return unless(&several, value);
  }
  return matched || unless(&rule.complaint, value);
}

bool Evaluator::passes_given(std::string_view condition, const Schema* schema,
                             const JsonNode& value) {
  if (schema == nullptr || passes(*schema, value)) return true;
  failure_.condition = condition;
  return false;
}

// References can reach one schema by exponentially many ways. Remembering each verdict that was
// costly keeps the work in proportion to schemas times values, and costs ordinary values nothing.
bool Evaluator::passes_reference(const Schema& target, const JsonNode& value) {
  constexpr std::size_t costly_references = 64;
  const std::size_t followed_before = ++references_followed_;
  if (const auto known = remembered_.find({&target, &value}); known != remembered_.end()) {
    if (const auto& failure = known->second) failure_ = *failure;
    return !known->second;
  }
  const bool passed = passes(target, value);
  if (references_followed_ - followed_before >= costly_references) {
    remembered_[{&target, &value}] = passed ? std::nullopt : std::optional(failure_);
    references_followed_ = followed_before;
  }
  return passed;
}

}  // namespace headgate
