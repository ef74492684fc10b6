#pragma once

#include <cstdint>
#include <optional>
#include <set>
#include <string>
#include <tuple>
#include <vector>

#include "catalog/ledger.h"

// A table as the documentation describes it, with no files, indexes or deletes: it keeps every
// record that was ever sent, and works out each answer from all of them.

namespace headgate::model {

struct Record {
  int key = 0;
  int version = 0;
  int amount = 0;
  bool is_delete = false;
  /// No other record has it.
  int serial = 0;

  bool was_rejected = false;
  /// The replay that landed it, unless that has been undone.
  LoadId replay = 0;
};

struct Load {
  LoadId id = 0;
  std::string path;
  std::string bytes;
  Micros time = 0;
  Micros landed_at = 0;
  std::vector<Record> records;
  std::optional<Floor> floor;
  bool replaces_file = false;
  bool is_undone = false;

  /// A load of nothing but rejects has not landed until one of them is replayed.
  [[nodiscard]] bool has_landed() const;
};

struct Row {
  LoadId load = 0;
  int ordinal = 0;
  LoadId replay = 0;
  int serial = 0;
  int amount = 0;
  bool is_delete = false;

  auto operator<=>(const Row&) const = default;
};

/// A load and an ordinal.
using Place = std::pair<LoadId, int>;

struct Table {
  bool has_key = false;
  bool has_order_by = false;
  /// Those that were committed, oldest first. A replay is one with no records.
  std::vector<Load> loads;

  /// Rows and deletes.
  [[nodiscard]] std::set<Row> winners() const;
  [[nodiscard]] std::set<Row> rows() const;
  [[nodiscard]] std::set<Place> open_rejects() const;
  [[nodiscard]] const Load* last_landed(const std::string& path) const;
  [[nodiscard]] std::uint64_t winners_landed_by(LoadId load) const;

  void undo(LoadId id);

 private:
  [[nodiscard]] bool is_eligible(const Load& load) const;
};

}  // namespace headgate::model
