#include "table/keys/rivals.h"

#include <algorithm>
#include <bit>

#include "table/keys/radix_sort.h"

namespace headgate {
namespace {

constexpr std::uint64_t range_rows = 4096;
/// With this many, the 32 bits of a hash that a candidate keeps are all that can differ.
constexpr unsigned range_bits_min = 8;
/// So about one row in 32 becomes a candidate for nothing.
constexpr std::size_t marks_per_row = 32;
constexpr std::size_t mark_words_max = 1 << 16;
/// One look-up costs about as much as scanning this many entries.
constexpr std::size_t look_up_cost = 64;
/// A hash with twice this many rows in one file is sure to be taken for a crowd.
constexpr std::size_t crowd_rows_min = 1024;

}  // namespace

unsigned RivalFinder::range_bits_for(std::uint64_t lead_rows) {
  return std::max<unsigned>(range_bits_min, std::bit_width(lead_rows / range_rows));
}

Result<std::optional<IndexEntry>> RivalFinder::search(IndexEntry least, IndexEntry most) {
  crowd_.reset();
  rows_.clear();
  group_ends_.clear();
  entries_.assign(indexes_.size(), {});
  lead_rows_ = 0;
  const auto is_scanned = [&](std::size_t file) {
    return file < lead_count_ || (indexes_[file].rows() >> range_bits_) < lead_rows_ * look_up_cost;
  };
  for (std::size_t file = 0; file < indexes_.size(); ++file) {
    if (file == lead_count_ && lead_rows_ == 0) return std::nullopt;
    if (!is_scanned(file)) continue;
    const auto entries = indexes_[file].entries_between(least, most);
    if (!entries) return indexes_[file].damaged();
    if (look_for_crowd(*entries)) return crowd_;
    entries_[file] = *entries;
    if (file < lead_count_) lead_rows_ += entries->size();
  }

  mark_leads();
  candidates_.clear();
  candidate_rows_.clear();
  lead_hashes_.clear();
  for (std::uint32_t file = lead_count_; file < indexes_.size(); ++file) {
    if (is_scanned(file)) {
      collect_marked(entries_[file], file);
    } else {
      HG_TRY(look_up_leads(file));
      if (crowd_) return crowd_;
    }
  }
  for (std::uint32_t file = 0; file < lead_count_; ++file) collect_marked(entries_[file], file);
  HG_TRY(group_candidates());
  return std::nullopt;
}

bool RivalFinder::look_for_crowd(std::span<const IndexEntry> entries) {
  for (std::size_t at = crowd_rows_min; at < entries.size() && !crowd_; at += crowd_rows_min) {
    if (hash_in(entries[at]) == hash_in(entries[at - crowd_rows_min])) {
      crowd_ = make_entry(entries[at], 0);
    }
  }
  return crowd_.has_value();
}

void RivalFinder::mark_leads() {
  marks_.assign(std::min(std::bit_ceil((lead_rows_ * marks_per_row / 64) + 1), mark_words_max), {});
  const std::size_t mask = marks_.size() - 1;
  Marks* all = marks_.data();
  for (std::size_t file = 0; file < lead_count_; ++file) {
    for (const IndexEntry entry : entries_[file]) {
      Marks& marks = all[(hash_in(entry) / 64) & mask];
      const std::uint64_t bit = std::uint64_t{1} << (hash_in(entry) % 64);
      marks.twice |= marks.once & bit;
      marks.once |= bit;
    }
  }
}

void RivalFinder::add_candidate(IndexEntry entry, std::uint32_t file) {
  candidates_.push_back((hash_in(entry) << 32) | candidate_rows_.size());
  candidate_rows_.push_back({.file = file, .position = position_in(entry)});
}

void RivalFinder::collect_marked(std::span<const IndexEntry> entries, std::uint32_t file) {
  const std::size_t mask = marks_.size() - 1;
  Marks* all = marks_.data();
  const bool leads = file < lead_count_;
  for (const IndexEntry entry : entries) {
    Marks& marks = all[(hash_in(entry) / 64) & mask];
    const std::uint64_t bit = std::uint64_t{1} << (hash_in(entry) % 64);
    if (((leads ? marks.twice : marks.once) & bit) != 0) {
      marks.twice |= bit;
      add_candidate(entry, file);
    }
  }
}

Status RivalFinder::look_up_leads(std::uint32_t file) {
  if (lead_hashes_.empty()) {
    for (std::size_t lead = 0; lead < lead_count_; ++lead) {
      for (const IndexEntry entry : entries_[lead]) lead_hashes_.push_back(make_entry(entry, 0));
    }
    std::ranges::sort(lead_hashes_);
    lead_hashes_.resize(std::ranges::unique(lead_hashes_).begin() - lead_hashes_.begin());
  }
  for (const IndexEntry least : lead_hashes_) {
    const auto entries = indexes_[file].entries_between(least, least | (file_rows_max - 1));
    if (!entries) return indexes_[file].damaged();
    if (look_for_crowd(*entries)) break;
    collect_marked(*entries, file);
  }
  return {};
}

Status RivalFinder::group_candidates() {
  radix_sort<32, 32>(candidates_, spare_);
  const auto row_at = [&](std::size_t index) {
    return candidate_rows_[static_cast<std::uint32_t>(candidates_[index])];
  };
  for (std::size_t begin = 0, end = 0; begin < candidates_.size(); begin = end) {
    while (end < candidates_.size() && candidates_[end] >> 32 == candidates_[begin] >> 32) ++end;
    // Leading rows were collected last.
    if (end - begin < 2 || row_at(end - 1).file >= lead_count_) continue;
    for (std::size_t index = begin; index < end; ++index) {
      const RowRef row = row_at(index);
      if (row.position >= indexes_[row.file].rows()) return indexes_[row.file].damaged();
      rows_.push_back(row);
    }
    group_ends_.push_back(rows_.size());
  }
  return {};
}

}  // namespace headgate
