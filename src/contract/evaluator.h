#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <string_view>
#include <utility>
#include <vector>

#include "base/buffer.h"
#include "contract/pattern_matcher.h"
#include "contract/schema.h"
#include "value/json.h"

namespace headgate {

/// Why a value did not pass.
struct Failure {
  const Complaint* complaint = nullptr;
  /// The value at fault, which may lie inside the one that was checked.
  const JsonNode* value = nullptr;
  /// A sentence on why the rule applied, if it does not always.
  std::string_view condition;
};

/// Applies a Schema to a JSON value, whose text is followed by `padding_bytes`. It stops at the
/// first rule that is broken. Each thread needs its own.
class Evaluator {
 public:
  /// Null if the value passes. The Failure lasts until the next call.
  [[nodiscard]] const Failure* evaluate(const Schema& schema, const JsonNode& value) {
    if (!remembered_.empty()) [[unlikely]]
      remembered_.clear();
    return passes(schema, value) ? nullptr : &failure_;
  }

  [[nodiscard]] PatternMatcher& patterns() { return patterns_; }

 private:
  bool passes(const Schema& schema, const JsonNode& value) {
    return (schema.passing_types & type_bit(value.kind)) != 0 || passes_rules(schema, value);
  }
  bool passes_rules(const Schema& schema, const JsonNode& value);
  bool passes_inline(const Schema& schema, const JsonNode& value);
  bool passes_rules_of_kind(const Schema& schema, const JsonNode& value);
  bool passes_string(const StringRules& rules, const JsonNode& string);
  bool passes_array(const ArrayRules& rules, const JsonNode& array);
  bool passes_object(const ObjectRules& rules, const JsonNode& object);
  bool passes_member(const ObjectRules& rules, const Schema* listed, JsonNode::Member member);
  bool passes_presence(const ObjectRules& rules, const JsonNode& object);
  bool passes_applicators(const Applicators& rules, const JsonNode& value);
  bool passes_one_of(const Rule<std::vector<const Schema*>>& rule, const JsonNode& value);
  bool passes_reference(const Schema& target, const JsonNode& value);
  bool passes_given(std::string_view condition, const Schema* schema, const JsonNode& value);

  /// Records the failure, if there is one, and returns whether there is none.
  bool unless(const Complaint* complaint, const JsonNode& value) {
    if (complaint == nullptr) return true;
    failure_ = {.complaint = complaint, .value = &value};
    return false;
  }
  /// A string's characters, padded. They last until the next call.
  std::string_view text_of(const JsonNode& string);

  Failure failure_;
  PatternMatcher patterns_;
  Buffer<char> unescaped_;
  std::vector<HashedValue> hashed_items_;
  /// Which of its schema's properties each object being checked has, innermost last.
  std::vector<std::uint8_t> present_;
  std::size_t references_followed_ = 0;
  std::map<std::pair<const Schema*, const JsonNode*>, std::optional<Failure>> remembered_;
};

}  // namespace headgate
