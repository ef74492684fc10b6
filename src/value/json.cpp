#include "value/json.h"

#include <fmt/format.h>
#include <utf8proc.h>

#include <algorithm>
#include <vector>

#include "value/hex_digits.h"
#include "value/numbers.h"

namespace headgate {
namespace {

/// Writes the character of the `\u` escape at `at`, which may be the first of a pair, and moves
/// both on. A text that is not in Latin letters is often nothing else, so the usual sizes need no
/// call.
[[gnu::always_inline]] inline void take_unicode_escape(const char*& at, const char* end,
                                                       char*& out) {
  std::int32_t code = value_of_four_hex_digits(at + 2);
  at += 6;
  if (code >= 0x80 && code < 0x800) {
    *out++ = static_cast<char>(0xC0 | (code >> 6));
    *out++ = static_cast<char>(0x80 | (code & 0x3F));
  } else if (code >= 0x800 && code < 0xD800) {
    *out++ = static_cast<char>(0xE0 | (code >> 12));
    *out++ = static_cast<char>(0x80 | ((code >> 6) & 0x3F));
    *out++ = static_cast<char>(0x80 | (code & 0x3F));
  } else {
    if (code >= 0xD800 && code < 0xDC00 && std::string_view(at, end).starts_with("\\u")) {
      code = 0x10000 + ((code & 0x3FF) << 10) + (value_of_four_hex_digits(at + 2) & 0x3FF);
      at += 6;
    }
    out += utf8proc_encode_char(code, reinterpret_cast<utf8proc_uint8_t*>(out));
  }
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
  const char* const end = inside.end();
  for (const char* at = inside.begin(); at != end;) {
    if (*at == '\\' && at[1] == 'u') {
      take_unicode_escape(at, end, next);
    } else if (*at == '\\') {
      *next++ = escaped_characters[escape_letters.find(at[1])];
      at += 2;
    } else if (at + 1 == end || at[1] == '\\') {
      *next++ = *at++;  // Such as the space between two escaped words.
    } else {
      const std::string_view rest(at, end);
      const std::size_t plain = rest.copy(next, rest.find('\\'));
      next += plain;
      at += plain;
    }
  }
  return next - out;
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
