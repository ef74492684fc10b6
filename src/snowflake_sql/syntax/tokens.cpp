#include "snowflake_sql/syntax/tokens.h"

#include <absl/strings/ascii.h>
#include <algorithm>

#include "base/whole_number.h"
#include "query/sql_text.h"
#include "value/digits.h"
#include "value/json_document.h"
#include "value/text.h"

namespace headgate::snowflake {
namespace {

using Kind = Token::Kind;

constexpr std::size_t none = std::string_view::npos;
/// The rewriter recurses as deep as brackets go.
constexpr std::size_t depth_max = 100;

std::size_t digits_end(std::string_view text, std::size_t from) {
  return std::min(text.find_first_not_of("0123456789_", from), text.size());
}

std::size_t number_size(std::string_view text) {
  std::size_t size = digits_end(text, 0);
  if (text.substr(size).starts_with('.')) size = digits_end(text, size + 1);
  if (size + 1 < text.size() && (text[size] == 'e' || text[size] == 'E')) {
    const std::size_t digit = size + (text[size + 1] == '+' || text[size + 1] == '-' ? 2 : 1);
    if (digit < text.size() && is_digit(text[digit])) size = digits_end(text, digit);
  }
  return size;
}

/// `none` if it does not close.
std::size_t quoted_size(std::string_view text, bool has_escapes) {
  for (std::size_t at = 1; at < text.size(); ++at) {
    const bool is_doubled = text[at] == text[0] && at + 1 < text.size() && text[at + 1] == text[0];
    if (is_doubled || (has_escapes && text[at] == '\\')) {
      ++at;
    } else if (text[at] == text[0]) {
      return at + 1;
    }
  }
  return none;
}

/// Whether the statement that begins so is one of Snowflake's own.
bool begins_own_statement(Tokens tokens) {
  if (tokens.front().is_any({"list", "ls", "use", "show"})) return tokens.size() == 1;
  if (tokens.front().is("copy")) return tokens.size() == 2 && tokens[1].is("into");
  return tokens.size() >= 2 && tokens.front().is_any({"create", "alter", "drop", "desc"}) &&
         tokens.back().is_any(
             {"file", "stage", "external", "pipe", "database", "schema", "table"}) &&
         std::ranges::all_of(tokens.subspan(1, tokens.size() - 2), [](const Token& token) {
           return token.is_any({"or", "replace", "transient"});
         });
}

class Scanner {
 public:
  Scanner(std::string_view text, bool is_own) : rest_(text), is_own_(is_own) {}

  [[nodiscard]] bool is_done() const { return rest_.empty(); }

  Statement next_statement() {
    Statement statement;
    std::vector<Token>& tokens = statement.tokens;
    std::vector<std::size_t> open;
    while (true) {
      const std::string_view before = take_blanks(is_own_ || tokens.empty());
      if (tokens.empty()) statement.line = line_;
      if (rest_.empty()) break;
      Token token =
          take_token(!tokens.empty() && tokens.back().is_any({"from", "join"}), statement);
      if (token.is(";")) break;
      token.before = before;
      if (token.is_any({"(", "[", "{"})) {
        open.push_back(tokens.size());
        if (open.size() > depth_max) statement.fault = "its brackets are more than 100 deep";
      } else if (token.is_any({")", "]", "}"}) && open.empty()) {
        statement.fault = "it closes a bracket that is not open";
      } else if (token.is_any({")", "]", "}"})) {
        tokens[open.back()].extent = tokens.size() + 1 - open.back();
        open.pop_back();
      }
      tokens.push_back(token);
      if (tokens.size() <= 5 && begins_own_statement(tokens)) is_own_ = true;
    }
    if (!open.empty() && statement.fault.empty()) statement.fault = "a bracket is not closed";
    statement.is_own = std::exchange(is_own_, false);
    return statement;
  }

 private:
  std::string_view take(std::size_t size) {
    const std::string_view taken = rest_.substr(0, size);
    rest_.remove_prefix(taken.size());
    line_ += std::ranges::count(taken, '\n');
    return taken;
  }

  std::string_view take_blanks(bool slashes_comment) {
    std::size_t size = 0;
    while (size < rest_.size()) {
      const std::string_view text = rest_.substr(size);
      const std::size_t blank = slashes_comment && text.starts_with("//")
                                    ? std::min(text.find_first_of("\r\n"), text.size())
                                    : sql_blank_size(text);
      if (blank == 0) break;
      size += blank;
    }
    return take(size);
  }

  Token take_token(bool expects_table, Statement& statement) {
    const char first = rest_.front();
    const char second = rest_.size() > 1 ? rest_[1] : '\0';
    if (first == '\'' || first == '"') {
      const bool has_escapes = is_own_ && first == '\'';
      const std::size_t size = quoted_size(rest_, has_escapes);
      if (size == none) statement.fault = "a quote is not closed";
      return {.kind = first == '"' ? Kind::quoted_name : Kind::string,
              .text = take(size),
              .has_escapes = has_escapes};
    }
    if (is_digit(first) || (first == '.' && is_digit(second))) {
      return {.kind = Kind::number, .text = take(number_size(rest_))};
    }
    if (first == '$' && is_digit(second)) {
      return {.kind = Kind::position, .text = take(digits_end(rest_, 1))};
    }
    if (first == '@' && (is_own_ || expects_table)) {
      return {.kind = Kind::stage, .text = take(rest_.find_first_of(" \t\r\n;,()"))};
    }
    for (const std::string_view symbol :
         {"::", ":=", "=>", "->>", "->", "||", "<=", ">=", "<>", "!=", "=="}) {
      if (rest_.starts_with(symbol)) return {.text = take(symbol.size())};
    }
    const std::string_view text = take(sql_token_size(rest_));
    if (text.size() > 1 && (first == '$' || second == '\''))
      return {.kind = Kind::string, .text = text};
    const auto byte = static_cast<unsigned char>(first);
    const bool is_word = byte == '_' || byte >= 0x80 || absl::ascii_isalpha(byte);
    return {.kind = is_word ? Kind::word : Kind::symbol, .text = text};
  }

  std::string_view rest_;
  bool is_own_;
  std::size_t line_ = 1;
};

/// Appends what the escape at the front of `text`, which lacks its backslash, stands for, and
/// returns its size.
std::size_t append_escape(std::string_view text, std::string& out) {
  const auto number_of = [&](std::size_t from, std::size_t count, int base) {
    const std::string_view digits = text.substr(from, count);
    const auto number = parse_whole<std::uint16_t>(digits, base);
    return number && digits.size() == count ? int{*number} : -1;
  };
  const bool is_hex = text.front() == 'x';
  if (const int code = is_hex ? number_of(1, 2, 16) : number_of(0, 3, 8); code >= 0 && code < 256) {
    if (code >= 0x80) out += static_cast<char>(0xC0 | (code >> 6));
    out += static_cast<char>(code >= 0x80 ? 0x80 | (code & 0x3F) : code);
    return 3;
  }
  if (text.front() == 'u' && number_of(1, 4, 16) >= 0) {
    JsonDocument escape;
    if (escape.parse("\"\\" + std::string(text.substr(0, 5)) + '"')) {
      out += escape.root().text();
      return 5;
    }
  }
  const std::size_t named = std::string_view("bfnrt0").find(text.front());
  out += named == none ? text.front() : "\b\f\n\r\t"[named];
  return 1;
}

}  // namespace

bool Token::is(std::string_view what) const {
  return kind == Kind::word ? equals_ascii_lower(text, what) : kind == Kind::symbol && text == what;
}

bool Token::is_any(Words words) const {
  return std::ranges::any_of(words, [&](std::string_view word) { return is(word); });
}

std::string Token::value() const {
  if ((kind != Kind::string && kind != Kind::quoted_name) || text.size() < 2)
    return std::string(text);
  if (text.starts_with('$')) {
    const std::size_t tag = text.find('$', 1) + 1;
    return std::string(text.substr(tag, text.size() - (2 * tag)));
  }
  const bool has_prefix = text.front() != '\'' && text.front() != '"';
  std::string out;
  for (std::size_t at = has_prefix ? 2 : 1; at + 1 < text.size(); ++at) {
    if (text[at] == '\\' && (has_escapes || has_prefix)) {
      at += append_escape(text.substr(at + 1), out);
    } else {
      out += text[at];
      if (text[at] == text.back()) ++at;
    }
  }
  return out;
}

std::string Token::folded() const {
  return absl::AsciiStrToLower(value());
}

const Token& at(Tokens tokens, std::size_t index) {
  static constexpr Token nothing;
  return index < tokens.size() ? tokens[index] : nothing;
}

std::string_view text_of(Tokens tokens) {
  if (tokens.empty()) return {};
  return {tokens.front().text.begin(), tokens.back().text.end()};
}

Tokens inside(Tokens tokens, std::size_t index) {
  const std::size_t extent = at(tokens, index).extent;
  return extent < 2 ? Tokens() : tokens.subspan(index + 1, extent - 2);
}

std::vector<Tokens> split_at_commas(Tokens tokens) {
  std::vector<Tokens> parts;
  std::size_t begin = 0;
  for (std::size_t index = 0; index < tokens.size(); index += tokens[index].extent) {
    if (!tokens[index].is(",")) continue;
    parts.push_back(tokens.subspan(begin, index - begin));
    begin = index + 1;
  }
  if (!tokens.empty()) parts.push_back(tokens.subspan(begin));
  return parts;
}

std::vector<Statement> split_script(std::string_view script) {
  std::vector<Statement> statements;
  for (Scanner scanner(script, false); !scanner.is_done();) {
    Statement statement = scanner.next_statement();
    if (!statement.tokens.empty()) statements.push_back(std::move(statement));
  }
  return statements;
}

std::vector<Token> tokens_of(std::string_view text) {
  return Scanner(text, true).next_statement().tokens;
}

std::string upper_case(std::string_view text) {
  return absl::AsciiStrToUpper(text);
}

}  // namespace headgate::snowflake
