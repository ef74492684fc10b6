#include "table/keys/entry_sorter.h"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <memory>
#include <numeric>

#include "table/keys/radix_sort.h"

namespace headgate {
namespace {

constexpr std::size_t slab_entries = 1 << 16;
constexpr std::size_t release_entries = slab_entries / 4;
/// MADV_POPULATE_WRITE, which older headers lack. Linux before 5.14 refuses it, and no harm is
/// done.
constexpr int populate_write = 23;
/// Only a key that repeats very often makes a part larger than this.
constexpr std::size_t even_part_entries_max = 1 << 18;

/// A hint for the pages that lie wholly within `entries`.
void advise(std::span<IndexEntry> entries, int advice) {
  const auto page = static_cast<std::size_t>(::getpagesize());
  void* begin = entries.data();
  std::size_t bytes = entries.size_bytes();
  if (std::align(page, page, begin, bytes) != nullptr)
    ::madvise(begin, bytes / page * page, advice);
}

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
  // One call costs less than a fault for each page.
  advise(slab.entries, populate_write);
  IndexEntry* to = slab.entries.data();
  for (const IndexEntry entry : recent_) to[next[top_bits(entry, 8)]++] = entry;
  recent_.clear();
}

void EntrySorter::drain(const std::function<void(std::span<const IndexEntry>)>& sink) {
  split_recent();
  Buffer<IndexEntry> entries;
  for (std::size_t part = 0; part < part_count; ++part) {
    entries.clear();
    for (Slab& slab : slabs_) {
      const std::span all(slab.entries);
      const std::uint32_t end = slab.starts[part + 1];
      entries.append(all.first(end).subspan(slab.starts[part]));
      if (end - slab.released < release_entries) continue;
      // The same pages can then cache the file, and need not be fetched from idle memory.
      advise(all.first(end).subspan(slab.released), MADV_DONTNEED);
      slab.released = end;
    }
    if (entries.size() <= even_part_entries_max) {
      radix_sort<position_bits, 32>(entries, recent_);
    } else if (!std::ranges::is_sorted(entries)) {
      std::ranges::sort(entries);
    }
    sink(entries);
  }
  *this = {};
}

}  // namespace headgate
