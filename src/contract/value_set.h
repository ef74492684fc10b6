#pragma once

#include <cstdint>
#include <span>
#include <string_view>
#include <utility>
#include <vector>

#include "contract/text_index.h"
#include "value/json.h"

namespace headgate {

/// A value, after a hash that is the same for all that json_equal() takes for one.
using HashedValue = std::pair<std::uint64_t, const JsonNode*>;

/// An item of `array` that equals an earlier one, or null. `scratch` is memory to reuse.
[[nodiscard]] const JsonNode* find_repeated_item(const JsonNode& array,
                                                 std::vector<HashedValue>& scratch);

/// The values of an `enum` or a `const`. It views the contract's nodes.
class ValueSet {
 public:
  explicit ValueSet(std::vector<const JsonNode*> values);

  [[nodiscard]] std::span<const JsonNode* const> values() const { return values_; }
  [[nodiscard]] bool has_repeat() const;
  [[nodiscard]] bool contains(const JsonNode& value) const;
  /// Unless it is empty, `text` must be followed by `padding_bytes`.
  [[nodiscard]] bool contains_text(std::string_view text) const {
    return texts_.find(text) != TextIndex::absent;
  }

 private:
  std::vector<const JsonNode*> values_;
  TextIndex texts_;
  std::vector<HashedValue> by_hash_;
};

}  // namespace headgate
