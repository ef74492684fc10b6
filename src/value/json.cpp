#include "value/json.h"

#include <fmt/format.h>
#include <utf8proc.h>

#include <algorithm>
#include <vector>

#include "value/hex_digits.h"
#include "value/numbers.h"

namespace headgate {
namespace {

/// Takes the four digits of a `\u` escape.
utf8proc_int32_t take_code_unit(std::string_view& text) {
  const std::int32_t unit = value_of_four_hex_digits(text.begin());
  text.remove_prefix(4);
  return unit;
}

utf8proc_int32_t take_code_point(std::string_view& text) {
  const utf8proc_int32_t high = take_code_unit(text);
  if (high < 0xD800 || high > 0xDBFF || !text.starts_with("\\u")) return high;
  text.remove_prefix(2);
  return 0x10000 + ((high & 0x3FF) << 10) + (take_code_unit(text) & 0x3FF);
}

constexpr std::string_view escape_letters = "\"\\bfnrt/";
constexpr std::string_view escaped_characters = "\"\\\b\f\n\r\t/";

using NamedValue = std::pair<std::string, const JsonNode*>;

std::vector<NamedValue> sorted_members(const JsonNode& object) {
  std::vector<NamedValue> members;
  members.reserve(object.child_count);
  for (const auto [name, value] : object.members()) members.emplace_back(name.text(), &value);
  std::ranges::sort(members);
  return members;
}

}  // namespace

std::string JsonNode::text() const {
  std::string scratch;
  return std::string(text(scratch));
}

std::string_view JsonNode::unescaped(std::string& scratch) const {
  scratch.resize(size);
  scratch.resize(unescape_json({begin + 1, size - 2}, scratch.data()));
  return scratch;
}

const JsonNode* JsonNode::find(std::string_view name) const {
  if (kind != JsonKind::object) return nullptr;
  std::string scratch;
  for (const Member member : members()) {
    if (member.name.text(scratch) == name) return &member.value;
  }
  return nullptr;
}

bool json_equal(const JsonNode& left, const JsonNode& right) {
  if (left.kind != right.kind || left.child_count != right.child_count) return false;
  if (left.raw() == right.raw()) return true;
  switch (left.kind) {
    case JsonKind::number: {
      const auto first = NumberText::parse(left.raw());
      const auto second = NumberText::parse(right.raw());
      return first && second && std::is_eq(first->compare(*second));
    }
    case JsonKind::string:
      return (left.escaped || right.escaped) && left.text() == right.text();
    case JsonKind::array: {
      auto other = right.items().begin();
      for (const JsonNode& item : left.items()) {
        if (!json_equal(item, *other)) return false;
        ++other;
      }
      return true;
    }
    case JsonKind::object:
      return std::ranges::equal(sorted_members(left), sorted_members(right),
                                [](const NamedValue& a, const NamedValue& b) {
                                  return a.first == b.first && json_equal(*a.second, *b.second);
                                });
    default:
      return false;
  }
}

std::size_t unescape_json(std::string_view inside, char* out) {
  char* next = out;
  while (true) {
    const std::size_t plain = inside.starts_with('\\') ? 0 : inside.copy(next, inside.find('\\'));
    next += plain;
    if (plain == inside.size()) return next - out;
    const char letter = inside[plain + 1];
    inside.remove_prefix(plain + 2);
    if (letter == 'u') {
      next +=
          utf8proc_encode_char(take_code_point(inside), reinterpret_cast<utf8proc_uint8_t*>(next));
    } else {
      *next++ = escaped_characters[escape_letters.find(letter)];
    }
  }
}

void append_json_string(std::string& out, std::string_view text) {
  const auto needs_escape = [](unsigned char c) { return c < ' ' || c == '"' || c == '\\'; };
  out += '"';
  while (true) {
    const std::size_t plain = std::ranges::find_if(text, needs_escape) - text.begin();
    out += text.substr(0, plain);
    if (plain == text.size()) break;
    out += '\\';
    if (const auto known = escaped_characters.find(text[plain]); known != std::string_view::npos) {
      out += escape_letters[known];
    } else {
      out += fmt::format("u{:04x}", int{text[plain]});
    }
    text.remove_prefix(plain + 1);
  }
  out += '"';
}

}  // namespace headgate
