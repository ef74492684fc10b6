#pragma once

#include <cstddef>
#include <string>
#include <string_view>

namespace headgate {

[[nodiscard]] bool is_utf8(std::string_view bytes);

/// `bytes`, with each byte that is not part of a UTF-8 character written as `\xE9`.
[[nodiscard]] std::string escape_invalid_utf8(std::string_view bytes);

/// A user's text made fit for one line of a message: valid UTF-8, control characters escaped, and
/// cut with an ellipsis after `bytes_max`.
[[nodiscard]] std::string printable(std::string_view bytes, std::size_t bytes_max = 60);

/// printable(), in double quotes.
[[nodiscard]] std::string enquote(std::string_view bytes);

/// Without the spaces and tabs at either end.
[[nodiscard]] std::string_view trim_spaces(std::string_view text);

/// Whether `text` is `lower_case`, but for the case of its ASCII letters.
[[nodiscard]] bool equals_ascii_lower(std::string_view text, std::string_view lower_case);

/// Counts LF, CR LF and a lone CR.
[[nodiscard]] std::size_t count_line_breaks(std::string_view text);

/// The form in which two UTF-8 texts are equal if they differ only in letter case, in any script,
/// or in how their accents are composed.
[[nodiscard]] std::string fold_case(std::string_view text);

}  // namespace headgate
