#include "load/given_keys.h"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <optional>
#include <ranges>

#include "load/erased_keys.h"
#include "value/json_document.h"
#include "value/text.h"

namespace headgate {
namespace {

bool is_word_byte(std::string_view text, std::size_t at) {
  return at < text.size() && std::isalnum(static_cast<unsigned char>(text[at])) != 0;
}

bool has_word(std::string_view text, std::string_view word) {
  for (auto at = text.find(word); at != std::string_view::npos; at = text.find(word, at + 1)) {
    if (!is_word_byte(text, at - 1) && !is_word_byte(text, at + word.size())) return true;
  }
  return false;
}

std::unexpected<Error> wrong_key(const Contract& contract, std::string_view fault) {
  std::string form;
  for (const std::size_t column : contract.primary_key) {
    form += fmt::format(" --key {}=VALUE", printable(contract.columns[column].name));
  }
  return fail(Errc::usage, fmt::format("{} Give a key as{}.", fault, form));
}

/// Puts `arguments` in the order of the primary key, without their columns' names.
Result<std::vector<std::string>> values_of(const Contract& contract,
                                           std::span<const std::string> arguments) {
  const auto& key = contract.primary_key;
  std::vector<std::optional<std::string>> values(key.size());
  for (std::size_t index = 0; index < arguments.size(); ++index) {
    std::string_view value = arguments[index];
    std::size_t part = index;
    const std::size_t equals = value.find('=');
    const auto named = equals == std::string_view::npos
                           ? std::nullopt
                           : contract.find_field(value.substr(0, equals));
    if (named) {
      part = static_cast<std::size_t>(std::ranges::find(key, *named) - key.begin());
      if (part == key.size()) {
        return wrong_key(contract, fmt::format("{} is not a column of the primary key.",
                                               quoted(contract.columns[*named].name)));
      }
      value.remove_prefix(equals + 1);
    }
    if (values[part]) return wrong_key(contract, "a column of the key is given twice.");
    values[part] = value;
  }
  std::vector<std::string> texts;
  texts.reserve(values.size());
  for (const auto& value : values) texts.push_back(value.value_or(""));
  return texts;
}

/// The key is read as JSON, so that it does not depend on how the table's CSV is written.
std::optional<Digest> digest_of(const Table& table, std::span<const std::string> values) {
  std::string record;
  JsonDocument document;
  for (std::size_t part = 0; part < values.size(); ++part) {
    const Column& column = table.contract->columns[table.contract->primary_key[part]];
    if (!is_utf8(values[part])) return std::nullopt;
    record += record.empty() ? '{' : ',';
    append_json_string(record, column.name);
    record += ':';
    const bool is_string = column.type == ColumnType::text || column.type == ColumnType::date ||
                           column.type == ColumnType::instant;
    if (!is_string && document.parse(values[part])) {
      record += document.root().raw();
    } else {
      append_json_string(record, values[part]);
    }
  }
  record += '}';
  const std::string_view view = record;
  return key_digests(table, {.format = FileFormat::json}, {&view, 1}).front();
}

}  // namespace

bool GivenKey::appears_in(std::string_view text) const {
  return std::ranges::all_of(values, [&](const auto& value) { return has_word(text, value); });
}

Result<std::vector<GivenKey>> parse_keys(const Table& table,
                                         std::span<const std::string> arguments) {
  const Contract& contract = *table.contract;
  const std::size_t width = contract.primary_key.size();
  if (arguments.empty() || arguments.size() % width != 0) {
    return wrong_key(contract, "each column of the primary key needs a value.");
  }
  std::vector<GivenKey> keys;
  for (const auto of_one_key : arguments | std::views::chunk(width)) {
    std::vector<std::string> values = HG_TRY(values_of(contract, of_one_key));
    const auto digest = digest_of(table, values);
    if (!digest) {
      return wrong_key(contract,
                       "a value does not fit its column. Write numbers as in JSON, and "
                       "dates and times as in RFC 3339.");
    }
    if (std::ranges::contains(keys, *digest, &GivenKey::digest)) continue;
    keys.push_back({.digest = *digest, .values = std::move(values)});
  }
  return keys;
}

}  // namespace headgate
