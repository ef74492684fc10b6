#include "value/json_scanner.h"

#include <algorithm>
#include <functional>
#include <string>
#include <vector>

#include "value/hex_digits.h"
#include "value/json_tokens.h"

namespace headgate {
namespace {

/// The value of the `\uXXXX` at `at`; negative if there is none.
[[gnu::always_inline]] inline std::int32_t code_unit_at(const char* at) {
  return at[0] == '\\' && at[1] == 'u' ? value_of_four_hex_digits(at + 2) : -1;
}

JsonNode leaf(const char* begin, const char* end, JsonKind kind, bool escaped = false) {
  return {.begin = begin,
          .size = static_cast<std::uint32_t>(end - begin),
          .node_count = 1,
          .child_count = 0,
          .kind = kind,
          .escaped = escaped};
}

/// One of 64 bits. Names that are the same get the same bit, and an escaped one gets them all.
std::uint64_t name_bit(const JsonNode& name) {
  if (name.escaped) return ~std::uint64_t{0};
  const std::uint64_t mixed =
      name.size + (read_unaligned<std::uint8_t>(name.begin + 1) << 8) +
      (std::uint64_t{read_unaligned<std::uint16_t>(name.begin + name.size - 2)} << 16);
  return std::uint64_t{1} << ((mixed * 0x9E37'79B9'7F4A'7C15U) >> 58);
}

/// For few names, none escaped.
const char* repeated_name_by_pairs(const JsonNode& object) {
  for (const auto later : object.members()) {
    for (auto earlier = object.members().begin(); earlier.at != &later.name; ++earlier) {
      if (earlier.at->raw() == later.name.raw()) return later.name.begin;
    }
  }
  return nullptr;
}

const char* repeated_name_by_sorting(const JsonNode& object) {
  struct Name {
    std::size_t hash;
    const JsonNode* node;
  };
  std::string scratch;
  std::vector<Name> names;
  names.reserve(object.child_count);
  for (const auto member : object.members()) {
    names.push_back({std::hash<std::string_view>{}(member.name.text(scratch)), &member.name});
  }
  const auto before = [](const Name& left, const Name& right) {
    return left.hash != right.hash ? left.hash < right.hash
                                   : left.node->text() < right.node->text();
  };
  std::ranges::sort(names, before);
  const auto twin = std::ranges::adjacent_find(names, std::not_fn(before));
  return twin == names.end() ? nullptr : std::max(twin[0].node->begin, twin[1].node->begin);
}

}  // namespace

std::string_view describe(JsonFault fault) {
  switch (fault) {
    case JsonFault::expected_value:
      return "expected a value";
    case JsonFault::expected_name:
      return "expected a name in double quotes";
    case JsonFault::expected_colon:
      return "expected a colon";
    case JsonFault::expected_comma:
      return "expected a comma or a closing bracket";
    case JsonFault::bad_escape:
      return "a backslash begins no escape";
    case JsonFault::open_string:
      return "a string does not close, or holds a control character";
    case JsonFault::too_deep:
      return "nesting is past the limit of 128 levels";
    case JsonFault::trailing_text:
      return "text follows the value";
    case JsonFault::lone_surrogate:
      return "an escape gives only half of a character";
    case JsonFault::repeated_name:
      return "an object has the same name twice";
  }
  std::unreachable();
}

[[gnu::always_inline]] inline const char* JsonScanner::skip_spaces(const char* at) {
  return skip_json_spaces(at, may_span_lines_);
}

[[gnu::always_inline]] inline JsonScanner::Cursor JsonScanner::scan_string(Cursor cursor,
                                                                           const char* quote) {
  const bool escaped = *quote != '"';
  if (escaped) [[unlikely]] {
    quote = skip_escapes(quote);
    if (quote == nullptr) return {};
  }
  *cursor.node = leaf(cursor.at, quote + 1, JsonKind::string, escaped);
  return {.at = quote + 1, .node = cursor.node + 1};
}

[[gnu::always_inline]] inline JsonScanner::Cursor JsonScanner::scan_value(Cursor cursor,
                                                                          int depth) {
  const char* const at = cursor.at;
  if (*at == '"') return scan_string(cursor, find_string_stop(at + 1));
  if (*at == '{') return scan_object(cursor, depth + 1);
  if (*at == '[') return scan_array(cursor, depth + 1);
  const char* end = nullptr;
  JsonKind kind = JsonKind::number;
  if (*at <= '9') {
    end = skip_json_number(at);
  } else if (const unsigned length = boolean_length(at); length != 0) {
    end = at + length;
    kind = JsonKind::boolean;
  } else if (std::string_view(at, 4) == "null") {
    end = at + 4;
    kind = JsonKind::null;
  }
  if (end == nullptr) [[unlikely]]
    return stop(JsonFault::expected_value, at);
  *cursor.node = leaf(at, end, kind);
  return {.at = end, .node = cursor.node + 1};
}

JsonScanner::Cursor JsonScanner::scan_array(Cursor cursor, int depth) {
  if (depth > json_depth_max) return stop(JsonFault::too_deep, cursor.at);
  const char* const begin = cursor.at;
  const std::size_t index = cursor.node++ - nodes_.data();
  std::uint32_t count = 0;
  cursor.at = skip_spaces(begin + 1);
  for (bool more = *cursor.at != ']'; more; ++count) {
    if (cursor.node >= room_end_) [[unlikely]]
      cursor.node = make_room(cursor.node);
    cursor = scan_value(cursor, depth);
    if (cursor.at == nullptr) return {};
    cursor.at = skip_spaces(cursor.at);
    more = *cursor.at == ',';
    if (more) cursor.at = skip_spaces(cursor.at + 1);
  }
  if (*cursor.at != ']') return stop(JsonFault::expected_comma, cursor.at);
  JsonNode& array = nodes_[index];
  array = leaf(begin, ++cursor.at, JsonKind::array);
  array.node_count = cursor.node - &array;
  array.child_count = count;
  return cursor;
}

JsonScanner::Cursor JsonScanner::scan_object(Cursor cursor, int depth) {
  if (depth > json_depth_max) return stop(JsonFault::too_deep, cursor.at);
  const char* const begin = cursor.at;
  const std::size_t index = cursor.node++ - nodes_.data();
  std::uint32_t count = 0;
  std::uint64_t name_bits = 0;
  std::uint64_t shared_bits = 0;
  cursor.at = skip_spaces(begin + 1);
  for (bool more = *cursor.at != '}'; more; ++count) {
    if (cursor.node >= room_end_) [[unlikely]]
      cursor.node = make_room(cursor.node);
    if (*cursor.at != '"') return stop(JsonFault::expected_name, cursor.at);
    std::uint8_t& usual_size = name_sizes_[next_name_++];
    const char* const quote = find_string_stop(cursor.at + 1, cursor.at + (usual_size & 0x3F));
    usual_size = static_cast<std::uint8_t>(quote - cursor.at);
    cursor = scan_string(cursor, quote);
    if (cursor.at == nullptr) return {};
    const std::uint64_t bit = name_bit(cursor.node[-1]);
    shared_bits |= name_bits & bit;
    name_bits |= bit;
    cursor.at = skip_spaces(cursor.at);
    if (*cursor.at != ':') return stop(JsonFault::expected_colon, cursor.at);
    cursor.at = skip_spaces(cursor.at + 1);
    cursor = scan_value(cursor, depth);
    if (cursor.at == nullptr) return {};
    cursor.at = skip_spaces(cursor.at);
    more = *cursor.at == ',';
    if (more) cursor.at = skip_spaces(cursor.at + 1);
  }
  if (*cursor.at != '}') return stop(JsonFault::expected_comma, cursor.at);
  JsonNode& object = nodes_[index];
  object = leaf(begin, ++cursor.at, JsonKind::object);
  object.node_count = cursor.node - &object;
  object.child_count = count;
  if (shared_bits != 0) look_for_repeated_name(object);
  return cursor;
}

const char* JsonScanner::scan(const char* at, int depth, std::size_t family) {
  next_name_ = static_cast<std::uint8_t>(family * 37);
  if (nodes_.empty()) [[unlikely]]
    make_room(nodes_.data());
  fault_at_ = nullptr;
  may_span_lines_ = false;
  return scan_value({.at = at, .node = nodes_.data()}, depth).at;
}

bool JsonScanner::scan_whole(std::string_view text, int depth, std::size_t family) {
  const char* end = scan(skip_spaces(std::to_address(text.begin())), depth, family);
  if (end == nullptr) return false;
  end = skip_spaces(end);
  if (end != std::to_address(text.end())) stop(JsonFault::trailing_text, end);
  return fault_at_ == nullptr;
}

/// From a string's first backslash or control character to its closing quote.
const char* JsonScanner::skip_escapes(const char* at) {
  for (; *at != '"'; at = find_string_stop(at)) {
    if (*at != '\\') return stop(JsonFault::open_string, at).at;
    const char letter = at[1];
    if (letter == '"' || letter == 'n' || letter == '\\' || letter == '/' || letter == 't' ||
        letter == 'r' || letter == 'b' || letter == 'f') {
      at += 2;
      continue;
    }
    std::int32_t unit = code_unit_at(at);
    if (unit < 0) return stop(JsonFault::bad_escape, at).at;
    for (; unit >= 0; unit = code_unit_at(at)) {
      if ((unit & 0xF800) == 0xD800) [[unlikely]] {
        const bool is_pair = unit < 0xDC00 && code_unit_at(at + 6) >> 10 == 0xDC00 >> 10;
        if (!is_pair) note(JsonFault::lone_surrogate, at);
        if (is_pair) at += 6;
      }
      at += at[6] == ' ' ? 7 : 6;
    }
  }
  return at;
}

JsonNode* JsonScanner::make_room(JsonNode* next) {
  const std::size_t used = next - nodes_.data();
  nodes_.resize(std::max<std::size_t>(64, nodes_.size() * 2));
  room_end_ = nodes_.end() - 2;
  return nodes_.data() + used;
}

void JsonScanner::look_for_repeated_name(const JsonNode& object) {
  bool by_pairs = object.child_count <= 32;
  for (const auto member : object.members()) by_pairs = by_pairs && !member.name.escaped;
  const char* const name =
      by_pairs ? repeated_name_by_pairs(object) : repeated_name_by_sorting(object);
  if (name != nullptr) note(JsonFault::repeated_name, name);
}

JsonScanner::Cursor JsonScanner::stop(JsonFault fault, const char* at) {
  fault_ = fault;
  fault_at_ = at;
  return {};
}

void JsonScanner::note(JsonFault fault, const char* at) {
  if (fault_at_ == nullptr) stop(fault, at);
}

}  // namespace headgate
