#include "contract/pattern_syntax.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cstdint>
#include <optional>
#include <utility>

#include "base/result.h"
#include "base/whole_number.h"
#include "value/digits.h"
#include "value/text.h"

namespace headgate {
namespace {

using Translation = std::expected<std::string, std::string>;

// RE2's own `\s` and `.` know only ASCII's spaces and line ends. These go inside brackets.
constexpr std::string_view spaces =
    R"(\x09-\x0d \xa0\x{1680}\x{2000}-\x{200a}\x{2028}\x{2029}\x{202f}\x{205f}\x{3000}\x{feff})";
constexpr std::string_view all_but_spaces =
    R"(\x00-\x08\x0e-\x1f!-\x9f\xa1-\x{167f}\x{1681}-\x{1fff}\x{200b}-\x{2027}\x{202a}-\x{202e})"
    R"(\x{2030}-\x{205e}\x{2060}-\x{2fff}\x{3001}-\x{fefe}\x{ff00}-\x{10ffff})";
constexpr std::string_view line_ends = R"(\n\r\x{2028}\x{2029})";
constexpr std::string_view everything = R"(\x00-\x{10ffff})";

/// The long names of Unicode's general categories that patterns use, and RE2's for them.
constexpr auto category_names = std::to_array<std::pair<std::string_view, std::string_view>>({
    {"Letter", "L"},
    {"Lowercase_Letter", "Ll"},
    {"Uppercase_Letter", "Lu"},
    {"Titlecase_Letter", "Lt"},
    {"Modifier_Letter", "Lm"},
    {"Other_Letter", "Lo"},
    {"Mark", "M"},
    {"Nonspacing_Mark", "Mn"},
    {"Number", "N"},
    {"Decimal_Number", "Nd"},
    {"digit", "Nd"},
    {"Punctuation", "P"},
    {"punct", "P"},
    {"Symbol", "S"},
    {"Currency_Symbol", "Sc"},
    {"Math_Symbol", "Sm"},
    {"Separator", "Z"},
    {"Space_Separator", "Zs"},
    {"Control", "Cc"},
});

std::string code_point(std::uint32_t value) {
  return fmt::format("\\x{{{:x}}}", value);
}

bool is_letter(char c) {
  return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z');
}

class Translator {
 public:
  explicit Translator(std::string_view ecma) : rest_(ecma) {}

  std::expected<std::vector<PatternClause>, std::string> translate() {
    const std::string anchor = skip("^") ? "^" : "";
    std::vector<PatternClause> clauses;
    while (!anchor.empty() && (rest_.starts_with("(?=") || rest_.starts_with("(?!"))) {
      const bool must_match = take(3).ends_with('=');
      clauses.push_back(
          {.syntax = "^(?:" + HG_TRY(group_inside()) + ")", .must_match = must_match});
      if (!skip(")")) return std::unexpected("a ( is never closed");
    }
    const bool is_repeated = rest_.find_first_of("*+?{") == 0;
    const std::string remainder = HG_TRY(group_inside());
    if (!rest_.empty()) return std::unexpected("a ) is never opened");
    if (!clauses.empty() && (is_repeated || has_alternatives_)) {
      return std::unexpected("it has a lookahead that only some matches need");
    }
    clauses.push_back({.syntax = anchor + remainder});
    return clauses;
  }

 private:
  /// Translates up to the `)` of the group that is open, or else to the end.
  Translation group_inside() {
    std::string out;
    has_alternatives_ = false;
    for (int depth = 0; !rest_.empty();) {
      if (rest_.front() == '(') ++depth;
      if (rest_.front() == ')' && --depth < 0) break;
      has_alternatives_ |= rest_.front() == '|' && depth == 0;
      if (skip("\\")) {
        out += HG_TRY(escape(false));
      } else if (skip("[")) {
        out += HG_TRY(character_class());
      } else if (skip("(?")) {
        out += HG_TRY(group_opening());
      } else if (skip(".")) {
        out += fmt::format("[^{}]", line_ends);
      } else {
        out += take(1);
      }
    }
    return out;
  }

  std::string_view take(std::size_t count) {
    const std::string_view taken = rest_.substr(0, count);
    rest_.remove_prefix(taken.size());
    return taken;
  }

  bool skip(std::string_view prefix) {
    if (!rest_.starts_with(prefix)) return false;
    take(prefix.size());
    return true;
  }

  /// What stands before `end`, which is skipped too.
  std::optional<std::string_view> take_until(char end) {
    const std::size_t size = rest_.find(end);
    if (size == std::string_view::npos) return std::nullopt;
    return take(size + 1).substr(0, size);
  }

  std::optional<std::uint32_t> take_hex(std::size_t count) {
    const std::string_view digits = take(count);
    return digits.size() == count ? parse_whole<std::uint32_t>(digits, 16) : std::nullopt;
  }

  Translation group_opening() {
    if (skip("=") || skip("!")) {
      return std::unexpected("it has a lookahead that does not directly follow an opening ^");
    }
    if (skip("<=") || skip("<!")) return std::unexpected("it has a lookbehind");
    if (skip("<") && take_until('>')) return "(?:";
    return "(?";
  }

  Translation character_class() {
    const bool negated = skip("^");
    std::string members;
    while (!skip("]")) {
      if (rest_.empty()) return std::unexpected("a [ is never closed");
      if (skip("\\")) {
        const bool is_set = !rest_.empty() && std::string_view("dDwWsSpP").contains(rest_.front());
        members += HG_TRY(escape(true));
        if (is_set && skip("-")) members += "\\-";  // Not a range.
      } else if (skip("[")) {
        members += "\\[";  // RE2 would take `[:` to open a POSIX class.
      } else {
        members += take(1);
      }
    }
    if (members.empty()) return fmt::format("[{}{}]", negated ? "" : "^", everything);
    return fmt::format("[{}{}]", negated ? "^" : "", members);
  }

  Translation unicode_escape() {
    std::optional<std::uint32_t> value;
    if (skip("{")) {
      value = take_hex(rest_.find('}'));
      skip("}");
    } else {
      value = take_hex(4);
    }
    if (!value) return std::unexpected("a \\u lacks its hexadecimal digits");
    if (*value >= 0xD800 && *value < 0xDC00 && skip("\\u")) {
      const std::uint32_t low = take_hex(4).value_or(0);
      if (low >= 0xDC00 && low < 0xE000) {
        return code_point(0x10000 + ((*value - 0xD800) << 10) + (low - 0xDC00));
      }
    }
    if (*value >= 0xD800 && *value < 0xE000) return std::unexpected("it has half a surrogate pair");
    return code_point(*value);
  }

  Translation property_escape(char letter) {
    const auto inside = skip("{") ? take_until('}') : std::nullopt;
    if (!inside) return std::unexpected("a \\p lacks its {name}");
    std::string_view name = *inside;
    for (const std::string_view prefix : {"General_Category=", "gc=", "Script=", "sc="}) {
      if (name.starts_with(prefix)) name.remove_prefix(prefix.size());
    }
    for (const auto& [long_name, short_name] : category_names) {
      if (name == long_name) name = short_name;
    }
    return fmt::format("\\{}{{{}}}", letter, name);
  }

  Translation escape(bool in_class) {
    if (rest_.empty()) return std::unexpected("it ends in a backslash");
    const char letter = take(1).front();
    if (std::string_view("dDwWfnrtvx").contains(letter)) return std::string{'\\', letter};
    switch (letter) {
      case 's':
      case 'S': {
        const std::string_view members = letter == 's' ? spaces : all_but_spaces;
        return in_class ? std::string(members) : fmt::format("[{}]", members);
      }
      case 'b':
        return in_class ? code_point('\b') : "\\b";
      case 'B':
        return "\\B";
      case 'u':
        return unicode_escape();
      case 'p':
      case 'P':
        return property_escape(letter);
      case 'c':
        if (!rest_.empty() && is_letter(rest_.front())) return code_point(take(1).front() % 32);
        break;
      case '0':
        if (rest_.empty() || !is_digit(rest_.front())) return code_point(0);
        return std::unexpected("it has an octal escape");
      default:
        break;
    }
    if (letter == 'k' || is_digit(letter)) return std::unexpected("it has a backreference");
    if (is_letter(letter)) return std::unexpected(fmt::format("ECMA-262 has no \\{}", letter));
    const auto byte = static_cast<unsigned char>(letter);
    return byte < 0x80 ? code_point(byte) : std::string(1, letter);
  }

  std::string_view rest_;
  /// Whether the last group_inside() met a `|` outside any inner group.
  bool has_alternatives_ = false;
};

}  // namespace

std::expected<std::vector<PatternClause>, std::string> translate_pattern(std::string_view ecma) {
  return Translator(ecma).translate();
}

}  // namespace headgate
