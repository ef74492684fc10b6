#pragma once

#include <deque>
#include <span>
#include <string_view>
#include <vector>

#include "contract/contract.h"
#include "contract/schema.h"

namespace headgate {

/// The subschemas that every value of a column must pass unless it is null: its own, and those
/// that it reaches through `$ref`, `allOf`, and a choice between one thing and null. Together they
/// give the column its type and settings, the outermost first.
class Layers {
 public:
  explicit Layers(const Schema& column);

  [[nodiscard]] std::span<const Schema* const> schemas() const { return schemas_; }
  /// The outermost value of a keyword, or null.
  [[nodiscard]] const JsonNode* find(std::string_view keyword) const;
  /// The types that all allow, without null.
  [[nodiscard]] TypeSet types() const;

  /// What is left to check once a value has the column's type; null if nothing is. It is kept in
  /// `store`.
  [[nodiscard]] const Schema* remaining_rules(const Column& column,
                                              std::deque<Schema>& store) const;

 private:
  std::vector<const Schema*> schemas_;
};

}  // namespace headgate
