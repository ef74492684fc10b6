#include "contract/schema.h"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cmath>

#include "base/buffer.h"

namespace headgate {

const Complaint* NumberRules::check(std::string_view json_number) const {
  if (!bounds.empty()) {
    const ExactNumber number(json_number);
    for (const auto& bound : bounds) {
      if (!bound.value.admits(number)) return &bound.complaint;
    }
  }
  if (step && !step->value.divides(exact_value(json_number))) return &step->complaint;
  if (decimal &&
      !to_decimal(exact_value(json_number), decimal->value.precision, decimal->value.scale)) {
    return &decimal->complaint;
  }
  return nullptr;
}

void NumberRules::seal() {
  if (step || decimal) return;
  constexpr double far = 1e15;
  double least = -far;
  double most = far;
  for (const auto& [bound, complaint] : bounds) {
    const std::optional<double> limit = bound.limit.nearest();
    if (!limit) return;
    double edge = std::clamp(bound.is_lower ? std::ceil(*limit) : std::floor(*limit), -far, far);
    if (!bound.admits(ExactNumber(fmt::to_string(edge)))) edge += bound.is_lower ? 1 : -1;
    (bound.is_lower ? least : most) = bound.is_lower ? std::max(least, edge) : std::min(most, edge);
  }
  sure_least = static_cast<std::int64_t>(least);
  sure_most = static_cast<std::int64_t>(most);
}

std::size_t StringRules::count_characters(std::string_view padded) {
  static_assert(std::endian::native == std::endian::little);
  constexpr std::uint64_t each_byte = 0x0101010101010101;
  std::size_t count = padded.size();
  for (std::size_t at = 0; at < padded.size(); at += 8) {
    auto word = read_unaligned<std::uint64_t>(padded.data() + at);
    if (const std::size_t left = padded.size() - at; left < 8) word <<= 8 * (8 - left);
    // Bytes of the form 10xxxxxx continue a character. The product sums them in its top byte.
    count -= (((word >> 7) & ~(word >> 6) & each_byte) * each_byte) >> 56;
  }
  return count;
}

void Schema::seal() {
  passing_types = applicators || !choices.empty() ? 0 : types;
  const auto exclude = [this](bool has_rules, TypeSet type) {
    if (has_rules) passing_types &= static_cast<TypeSet>(~type);
  };
  exclude(number != nullptr, number_type);
  exclude(string != nullptr, type_bit(JsonKind::string));
  exclude(array != nullptr, type_bit(JsonKind::array));
  exclude(object != nullptr, type_bit(JsonKind::object));
}

std::vector<const Schema*> Schema::in_place_subschemas() const {
  std::vector<const Schema*> found;
  const auto add = [&found](const std::vector<const Schema*>& more) {
    found.insert(found.end(), more.begin(), more.end());
  };
  if (applicators) {
    add({applicators->reference, applicators->condition, applicators->if_met,
         applicators->if_unmet});
    add(applicators->all_of);
    if (applicators->any_of) add(applicators->any_of->value);
    if (applicators->one_of) add(applicators->one_of->value);
    if (applicators->negation) add({applicators->negation->value});
  }
  if (object) {
    for (const Property& property : object->properties) add(property.dependents);
  }
  std::erase(found, nullptr);
  return found;
}

bool takes_only_null(const Schema& schema) {
  const Applicators* rules = schema.applicators.get();
  return schema.types == type_bit(JsonKind::null) ||
         (rules != nullptr && rules->negation && rules->negation->value->passes_everything());
}

const Schema* branch_beside_null(const std::vector<const Schema*>& branches) {
  if (branches.size() != 2) return nullptr;
  if (takes_only_null(*branches[0])) return branches[1];
  return takes_only_null(*branches[1]) ? branches[0] : nullptr;
}

}  // namespace headgate
