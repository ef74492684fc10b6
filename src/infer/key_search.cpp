#include "infer/key_search.h"

#include <algorithm>
#include <array>
#include <functional>
#include <span>
#include <string>

#include "contract/column_names.h"

namespace headgate {
namespace {

constexpr std::size_t candidates_max = 8;
/// Among fewer rows, an ordinary column is too often unique by chance.
constexpr std::uint64_t convincing_rows = 100;
/// These bound the search for a composite key: 680 combinations, and 128 MiB of hashes.
constexpr std::size_t parts_max = 16;
constexpr std::size_t part_hashes_max = std::size_t{1} << 24;

bool is_named_like_key(const std::string& name) {
  static constexpr auto words = std::to_array<std::string_view>(
      {"id", "key", "uuid", "guid", "code", "sku", "ref", "no", "nr"});
  const std::string form = header_form(name);
  return std::ranges::contains(words, form.substr(form.rfind('_') + 1)) || name.ends_with("Id") ||
         name.ends_with("ID");
}

bool could_be_key(const Column& column) {
  // A data frame's unnamed index is unique, but it starts again in the next file.
  if (column.name == "column 1" || column.name == "Unnamed: 0") return false;
  return column.type == ColumnType::integer || column.type == ColumnType::text ||
         column.type == ColumnType::date ||
         (column.type == ColumnType::decimal && column.scale == 0);
}

/// The likeliest first.
std::vector<std::vector<std::size_t>> likely_keys(const std::vector<Column>& columns,
                                                  std::uint64_t rows) {
  std::vector<std::vector<std::size_t>> keys;
  const auto consider = [&](std::vector<std::size_t> key) {
    const auto is_fit = [&](std::size_t at) {
      return at < columns.size() && could_be_key(columns[at]);
    };
    if (std::ranges::all_of(key, is_fit) && !std::ranges::contains(keys, key)) {
      keys.push_back(std::move(key));
    }
  };
  for (std::size_t at = 0; at < columns.size(); ++at) {
    if (header_form(columns[at].name) == "id") consider({at});
  }
  for (std::size_t at = 0; at < columns.size() && keys.size() < candidates_max / 2; ++at) {
    if (is_named_like_key(columns[at].name)) consider({at});
  }
  if (rows > 1) consider({0});
  if (rows > 1 && is_named_like_key(columns[0].name) && columns.size() > 2) consider({0, 1});
  for (std::size_t at = 0; at < columns.size() && rows >= convincing_rows; ++at) {
    if (keys.size() < candidates_max) consider({at});
  }
  return keys;
}

/// The columns likeliest to be part of a key, as many as the limits allow.
std::vector<std::size_t> likely_parts(const std::vector<Column>& columns, std::uint64_t rows) {
  std::vector<std::size_t> parts;
  for (const bool is_named : {true, false}) {
    for (std::size_t at = 0; at < columns.size(); ++at) {
      const Column& column = columns[at];
      const bool is_fit = could_be_key(column) || column.type == ColumnType::instant;
      if (is_fit && is_named_like_key(column.name) == is_named) parts.push_back(at);
    }
  }
  const std::size_t affordable = rows == 0 ? 0 : part_hashes_max / rows;
  parts.resize(affordable < 2 ? 0 : std::min({parts.size(), parts_max, affordable}));
  return parts;
}

std::uint64_t hash_of(const ColumnValues& values, std::size_t row) {
  const std::hash<std::string_view> hash;
  if (values.type == ColumnType::text) return hash(values.texts[row]);
  if (values.type != ColumnType::decimal) return values.integers[row];
  return hash({reinterpret_cast<const char*>(&values.decimals[row]), sizeof(Int128)});
}

}  // namespace

KeySearch::KeySearch(const Contract& contract, std::uint64_t rows) {
  for (std::vector<std::size_t>& key : likely_keys(contract.columns, rows)) {
    if (rows == 0 || (candidates_.size() + 1) * rows > hashes_max) break;
    candidates_.emplace_back().columns = std::move(key);
  }
  for (const std::size_t column : likely_parts(contract.columns, rows)) {
    parts_.emplace_back().column = column;
  }
}

void KeySearch::Candidate::rule_out() {
  is_unique = false;
  hashes = {};
}

void KeySearch::Candidate::check() {
  std::ranges::sort(hashes.begin() + checked, hashes.end());
  std::ranges::inplace_merge(hashes, hashes.begin() + checked);
  checked = hashes.size();
  if (std::ranges::adjacent_find(hashes) != hashes.end()) rule_out();
}

void KeySearch::keep_parts(const Batch& rows) {
  const std::scoped_lock lock(parts_mutex_);
  std::erase_if(parts_, [&rows](const HashedColumn& part) {
    return std::ranges::contains(rows.columns[part.column].present, 0);
  });
  for (HashedColumn& part : parts_) {
    for (std::size_t row = 0; row < rows.size(); ++row) {
      part.hashes.push_back(hash_of(rows.columns[part.column], row));
    }
  }
}

void KeySearch::add(const Batch& rows) {
  keep_parts(rows);
  for (Candidate& candidate : candidates_) {
    const std::scoped_lock lock(candidate.mutex);
    for (const std::size_t column : candidate.columns) {
      if (std::ranges::contains(rows.columns[column].present, 0)) candidate.rule_out();
    }
    if (!candidate.is_unique) continue;
    for (std::size_t row = 0; row < rows.size(); ++row) {
      std::uint64_t hash = 0;
      for (const std::size_t column : candidate.columns) {
        hash = combine_hashes(hash, hash_of(rows.columns[column], row));
      }
      candidate.hashes.push_back(hash);
    }
    // Most candidates fail early, and checking at each doubling frees their memory then.
    if (candidate.hashes.size() >= 2 * candidate.checked) candidate.check();
  }
}

std::vector<std::size_t> KeySearch::finish() {
  for (Candidate& candidate : candidates_) {
    if (candidate.is_unique) candidate.check();
    if (candidate.is_unique) return candidate.columns;
  }
  return find_composite_key(parts_);
}

}  // namespace headgate
