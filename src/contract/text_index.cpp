#include "contract/text_index.h"

#include <bit>
#include <span>
#include <utility>

namespace headgate {

TextIndex::TextIndex(std::vector<std::string> texts) : texts_(std::move(texts)) {
  keys_.resize(texts_.size() + 1);
  slots_.resize(std::bit_ceil((texts_.size() * 3) + 2));
  shift_ = 64 - std::countr_zero(slots_.size());
  // A few texts can usually each have their home slot, given the right multiplier.
  constexpr std::size_t few = 24;
  int tries_left = texts_.size() <= few ? 64 : 1;
  while (!fill_slots() && --tries_left > 0) multiplier_ *= 0xD1342543DE82EF95;
}

bool TextIndex::fill_slots() {
  std::ranges::fill(slots_, Slot());
  bool all_at_home = true;
  Buffer<char> padded;
  for (std::uint32_t position = 0; position < texts_.size(); ++position) {
    padded.clear();
    padded.append(texts_[position]);
    if (find(padded.view()) != absent) continue;
    const Key key = keys_[position] = key_of(padded.view());
    std::size_t at = home_of(key, padded.view());
    for (; slots_[at].position != absent; at = (at + 1) & (slots_.size() - 1)) all_at_home = false;
    slots_[at] = {.key = key, .position = position};
  }
  return all_at_home;
}

}  // namespace headgate
