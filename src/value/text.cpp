#include "value/text.h"

#include <fmt/format.h>
#include <simdjson.h>
#include <utf8proc.h>

#include <algorithm>
#include <cstdlib>
#include <memory>

namespace headgate {
namespace {

struct Character {
  /// Negative for a byte that begins no character.
  utf8proc_int32_t code;
  std::string_view bytes;
};

const utf8proc_uint8_t* unsigned_bytes(std::string_view text) {
  return reinterpret_cast<const utf8proc_uint8_t*>(text.data());
}

Character take_character(std::string_view& text) {
  utf8proc_int32_t code = -1;
  const auto size = utf8proc_iterate(unsigned_bytes(text), std::ssize(text), &code);
  const Character character{.code = size < 0 ? -1 : code,
                            .bytes = text.substr(0, size < 0 ? 1 : size)};
  text.remove_prefix(character.bytes.size());
  return character;
}

void append_hex_escapes(std::string& out, std::string_view bytes) {
  for (const char byte : bytes) out += fmt::format("\\x{:02X}", static_cast<unsigned char>(byte));
}

char ascii_lower(char c) {
  return c >= 'A' && c <= 'Z' ? static_cast<char>(c + ('a' - 'A')) : c;
}

bool is_plain_ascii(char c) {
  return c >= ' ' && c < 0x7F;
}

}  // namespace

bool is_utf8(std::string_view bytes) {
  return simdjson::validate_utf8(bytes);
}

std::string escape_invalid_utf8(std::string_view bytes) {
  if (is_utf8(bytes)) return std::string(bytes);
  std::string out;
  while (!bytes.empty()) {
    const Character character = take_character(bytes);
    if (character.code < 0) {
      append_hex_escapes(out, character.bytes);
    } else {
      out += character.bytes;
    }
  }
  return out;
}

std::string printable(std::string_view bytes, std::size_t bytes_max) {
  if (bytes.size() <= bytes_max && std::ranges::all_of(bytes, is_plain_ascii)) {
    return std::string(bytes);
  }
  std::string out;
  while (!bytes.empty() && out.size() < bytes_max) {
    const Character character = take_character(bytes);
    if (character.code == '\n') {
      out += "\\n";
    } else if (character.code == '\r') {
      out += "\\r";
    } else if (character.code == '\t') {
      out += "\\t";
    } else if (character.code < ' ' || (character.code >= 0x7F && character.code < 0xA0)) {
      append_hex_escapes(out, character.bytes);
    } else {
      out += character.bytes;
    }
  }
  return bytes.empty() ? out : out + "…";
}

std::string enquote(std::string_view bytes) {
  return '"' + printable(bytes) + '"';
}

std::string_view trim_spaces(std::string_view text) {
  while (text.starts_with(' ') || text.starts_with('\t')) text.remove_prefix(1);
  while (text.ends_with(' ') || text.ends_with('\t')) text.remove_suffix(1);
  return text;
}

bool equals_ascii_lower(std::string_view text, std::string_view lower_case) {
  return std::ranges::equal(text, lower_case, {}, ascii_lower);
}

std::size_t count_line_breaks(std::string_view text) {
  std::size_t count = 0;
  constexpr std::size_t none = std::string_view::npos;
  for (std::size_t at = text.find('\n'); at != none; at = text.find('\n', at + 1)) ++count;
  for (std::size_t at = text.find('\r'); at != none; at = text.find('\r', at + 1)) {
    if (!text.substr(at + 1).starts_with('\n')) ++count;
  }
  return count;
}

std::string fold_case(std::string_view text) {
  if (!std::ranges::all_of(text, is_plain_ascii)) {
    utf8proc_uint8_t* folded = nullptr;
    const auto size = utf8proc_map(
        unsigned_bytes(text), std::ssize(text), &folded,
        static_cast<utf8proc_option_t>(UTF8PROC_STABLE | UTF8PROC_COMPOSE | UTF8PROC_CASEFOLD));
    const std::unique_ptr<void, decltype(&std::free)> owner(folded, &std::free);
    if (size >= 0) return {reinterpret_cast<const char*>(folded), static_cast<std::size_t>(size)};
  }
  std::string lower(text);
  std::ranges::transform(lower, lower.begin(), ascii_lower);
  return lower;
}

}  // namespace headgate
