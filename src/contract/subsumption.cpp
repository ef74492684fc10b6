#include "contract/subsumption.h"

#include <algorithm>
#include <set>
#include <utility>
#include <vector>

#include "contract/schema.h"

namespace headgate {
namespace {

bool implies(const CountRule& before, const CountRule& after) {
  return after.least <= before.least && after.most >= before.most;
}

bool implies(const Bound& before, const Bound& after) {
  return before.is_lower == after.is_lower &&
         (after.admits(before.limit) ||
          (before.is_exclusive && std::is_eq(before.limit <=> after.limit)));
}

template <class T>
bool is_kept_or_dropped(const std::optional<Rule<T>>& before, const std::optional<Rule<T>>& after) {
  return !after || (before && before->value == after->value);
}

/// Whether each rule of `after` follows from one of `before`.
template <class Rules, class Follows>
bool each_follows(const Rules& before, const Rules& after, Follows follows) {
  return std::ranges::all_of(after, [&](const auto& wanted) {
    return std::ranges::any_of(
        before, [&](const auto& given) { return follows(given.value, wanted.value); });
  });
}

/// Builds a proof. Each comparison of two subschemas is noted as still to be shown, and is shown
/// once, so references may form cycles.
class Proof {
 public:
  bool shows(const Schema* before, const Schema* after) {
    constexpr std::size_t comparisons_max = 500'000;
    need(before, after);
    while (!unshown_.empty()) {
      const auto [given, wanted] = unshown_.back();
      unshown_.pop_back();
      if (noted_.size() > comparisons_max || !follows(*given, *wanted)) return false;
    }
    return true;
  }

 private:
  using Pair = std::pair<const Schema*, const Schema*>;
  using Schemas = std::vector<const Schema*>;

  void need(const Schema* before, const Schema* after) {
    static const Schema anything;
    if (after == nullptr || after->passes_everything()) return;
    const Pair pair(before != nullptr ? before : &anything, after);
    if (noted_.insert(pair).second) unshown_.push_back(pair);
  }

  void need_same(const Schema* one, const Schema* other) {
    need(one, other);
    need(other, one);
  }

  void need_each(const Schemas& before, const Schemas& after) {
    for (std::size_t at = 0; at < after.size(); ++at) {
      need(at < before.size() ? before[at] : nullptr, after[at]);
    }
  }

  template <class Rules>
  bool group_follows(const std::shared_ptr<const Rules>& before,
                     const std::shared_ptr<const Rules>& after) {
    static const Rules none;
    return !after || follows(before ? *before : none, *after);
  }

  bool follows(const Schema& before, const Schema& after) {
    if (before.types == 0) return true;
    const auto is_subset = [](const auto& given, const auto& wanted) {
      return std::ranges::all_of(given->values(),
                                 [&](const JsonNode* value) { return wanted->contains(*value); });
    };
    return (before.types & ~after.types) == 0 &&
           each_follows(before.choices, after.choices, is_subset) &&
           group_follows(before.number, after.number) &&
           group_follows(before.string, after.string) && group_follows(before.array, after.array) &&
           group_follows(before.object, after.object) &&
           group_follows(before.applicators, after.applicators);
  }

  static bool follows(const NumberRules& before, const NumberRules& after) {
    return each_follows(
               before.bounds, after.bounds,
               [](const Bound& given, const Bound& wanted) { return implies(given, wanted); }) &&
           is_kept_or_dropped(before.step, after.step) &&
           is_kept_or_dropped(before.decimal, after.decimal);
  }

  static bool follows(const StringRules& before, const StringRules& after) {
    return implies(before.length, after.length) &&
           is_kept_or_dropped(before.format, after.format) &&
           is_kept_or_dropped(before.pattern, after.pattern);
  }

  bool follows(const ArrayRules& before, const ArrayRules& after) {
    const auto item = [](const ArrayRules& rules, std::size_t at) {
      return at < rules.prefix.size() ? rules.prefix[at] : rules.rest;
    };
    for (std::size_t at = 0; at <= std::max(before.prefix.size(), after.prefix.size()); ++at) {
      need(item(before, at), item(after, at));
    }
    if (after.contains != nullptr) {
      if (before.contains == nullptr || !implies(before.contained, after.contained)) return false;
      need_same(before.contains, after.contains);
    }
    return implies(before.size, after.size) && (before.unique || !after.unique);
  }

  /// What `rules` say of a member by its name; nothing if they do not mention it.
  static const Property& property_of(const ObjectRules& rules, std::string_view name) {
    static const Property unmentioned;
    const std::uint32_t position = rules.index.find(Buffer<char>(name).view());
    return position == TextIndex::absent ? unmentioned : rules.properties[position];
  }

  /// What a member must pass, apart from `patternProperties`.
  static const Schema* schema_of(const ObjectRules& rules, std::string_view name) {
    if (const Schema* listed = property_of(rules, name).schema) return listed;
    const bool is_matched = std::ranges::any_of(
        rules.patterns, [name](const auto& pattern) { return pattern.first.matches(name); });
    return is_matched ? nullptr : rules.additional;
  }

  bool follows(const ObjectRules& before, const ObjectRules& after) {
    if (!after.patterns.empty() || after.additional != nullptr) {
      if (before.patterns.size() != after.patterns.size()) return false;
      for (std::size_t at = 0; at < after.patterns.size(); ++at) {
        if (before.patterns[at].first != after.patterns[at].first) return false;
        need(before.patterns[at].second, after.patterns[at].second);
      }
    }
    need(before.additional, after.additional);
    if (after.names) need(before.names ? before.names->value : nullptr, after.names->value);
    for (const ObjectRules* rules : {&before, &after}) {
      for (const Property& property : rules->properties) {
        need(schema_of(before, property.name), schema_of(after, property.name));
      }
    }
    for (const Property& wanted : after.properties) {
      const Property& given = property_of(before, wanted.name);
      const auto is_same_name = [&](std::size_t old_position, std::size_t new_position) {
        return before.properties[old_position].name == after.properties[new_position].name;
      };
      if (wanted.required && !given.required) return false;
      if (!each_follows(given.companions, wanted.companions, is_same_name)) return false;
      need_each(given.dependents, wanted.dependents);
    }
    return implies(before.size, after.size);
  }

  bool follows(const Applicators& before, const Applicators& after) {
    need(before.reference, after.reference);
    need_each(before.all_of, after.all_of);
    if (after.any_of) {
      if (!before.any_of || before.any_of->value.size() > after.any_of->value.size()) return false;
      for (std::size_t at = 0; at < before.any_of->value.size(); ++at) {
        need(before.any_of->value[at], after.any_of->value[at]);
      }
    }
    if (after.one_of) {
      if (!before.one_of || before.one_of->value.size() != after.one_of->value.size()) return false;
      need_each(before.one_of->value, after.one_of->value);
      need_each(after.one_of->value, before.one_of->value);
    }
    if (after.negation) {
      if (!before.negation) return false;
      need(after.negation->value, before.negation->value);
    }
    if (after.condition != nullptr) {
      need_same(before.condition, after.condition);
      need(before.if_met, after.if_met);
      need(before.if_unmet, after.if_unmet);
    }
    return true;
  }

  std::set<Pair> noted_;
  std::vector<Pair> unshown_;
};

}  // namespace

bool is_no_stricter(const Schema* before, const Schema* after) {
  return Proof().shows(before, after);
}

}  // namespace headgate
