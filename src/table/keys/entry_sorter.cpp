#include "table/keys/entry_sorter.h"

#include <numeric>

#include "table/keys/radix_sort.h"

namespace headgate {
namespace {

constexpr std::size_t slab_entries = 1 << 16;

}  // namespace

void EntrySorter::add(std::span<const std::uint64_t> hashes, Position first) {
  IndexEntry* to = recent_.extend(hashes.size());
  for (const std::uint64_t hash : hashes) *to++ = make_entry(hash, first++);
  if (recent_.size() >= slab_entries) split_recent();
}

void EntrySorter::split_recent() {
  Slab& slab = slabs_.emplace_back();
  for (const IndexEntry entry : recent_) ++slab.starts[top_bits(entry, 8)];
  std::exclusive_scan(slab.starts.begin(), slab.starts.end(), slab.starts.begin(), 0U);
  auto next = slab.starts;
  slab.entries.resize(recent_.size());
  IndexEntry* to = slab.entries.data();
  for (const IndexEntry entry : recent_) to[next[top_bits(entry, 8)]++] = entry;
  recent_.clear();
}

void EntrySorter::drain(const std::function<void(std::span<const IndexEntry>)>& sink) {
  split_recent();
  Buffer<IndexEntry> entries;
  for (std::size_t part = 0; part < part_count; ++part) {
    entries.clear();
    for (const Slab& slab : slabs_) {
      const IndexEntry* all = slab.entries.data();
      entries.append({all + slab.starts[part], all + slab.starts[part + 1]});
    }
    radix_sort<position_bits, 32>(entries, recent_);
    sink(entries);
  }
  *this = {};
}

}  // namespace headgate
