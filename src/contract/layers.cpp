#include "contract/layers.h"

#include <algorithm>
#include <unordered_map>
#include <unordered_set>

#include "contract/evaluator.h"
#include "contract/sieve.h"

namespace headgate {
namespace {

/// Takes the subschemas that are layers out of `rules`.
std::vector<const Schema*> take_layers(Applicators& rules) {
  std::vector<const Schema*> layers = std::exchange(rules.all_of, {});
  if (rules.reference != nullptr) {
    layers.insert(layers.begin(), std::exchange(rules.reference, nullptr));
  }
  for (auto* choice : {&rules.any_of, &rules.one_of}) {
    if (const Schema* only = *choice ? branch_beside_null((*choice)->value) : nullptr) {
      layers.push_back(only);
      choice->reset();
    }
  }
  return layers;
}

/// The value of a branch that is a `const`, with at most a `type` that it has.
const JsonNode* literal_of(const Schema& branch) {
  if (branch.choices.size() != 1 || branch.choices.front().value->values().size() != 1 ||
      branch.number || branch.string || branch.array || branch.object || branch.applicators) {
    return nullptr;
  }
  const JsonNode* value = branch.choices.front().value->values().front();
  return Evaluator().evaluate(branch, *value) == nullptr ? value : nullptr;
}

/// A choice among different constants, which is how each gets a title, is checked as an `enum`.
void take_literals(std::optional<Rule<std::vector<const Schema*>>>& choice, Schema& schema) {
  if (!choice) return;
  std::vector<const JsonNode*> values;
  std::ranges::transform(choice->value, std::back_inserter(values),
                         [](const Schema* branch) { return literal_of(*branch); });
  if (std::ranges::contains(values, nullptr)) return;
  auto set = std::make_shared<const ValueSet>(std::move(values));
  if (set->has_repeat()) return;
  schema.choices.push_back({.value = std::move(set), .complaint = choice->complaint});
  choice.reset();
}

/// Finds the types, null aside, that a schema leaves its values.
class TypeFinder {
 public:
  TypeSet of(const Schema& schema) {
    if (const auto found = known_.find(&schema); found != known_.end()) return found->second;
    TypeSet types = schema.types & all;
    if (const Applicators* rules = schema.applicators.get()) {
      if (rules->reference != nullptr) types &= of(*rules->reference);
      for (const Schema* part : rules->all_of) types &= of(*part);
      if (rules->any_of) types &= shared_by(rules->any_of->value);
      if (rules->one_of) types &= shared_by(rules->one_of->value);
    }
    return known_[&schema] = types;
  }

 private:
  static constexpr TypeSet all = any_type ^ type_bit(JsonKind::null);

  /// A choice says something only if its branches agree, as those of a union of literals do.
  TypeSet shared_by(const std::vector<const Schema*>& branches) {
    TypeSet shared = 0;
    for (const Schema* branch : branches) {
      const TypeSet types = takes_only_null(*branch) ? 0 : of(*branch);
      if (types == 0) continue;
      if (shared != 0 && types != shared) return all;
      shared = types;
    }
    return shared;
  }

  std::unordered_map<const Schema*, TypeSet> known_;
};

/// Drops the rules that a typed column enforces by its type, or that never apply to it.
void drop_enforced_rules(Schema& schema, const Column& column) {
  schema.types = any_type;
  schema.array = nullptr;
  schema.object = nullptr;
  const ColumnType type = column.type;
  if (type != ColumnType::integer && type != ColumnType::number && type != ColumnType::decimal) {
    schema.number = nullptr;
  } else if (schema.number && type == ColumnType::decimal) {
    NumberRules rules = *schema.number;
    const DecimalShape own_shape{.precision = column.precision, .scale = column.scale};
    if (rules.decimal && rules.decimal->value == own_shape) rules.decimal.reset();
    schema.number = share_if_set(std::move(rules));
  }
  if (type != ColumnType::text && type != ColumnType::date && type != ColumnType::instant) {
    schema.string = nullptr;
  } else if (schema.string && type != ColumnType::text) {
    StringRules rules = *schema.string;
    const std::string_view own_format = type == ColumnType::date ? "date" : "date-time";
    if (rules.format && rules.format->value->name == own_format) rules.format.reset();
    schema.string = share_if_set(std::move(rules));
  }
}

}  // namespace

Layers::Layers(const Schema& column) : schemas_{&column} {
  std::unordered_set<const Schema*> seen = {&column};
  for (std::size_t next = 0; next < schemas_.size(); ++next) {
    if (!schemas_[next]->applicators) continue;
    Applicators rules = *schemas_[next]->applicators;
    for (const Schema* layer : take_layers(rules)) {
      if (seen.insert(layer).second) schemas_.push_back(layer);
    }
  }
}

const JsonNode* Layers::find(std::string_view keyword) const {
  for (const Schema* schema : schemas_) {
    if (const JsonNode* value = schema->source->find(keyword)) return value;
  }
  return nullptr;
}

TypeSet Layers::types() const {
  return TypeFinder().of(*schemas_.front());
}

const Schema* Layers::remaining_rules(const Column& column, std::deque<Schema>& store) const {
  Applicators all;
  for (const Schema* layer : schemas_) {
    Schema rest = *layer;
    if (rest.applicators) {
      Applicators rules = *rest.applicators;
      take_layers(rules);
      take_literals(rules.any_of, rest);
      take_literals(rules.one_of, rest);
      rest.applicators = share_if_set(std::move(rules));
    }
    if (column.type != ColumnType::json) drop_enforced_rules(rest, column);
    rest.seal();
    if (!rest.passes_everything()) all.all_of.push_back(&store.emplace_back(std::move(rest)));
  }
  if (all.all_of.empty()) return nullptr;
  if (all.all_of.size() > 1) {
    store.push_back({.applicators = share_if_set(std::move(all))});
    store.back().seal();
  }
  store.back().sieve = Sieve::of(column, store.back());
  return &store.back();
}

}  // namespace headgate
