#include "work/settings.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <filesystem>
#include <map>
#include <mutex>
#include <set>
#include <span>

#include "base/secrets.h"
#include "base/whole_number.h"
#include "contract/keywords.h"
#include "value/json_document.h"
#include "value/text.h"

namespace headgate {
namespace {

struct Unit {
  std::string_view name;
  std::int64_t size;
};

constexpr auto time_units = std::to_array<Unit>({{"w", 7 * micros_in_day},
                                                 {"d", micros_in_day},
                                                 {"h", micros_in_hour},
                                                 {"m", micros_in_minute},
                                                 {"s", micros_in_second},
                                                 {"ms", 1000}});
constexpr auto size_units = std::to_array<Unit>({{"", 1},
                                                 {"b", 1},
                                                 {"kb", 1000},
                                                 {"mb", 1'000'000},
                                                 {"gb", 1'000'000'000},
                                                 {"tb", 1'000'000'000'000},
                                                 {"kib", 1 << 10},
                                                 {"mib", 1 << 20},
                                                 {"gib", 1 << 30},
                                                 {"tib", std::int64_t{1} << 40}});

/// Adds up numbers that are each followed by a unit.
std::optional<std::int64_t> parse_amount(std::string_view text, std::span<const Unit> units) {
  // Far from overflow, even once it has been added to a time.
  constexpr double amount_max = 1e17;
  if (text == "0") return 0;
  if (trim_spaces(text).empty()) return std::nullopt;
  double sum = 0;
  while (!(text = trim_spaces(text)).empty()) {
    double count = 0;
    const auto [end, error] =
        std::from_chars(text.begin(), text.end(), count, std::chars_format::fixed);
    text = trim_spaces({end, text.end()});
    const std::string_view name = text.substr(0, text.find_first_of("0123456789 "));
    const auto unit = std::ranges::find(units, name, &Unit::name);
    if (error != std::errc() || count < 0 || unit == units.end()) return std::nullopt;
    sum += count * static_cast<double>(unit->size);
    text.remove_prefix(name.size());
  }
  return sum <= amount_max ? std::optional(static_cast<std::int64_t>(sum)) : std::nullopt;
}

std::optional<std::string> scalar_text(const JsonNode& node) {
  if (node.kind == JsonKind::string) return node.text();
  if (node.kind != JsonKind::number && node.kind != JsonKind::boolean) return std::nullopt;
  return std::string(node.raw());
}

}  // namespace

Result<Micros> parse_duration(std::string_view text) {
  if (const auto span = parse_amount(text, time_units)) return *span;
  return fail(Errc::usage,
              fmt::format("{} is not a length of time such as 30s, 5m, 1h or 7d.", enquote(text)));
}

std::string format_duration(Micros span) {
  const auto units = std::span(time_units).subspan(1);
  const auto first = std::ranges::find_if(units, [&](Unit unit) { return unit.size <= span; });
  if (first == units.end()) return "0s";
  std::string text = fmt::format("{}{}", span / first->size, first->name);
  if (first->size > micros_in_second && span % first->size >= first[1].size) {
    text += fmt::format("{}{}", span % first->size / first[1].size, first[1].name);
  }
  return text;
}

struct Settings::Document {
  struct Reading {
    std::string prefix;
    std::set<std::string> asked;
  };

  JsonDocument json;
  std::string place;
  std::string folder;
  std::mutex mutex;
  std::map<const JsonNode*, Reading> readings;
};

Settings::Settings(std::shared_ptr<Document> document, const JsonNode* object, std::string prefix)
    : document_(std::move(document)), object_(object), prefix_(std::move(prefix)) {
  const std::scoped_lock lock(document_->mutex);
  document_->readings[object_].prefix = prefix_;
}

Result<Settings> Settings::of(const Definition& definition) {
  const std::string place = definition.name == definition.kind
                                ? definition.kind
                                : definition.kind + ' ' + printable(definition.name);
  return parse(definition.body, place, definition.folder);
}

Result<Settings> Settings::parse(std::string_view json, std::string place, std::string folder) {
  auto document = std::make_shared<Document>();
  if (const Status parsed = document->json.parse(json); !parsed) {
    return fail(Errc::usage, fmt::format("{}: {}", place, parsed.error().message));
  }
  const JsonNode& root = document->json.root();
  if (root.kind != JsonKind::object) {
    return fail(Errc::usage, fmt::format("{}: give names and their values.", place));
  }
  document->place = std::move(place);
  document->folder = std::move(folder);
  return Settings(std::move(document), &root, "");
}

const JsonNode* Settings::node(std::string_view key) const {
  const std::scoped_lock lock(document_->mutex);
  document_->readings[object_].asked.emplace(key);
  const JsonNode* value = object_->find(key);
  return value != nullptr && value->kind != JsonKind::null ? value : nullptr;
}

bool Settings::has(std::string_view key) const {
  return node(key) != nullptr;
}

std::vector<std::string> Settings::keys() const {
  std::vector<std::string> keys;
  for (const auto& member : object_->members()) keys.push_back(member.name.text());
  return keys;
}

Result<std::optional<std::string>> Settings::text(std::string_view key) const {
  const JsonNode* value = node(key);
  if (value == nullptr) return std::nullopt;
  if (auto text = scalar_text(*value)) return text;
  return invalid(key, "give one text.");
}

Result<std::string> Settings::required_text(std::string_view key) const {
  std::string value = HG_TRY(text(key)).value_or("");
  if (!value.empty()) return value;
  for (const std::string& other : keys()) {
    if (closest_spelling(other, std::span(&key, 1))) {
      return invalid(key, fmt::format("it is missing. Is {} a misspelling of it?", enquote(other)));
    }
  }
  return invalid(key, "it is missing.");
}

Result<std::string> Settings::choice(std::string_view key,
                                     const std::vector<std::string_view>& choices) const {
  std::string value = HG_TRY(text(key)).value_or(std::string(choices.front()));
  if (std::ranges::contains(choices, value)) return value;
  return invalid(key,
                 fmt::format("{} is not one of {}.", enquote(value), fmt::join(choices, ", ")));
}

Result<std::vector<std::string>> Settings::texts(std::string_view key) const {
  const JsonNode* value = node(key);
  std::vector<std::string> texts;
  const auto add = [&](const JsonNode& item) -> Status {
    auto text = scalar_text(item);
    if (!text) return invalid(key, "give a list of texts.");
    texts.push_back(*std::move(text));
    return {};
  };
  if (value != nullptr && value->kind == JsonKind::array) {
    for (const JsonNode& item : value->items()) HG_TRY(add(item));
  } else if (value != nullptr) {
    HG_TRY(add(*value));
  }
  return texts;
}

Result<std::optional<bool>> Settings::flag(std::string_view key) const {
  const JsonNode* value = node(key);
  if (value == nullptr) return std::nullopt;
  if (value->kind != JsonKind::boolean) return invalid(key, "give true or false.");
  return value->is_true();
}

Result<std::optional<std::int64_t>> Settings::integer(std::string_view key,
                                                      std::int64_t least) const {
  const auto value = HG_TRY(text(key));
  if (!value) return std::nullopt;
  if (const auto number = parse_whole<std::int64_t>(*value); number >= least) return number;
  return invalid(key, fmt::format("give a whole number from {} up.", least));
}

Result<std::optional<std::uint64_t>> Settings::size(std::string_view key) const {
  const auto value = HG_TRY(text(key));
  if (!value) return std::nullopt;
  if (const auto bytes = parse_amount(fold_case(*value), size_units)) return *bytes;
  return invalid(key, fmt::format("{} is not a size such as 64MB.", enquote(*value)));
}

Result<std::optional<Micros>> Settings::duration(std::string_view key) const {
  const auto value = HG_TRY(text(key));
  if (!value) return std::nullopt;
  const auto span = parse_duration(*value);
  if (!span) return invalid(key, span.error().message);
  return *span;
}

Result<std::optional<Settings>> Settings::part(std::string_view key) const {
  const JsonNode* value = node(key);
  if (value == nullptr) return std::nullopt;
  if (value->kind != JsonKind::object) return invalid(key, "give names and their values.");
  return Settings(document_, value, fmt::format("{}{}.", prefix_, printable(key)));
}

Result<std::vector<Settings>> Settings::parts(std::string_view key) const {
  const JsonNode* value = node(key);
  std::vector<Settings> parts;
  if (value == nullptr) return parts;
  if (value->kind != JsonKind::array) {
    if (auto only = HG_TRY(part(key))) parts.push_back(*std::move(only));
    return parts;
  }
  for (const JsonNode& item : value->items()) {
    if (item.kind != JsonKind::object) return invalid(key, "each item needs names and values.");
    parts.push_back({document_, &item, fmt::format("{}{}[{}].", prefix_, key, parts.size())});
  }
  return parts;
}

Result<std::string> Settings::resolve_path(std::string_view path) const {
  std::error_code ignored;
  const std::filesystem::path joined =
      std::filesystem::path(document_->folder) / HG_TRY(expand_variables(path));
  std::string resolved = std::filesystem::absolute(joined, ignored).lexically_normal().string();
  if (resolved.size() > 1 && resolved.ends_with('/')) resolved.pop_back();
  return resolved;
}

std::unexpected<Error> Settings::invalid(std::string_view key, std::string_view why) const {
  return fail(Errc::usage,
              redact(fmt::format("{}: {}{}: {}", document_->place, prefix_, printable(key), why)));
}

Status Settings::finish() const {
  const std::scoped_lock lock(document_->mutex);
  for (const auto& [object, reading] : document_->readings) {
    if (object < object_ || object >= object_ + object_->node_count) continue;
    for (const auto& member : object->members()) {
      const std::string key = member.name.text();
      if (reading.asked.contains(key)) continue;
      const std::vector<std::string_view> known(reading.asked.begin(), reading.asked.end());
      const auto near = closest_spelling(key, known);
      const std::string hint =
          near ? fmt::format("Did you mean {}?", *near)
               : fmt::format("The keys here are {}.", fmt::join(reading.asked, ", "));
      return fail(Errc::usage, fmt::format("{}: {}{}: there is no such key. {}", document_->place,
                                           reading.prefix, printable(key), hint));
    }
  }
  return {};
}

}  // namespace headgate
