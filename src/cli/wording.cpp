#include "cli/wording.h"

#include <fmt/format.h>

#include <algorithm>

#include "value/text.h"

namespace headgate {

std::string size_text(std::uint64_t bytes) {
  if (bytes < 1000) return fmt::format("{} B", bytes);
  auto amount = static_cast<double>(bytes) / 1000;
  std::string_view prefixes = "kMGTPE";
  while (amount >= 999.95) {
    amount /= 1000;
    prefixes.remove_prefix(1);
  }
  return fmt::format("{:.1f} {}B", amount, prefixes.front());
}

std::string one_line(std::string_view text) {
  return printable(text, std::string::npos);
}

std::string shell_word(std::string_view text) {
  const auto is_plain = [](char c) {
    return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '0' && c <= '9') ||
           std::string_view("_-./:,@%+=").contains(c);
  };
  if (!text.empty() && std::ranges::all_of(text, is_plain)) return std::string(text);

  const bool is_printable = one_line(text) == text;
  std::string word = is_printable ? "'" : "$'";
  for (const char c : text) {
    if (is_printable && c == '\'') {
      word += R"('\'')";
    } else if (is_printable || is_plain(c)) {
      word += c;
    } else {
      word += fmt::format("\\x{:02x}", static_cast<unsigned char>(c));
    }
  }
  return word + '\'';
}

}  // namespace headgate
