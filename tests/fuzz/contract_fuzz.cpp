// An input is a contract, then perhaps a form feed and a file to hold to it.

#include "contract/checker.h"
#include "contract/ddl.h"
#include "decoding.h"
#include "json_oracle.h"
#include "value/json_document.h"

namespace headgate::fuzz {
namespace {

template <class T>
bool is_accepted(const Result<T>& result) {
  if (result) return true;
  const Error& error = result.error();
  require(error.code == Errc::invalid_contract, "Errc::invalid_contract", error.message);
  require(!error.message.empty() && is_well_formed_utf8(error.message), "a message", error.message);
  return false;
}

std::string verdict(Checker& checker, const Schema& rules, const JsonNode& value) {
  const Violation* violation = checker.check_json(rules, value);
  return violation == nullptr ? "passes" : violation->message;
}

/// Holds `value` and all that is in it to `rules`. What a checker has seen must not sway it.
void check_values(Checker& used, const Schema& rules, const JsonNode& value) {
  for (const JsonNode& node : std::span(&value, std::min(value.node_count, 32U))) {
    Checker fresh;
    const std::string expected = verdict(fresh, rules, node);
    const std::string found = verdict(used, rules, node);
    require(found == expected, expected, found);
  }
}

void try_contract(const Contract& contract, std::string_view file) {
  const std::array table = {std::string("t")};
  for (const std::string_view name : dialect_names) {
    is_accepted(create_table_sql(contract, *find_dialect(name), table));
  }

  JsonDocument values;
  if (values.parse(file.substr(0, file.find('\n'))) || values.parse(contract.text)) {
    Checker checker;
    for (const Column& column : contract.columns) {
      if (column.type != ColumnType::json || column.rules == nullptr) continue;
      check_values(checker, *column.rules, values.root());
    }
  }
  const FileFormat format = file.starts_with('{') ? FileFormat::json : FileFormat::csv;
  if (!file.empty()) decode_every_way(contract, format, file, file.size());
}

}  // namespace
}  // namespace headgate::fuzz

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace headgate::fuzz;
  const std::string_view input = as_text(data, size);
  const std::size_t cut = std::min(input.find('\f'), size);
  const auto contract = headgate::Contract::parse(input.substr(0, cut));
  if (is_accepted(contract)) try_contract(**contract, input.substr(std::min(cut + 1, size)));
  return 0;
}
