#include "decode/date_layout.h"

#include <cstring>
#include <span>
#include <string>

#include "base/buffer.h"
#include "value/text.h"

namespace headgate {

std::optional<DateLayout> DateLayout::of(std::string_view pattern, bool takes_time) {
  // Each letter stands where its digits do in the standard form.
  constexpr std::string_view places = "Y____m__d__H__M__S";
  // Cells are trimmed, and a run of spaces in one is read as a single space.
  if (trim_spaces(pattern) != pattern || pattern.contains("  ")) return std::nullopt;
  DateLayout layout;
  layout.standard_size_ = takes_time ? 19 : 10;
  std::string used;
  for (std::size_t at = 0; at < pattern.size(); ++at) {
    if (layout.size_ + 4 > bytes_max) return std::nullopt;
    if (pattern[at] != '%') {
      if (!std::string_view("/.-:, T").contains(pattern[at])) return std::nullopt;
      layout.signs_[layout.size_] = pattern[at];
      layout.sign_mask_[layout.size_++] = '\xFF';
      continue;
    }
    const char letter = ++at < pattern.size() ? pattern[at] : '_';
    const std::size_t place = places.find(letter);
    if (letter == '_' || place >= layout.standard_size_ || used.contains(letter))
      return std::nullopt;
    used += letter;
    for (std::size_t done = 0; done < (letter == 'Y' ? 4 : 2); done += 2, layout.size_ += 2) {
      layout.moves_[layout.move_count_++] = {.from = static_cast<std::uint8_t>(layout.size_),
                                             .to = static_cast<std::uint8_t>(place + done)};
    }
  }
  return layout;
}

std::string_view DateLayout::respell(std::string_view cell, Standard& standard) const {
  static constexpr Standard blank{"0000-01-01T00:00:00"};
  const char* const text = std::to_address(cell.begin());
  std::uint64_t wrong = cell.size() ^ size_;
  for (std::size_t at = 0; at < bytes_max; at += 8) {
    wrong |=
        (read_unaligned<std::uint64_t>(text + at) ^ read_unaligned<std::uint64_t>(&signs_[at])) &
        read_unaligned<std::uint64_t>(&sign_mask_[at]);
  }
  standard = blank;
  for (const Move move : std::span(moves_).first(move_count_)) {
    std::memcpy(&standard[move.to], text + move.from, 2);
  }
  return {standard.data(), wrong == 0 ? standard_size_ : 0};
}

}  // namespace headgate
