#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "contract/exact_number.h"
#include "contract/formats.h"
#include "contract/pattern.h"
#include "contract/text_index.h"
#include "contract/value_set.h"
#include "value/json.h"

namespace headgate {

struct Schema;
struct Sieve;

/// JSON's types as bits. The bit of JsonKind::number stands for numbers with a fraction.
using TypeSet = std::uint8_t;
constexpr TypeSet type_bit(JsonKind kind) {
  return static_cast<TypeSet>(1U << std::to_underlying(kind));
}
inline constexpr TypeSet integer_type = type_bit(JsonKind::object) << 1;
inline constexpr TypeSet number_type = integer_type | type_bit(JsonKind::number);
inline constexpr TypeSet any_type = (integer_type << 1) - 1;

/// What to say when a rule is broken. It is worded in advance, so that a bad row costs little.
struct Complaint {
  /// Views static text.
  std::string_view keyword;
  /// Follows the value: "is less than the minimum, 0."
  std::string text;
  /// The member that is missing, if that is what is wrong.
  std::string member;
};

/// A keyword's compiled value.
template <class T>
struct Rule {
  T value;
  Complaint complaint;
};

/// Bounds on a length or a count.
struct CountRule {
  std::size_t least = 0;
  std::size_t most = SIZE_MAX;
  Complaint too_few;
  Complaint too_many;

  [[nodiscard]] bool is_set() const { return least > 0 || most != SIZE_MAX; }
  [[nodiscard]] const Complaint* check(std::size_t count) const {
    if (count < least) return &too_few;
    return count > most ? &too_many : nullptr;
  }
};

struct Bound {
  ExactNumber limit;
  bool is_lower = false;
  bool is_exclusive = false;

  [[nodiscard]] bool admits(const ExactNumber& number) const {
    const auto order = is_lower ? number <=> limit : limit <=> number;
    return is_exclusive ? order > 0 : order >= 0;
  }
};

struct DecimalShape {
  int precision = 0;
  int scale = 0;

  bool operator==(const DecimalShape&) const = default;
};

struct NumberRules {
  std::vector<Rule<Bound>> bounds;
  std::optional<Rule<Step>> step;
  std::optional<Rule<DecimalShape>> decimal;
  /// Every number from the one to the other passes, which spares most an exact comparison.
  std::int64_t sure_least = 0;
  std::int64_t sure_most = -1;

  [[nodiscard]] bool is_set() const { return !bounds.empty() || step || decimal; }
  /// Sets the sure range from the rules.
  void seal();
  /// The first rule that a JSON number breaks, or null.
  [[nodiscard]] const Complaint* check(std::string_view json_number) const;
};

struct StringRules {
  CountRule length;
  std::optional<Rule<const Format*>> format;
  std::optional<Rule<Pattern>> pattern;

  [[nodiscard]] bool is_set() const { return length.is_set() || format || pattern; }
  /// The first rule but the pattern that `text` breaks, or null. It is followed by `padding_bytes`.
  [[nodiscard]] const Complaint* check_length_and_format(std::string_view text) const {
    // A character takes one to four bytes, so most texts need no counting.
    if (text.size() > length.most || (text.size() + 3) / 4 < length.least) {
      if (const Complaint* complaint = length.check(count_characters(text))) return complaint;
    }
    if (format && !format->value->matches(text)) return &format->complaint;
    return nullptr;
  }

 private:
  static std::size_t count_characters(std::string_view padded);
};

struct ArrayRules {
  CountRule size;
  std::vector<const Schema*> prefix;
  /// For the items after the prefix.
  const Schema* rest = nullptr;
  const Schema* contains = nullptr;
  CountRule contained;
  std::optional<Complaint> unique;

  [[nodiscard]] bool is_set() const {
    return size.is_set() || !prefix.empty() || rest != nullptr || contains != nullptr || unique;
  }
};

/// All that an object's schema says about the member with one name.
struct Property {
  std::string name;
  /// Null if `properties` does not list it.
  const Schema* schema = nullptr;
  std::optional<Complaint> required;
  /// If the member is there, so must these be; they index ObjectRules::properties.
  std::vector<Rule<std::size_t>> companions;
  /// If the member is there, the whole object must pass these.
  std::vector<const Schema*> dependents;
};

struct ObjectRules {
  std::vector<Property> properties;
  /// Finds a name's position in `properties`.
  TextIndex index;
  std::size_t required_count = 0;
  bool has_dependencies = false;
  std::vector<std::pair<Pattern, const Schema*>> patterns;
  const Schema* additional = nullptr;
  std::optional<Rule<const Schema*>> names;
  CountRule size;

  [[nodiscard]] bool is_set() const {
    return !properties.empty() || !patterns.empty() || additional != nullptr || names ||
           size.is_set();
  }
};

/// Subschemas that apply to the value itself.
struct Applicators {
  const Schema* reference = nullptr;
  std::vector<const Schema*> all_of;
  std::optional<Rule<std::vector<const Schema*>>> any_of;
  std::optional<Rule<std::vector<const Schema*>>> one_of;
  std::optional<Rule<const Schema*>> negation;
  const Schema* condition = nullptr;
  const Schema* if_met = nullptr;
  const Schema* if_unmet = nullptr;

  [[nodiscard]] bool is_set() const {
    return reference != nullptr || !all_of.empty() || any_of || one_of || negation ||
           condition != nullptr;
  }
};

/// A compiled subschema. Each group of rules is null if it has none. It views the contract's
/// parsed text, and a copy shares its groups.
struct Schema {
  /// The types of which every value passes, so that most values need one test. See seal().
  TypeSet passing_types = any_type;
  TypeSet types = any_type;
  std::shared_ptr<const NumberRules> number;
  std::shared_ptr<const StringRules> string;
  std::shared_ptr<const ArrayRules> array;
  std::shared_ptr<const ObjectRules> object;
  std::shared_ptr<const Applicators> applicators;
  /// `const` and `enum`.
  std::vector<Rule<std::shared_ptr<const ValueSet>>> choices;
  Complaint wrong_type;
  /// Where it was written; null if it was put together from several places.
  const JsonNode* source = nullptr;
  /// Only on the `rules` of a column of numbers, and only if they allow one.
  std::shared_ptr<const Sieve> sieve;

  /// Sets `passing_types` from the rest.
  void seal();
  [[nodiscard]] bool passes_everything() const { return passing_types == any_type; }
  /// Every subschema that applies to the same value, on whatever condition.
  [[nodiscard]] std::vector<const Schema*> in_place_subschemas() const;
};

/// A group of rules as a Schema holds it.
template <class Rules>
std::shared_ptr<const Rules> share_if_set(Rules rules) {
  return rules.is_set() ? std::make_shared<const Rules>(std::move(rules)) : nullptr;
}

/// Whether it is `{"type": "null"}`, or `{"not": {}}`, which generators write for "absent".
[[nodiscard]] bool takes_only_null(const Schema& schema);

/// If `branches` are one that takes only null and one more, that one; else null.
[[nodiscard]] const Schema* branch_beside_null(const std::vector<const Schema*>& branches);

}  // namespace headgate
