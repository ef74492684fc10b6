#pragma once

#include <map>
#include <span>
#include <vector>

#include "follow/view/view.h"

namespace headgate {

/// Which views read which tables.
class ViewGraph {
 public:
  /// Of the stored views, as their last refresh or definition found them. It runs no SQL.
  [[nodiscard]] static Result<ViewGraph> read(Catalog& catalog);

  /// Adds or replaces views that need not exist yet, and may read each other. Returns their names,
  /// each after those that it reads. A cycle is Errc::refused.
  [[nodiscard]] Result<std::vector<TableName>> add(const Home& home, std::span<const View> views);
  void remove(const TableName& view) { inputs_.erase(view); }

  /// All views, each after those that it reads.
  [[nodiscard]] std::vector<TableName> in_order() const;
  /// The views that read `table`, directly or through others, in the same order.
  [[nodiscard]] std::vector<TableName> readers_of(const TableName& table) const;

 private:
  class Walk;

  std::map<TableName, std::vector<TableName>> inputs_;
};

}  // namespace headgate
