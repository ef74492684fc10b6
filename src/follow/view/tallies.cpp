#include "follow/view/tallies.h"

#include <cstring>

#include "base/hash.h"
#include "catalog/states.h"
#include "follow/view/definition.h"
#include "table/short_hash.h"

namespace headgate {
namespace {

constexpr std::string_view key_prefix = "tally/";
/// Each is a row that one transaction writes while loads wait.
constexpr std::size_t groups_max = 5000;

std::optional<Int128> number_in(const Cell& cell, int scale) {
  if (cell.kind == Cell::Kind::null) return 0;
  const auto text = NumberText::parse(cell.text);
  if (!text) return {};
  const auto number = to_decimal(*text, decimal_precision_max, scale);
  return number ? std::optional(*number) : std::nullopt;
}

Tallies::Group group_of(const TalliedQuery& query, std::span<const Cell> row) {
  std::string name;
  for (const std::size_t column : query.group_columns) {
    append_json(name, row[column]);
    name += ',';
  }
  Tallies::Group group{.name = hash_block(name).hex()};
  const Cell* cell = row.last(2 * query.scales.size()).data();
  for (const int scale : query.scales) {
    const auto sum = number_in(*cell++, scale);
    const auto count = number_in(*cell++, 0);
    if (!sum || !count) return {.name = group.name};
    group.tallies.push_back({.sum = *sum, .count = *count});
  }
  return group;
}

class TallyTaker final : public ResultWriter {
 public:
  TallyTaker(const TalliedQuery& query, Tallies& tallies, ResultWriter& writer)
      : query_(query), tallies_(tallies), writer_(writer) {}

  Status begin(std::span<const std::string> columns) override {
    own_columns_ = columns.size() - (2 * query_.scales.size());
    return writer_.begin(columns.first(own_columns_));
  }
  Status add(std::span<const Cell> row) override {
    if (tallies_.groups.size() < groups_max) {
      tallies_.groups.push_back(group_of(query_, row));
    } else {
      tallies_.drops_others = true;
    }
    return writer_.add(row.first(own_columns_));
  }
  Status end() override { return writer_.end(); }

 private:
  const TalliedQuery& query_;
  Tallies& tallies_;
  ResultWriter& writer_;
  std::size_t own_columns_ = 0;
};

}  // namespace

Result<std::vector<SumAndCount>> Tallies::find(Catalog& catalog, const TableName& view,
                                               const std::string& group) {
  const std::string bytes =
      HG_TRY(find_state(catalog, job_name_of(view), std::string(key_prefix) + group)).value_or("");
  std::vector<SumAndCount> tallies(bytes.size() / sizeof(SumAndCount));
  if (!tallies.empty())
    std::memcpy(tallies.data(), bytes.data(), tallies.size() * sizeof(SumAndCount));
  return tallies;
}

Status Tallies::run(Session& session, const TalliedQuery& query, std::string_view sql,
                    ResultWriter& writer) {
  if (query.scales.empty()) return session.run(sql, writer);
  TallyTaker taker(query, *this, writer);
  return session.run(sql, taker);
}

Status Tallies::store(Transaction& transaction, const TableName& view) const {
  const std::string owner = job_name_of(view);
  if (drops_others) HG_TRY(remove_states(transaction, owner, key_prefix));
  for (const auto& [name, tallies] : groups) {
    const std::string key = std::string(key_prefix) + name;
    HG_TRY(tallies.empty()
               ? remove_state(transaction, owner, key)
               : put_state(transaction, owner, key, bytes_of(tallies.data(), tallies.size())));
  }
  return {};
}

}  // namespace headgate
