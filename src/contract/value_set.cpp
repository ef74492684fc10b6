#include "contract/value_set.h"

#include <algorithm>
#include <functional>
#include <string>

#include "contract/exact_number.h"

namespace headgate {
namespace {

std::uint64_t mix(std::uint64_t left, std::uint64_t right) {
  const std::uint64_t mixed = ((left * 0xD1342543DE82EF95) + right + 1) * 0x9E3779B97F4A7C15;
  return mixed ^ (mixed >> 32);
}

std::uint64_t hash_json(const JsonNode& value) {
  std::uint64_t hash = 0;
  switch (value.kind) {
    case JsonKind::null:
      break;
    case JsonKind::boolean:
      hash = value.is_true() ? 1 : 0;
      break;
    case JsonKind::number:
      hash = hash_number(exact_value(value.raw()));
      break;
    case JsonKind::string: {
      std::string scratch;
      hash = std::hash<std::string_view>()(value.text(scratch));
      break;
    }
    case JsonKind::array:
      for (const JsonNode& item : value.items()) hash = mix(hash, hash_json(item));
      break;
    case JsonKind::object:
      // A sum, so that the members' order does not matter.
      for (const auto member : value.members()) {
        hash += mix(hash_json(member.name), hash_json(member.value));
      }
      break;
  }
  return mix(hash, std::to_underlying(value.kind));
}

const JsonNode* find_repeat(const std::vector<HashedValue>& sorted) {
  std::size_t first_alike = 0;
  for (std::size_t later = 1; later < sorted.size(); ++later) {
    const auto [hash, item] = sorted[later];
    if (hash != sorted[first_alike].first) first_alike = later;
    for (std::size_t earlier = first_alike; earlier < later; ++earlier) {
      if (json_equal(*sorted[earlier].second, *item)) return item;
    }
  }
  return nullptr;
}

}  // namespace

const JsonNode* find_repeated_item(const JsonNode& array, std::vector<HashedValue>& scratch) {
  scratch.clear();
  for (const JsonNode& item : array.items()) scratch.emplace_back(hash_json(item), &item);
  std::ranges::sort(scratch);
  return find_repeat(scratch);
}

ValueSet::ValueSet(std::vector<const JsonNode*> values) : values_(std::move(values)) {
  std::vector<std::string> texts;
  for (const JsonNode* value : values_) {
    if (value->kind == JsonKind::string) texts.push_back(value->text());
    by_hash_.emplace_back(hash_json(*value), value);
  }
  texts_ = TextIndex(std::move(texts));
  std::ranges::sort(by_hash_);
}

bool ValueSet::has_repeat() const {
  return find_repeat(by_hash_) != nullptr;
}

bool ValueSet::contains(const JsonNode& value) const {
  if (value.kind == JsonKind::string && !value.escaped) {
    return contains_text(value.raw().substr(1, value.size - 2));
  }
  return std::ranges::any_of(
      std::ranges::equal_range(by_hash_, hash_json(value), {}, &HashedValue::first),
      [&value](const HashedValue& member) { return json_equal(*member.second, value); });
}

}  // namespace headgate
