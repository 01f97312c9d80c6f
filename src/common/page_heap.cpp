#include "common/page_heap.h"

#include <algorithm>
#include <bit>
#include <new>

#include "common/system.h"

namespace tiercel {
namespace {

constexpr std::size_t kFirstRegionBytes = std::size_t{256} << 20;
constexpr std::size_t kMaxRegionDoublings = 4;
// Few free runs can start within this many bytes.
constexpr std::size_t kStretchBytes = std::size_t{256} << 10;

}  // namespace

PageHeap::Region::Region(std::byte* begin, std::size_t bytes)
    : begin(begin),
      huge_pages(bytes / kHugePageBytes),
      free{{0, bytes}},
      longest(2 * std::bit_ceil(bytes / kStretchBytes)) {
  remeasure(0);
}

std::size_t PageHeap::Region::find(std::size_t bytes) const {
  const std::size_t leaf_count = longest.size() / 2;
  std::size_t node = 1;
  while (node < leaf_count) node = 2 * node + (longest[2 * node] < bytes ? 1 : 0);
  auto run = free.lower_bound((node - leaf_count) * kStretchBytes);
  while (run->second < bytes) ++run;
  return run->first;
}

std::size_t PageHeap::Region::take(std::size_t bytes) {
  auto run = free.find(find(bytes));
  const auto [offset, length] = *run;
  auto rest = free.extract(run++);
  if (length > bytes) {
    rest.key() += bytes;
    rest.mapped() -= bytes;
    free.insert(run, std::move(rest));
    if ((offset + bytes) / kStretchBytes != offset / kStretchBytes) remeasure(offset + bytes);
  }
  remeasure(offset);
  return offset;
}

void PageHeap::Region::give_back(std::size_t offset, std::size_t bytes) {
  const std::size_t end = offset + bytes;
  auto after = free.lower_bound(offset);
  const bool joins_after = after != free.end() && after->first == end;
  decltype(free)::node_type spare;  // Reused, so that a failed allocation leaves the runs as they were.
  if (joins_after) {
    bytes += after->second;
    spare = free.extract(after++);
  }
  if (after != free.begin() && std::prev(after)->first + std::prev(after)->second == offset) {
    std::prev(after)->second += bytes;
    offset = std::prev(after)->first;
  } else if (spare) {
    spare.key() = offset;
    spare.mapped() = bytes;
    free.insert(after, std::move(spare));
  } else {
    free.emplace_hint(after, offset, bytes);
  }
  remeasure(offset);
  if (joins_after && end / kStretchBytes != offset / kStretchBytes) remeasure(end);
}

void PageHeap::Region::remeasure(std::size_t offset) {
  const std::size_t stretch = offset / kStretchBytes;
  std::size_t length = 0;
  for (auto run = free.lower_bound(stretch * kStretchBytes); run != free.end() && run->first / kStretchBytes == stretch;
       ++run) {
    length = std::max(length, run->second);
  }
  for (std::size_t node = longest.size() / 2 + stretch; node != 0 && longest[node] != length; node /= 2) {
    longest[node] = length;
    length = std::max(length, longest[node ^ 1]);
  }
}

PageHeap::~PageHeap() {
  for (const Region& region : regions_) unmap_pages(region.begin, region.huge_pages.size() * kHugePageBytes);
}

std::byte* PageHeap::allocate(std::size_t bytes) {
  for (Region& region : regions_) {
    if (region.longest_run() >= bytes) return allocate_in(region, bytes);
  }
  const std::size_t needed = (bytes + kHugePageBytes - 1) & ~(kHugePageBytes - 1);
  const std::size_t region_bytes =
      std::max(needed, kFirstRegionBytes << std::min(regions_.size(), kMaxRegionDoublings));
  std::byte* begin = map_pages(region_bytes);
  if (begin == nullptr) return nullptr;
  try {
    regions_.emplace_back(begin, region_bytes);
  } catch (const std::bad_alloc&) {
    unmap_pages(begin, region_bytes);
    return nullptr;
  }
  return allocate_in(regions_.back(), bytes);
}

// Of the huge pages that allocate() would use.
std::size_t PageHeap::untouched_bytes_under(std::size_t bytes) const {
  for (const Region& region : regions_) {
    if (region.longest_run() < bytes) continue;
    const std::size_t offset = region.find(bytes);
    std::size_t untouched_bytes = 0;
    for (std::size_t page = offset / kHugePageBytes; page * kHugePageBytes < offset + bytes; ++page) {
      untouched_bytes += region.huge_pages[page].touched ? 0 : kHugePageBytes;
    }
    return untouched_bytes;
  }
  return bytes;
}

bool PageHeap::make_room(std::size_t bytes, std::size_t max_touched_bytes) {
  const auto fits = [&] { return touched_bytes_ + untouched_bytes_under(bytes) <= max_touched_bytes; };
  if (touched_bytes_ + bytes + 2 * kHugePageBytes <= max_touched_bytes) return true;
  if (untouched_bytes_under(bytes) == 0 || fits()) return true;
  trim(0);
  return fits();
}

std::byte* PageHeap::allocate_in(Region& region, std::size_t bytes) {
  const std::size_t offset = region.take(bytes);
  count_use(region, offset, bytes, true);
  return region.begin + offset;
}

void PageHeap::release(std::byte* pages, std::size_t bytes) noexcept {
  Region& region = *std::ranges::find_if(regions_, [&](const Region& region) {
    return pages >= region.begin && pages < region.begin + region.huge_pages.size() * kHugePageBytes;
  });
  const auto offset = static_cast<std::size_t>(pages - region.begin);
  count_use(region, offset, bytes, false);
  try {
    region.give_back(offset, bytes);
  } catch (const std::bad_alloc&) {  // NOLINT(bugprone-empty-catch)
    // With no room to list the run, only its addresses are lost: trim() still returns its memory.
  }
}

void PageHeap::count_use(Region& region, std::size_t offset, std::size_t bytes, bool used) {
  for (const std::size_t end = offset + bytes; offset < end;) {
    HugePage& page = region.huge_pages[offset / kHugePageBytes];
    const auto share = static_cast<std::uint32_t>(std::min(end - offset, kHugePageBytes - offset % kHugePageBytes));
    if (page.is_idle()) idle_bytes_ -= kHugePageBytes;
    if (!page.touched) touched_bytes_ += kHugePageBytes;
    page = {used ? page.used_bytes + share : page.used_bytes - share, true};
    if (page.is_idle()) idle_bytes_ += kHugePageBytes;
    offset += share;
  }
}

void PageHeap::trim(std::size_t keep_bytes) {
  for (auto region = regions_.rbegin(); region != regions_.rend() && idle_bytes_ > keep_bytes; ++region) {
    for (std::size_t end = region->huge_pages.size(); end != 0 && idle_bytes_ > keep_bytes;) {
      std::size_t first = end;
      for (; first != 0 && idle_bytes_ > keep_bytes && region->huge_pages[first - 1].is_idle(); --first) {
        region->huge_pages[first - 1].touched = false;
        touched_bytes_ -= kHugePageBytes;
        idle_bytes_ -= kHugePageBytes;
      }
      if (first != end) discard_pages(region->begin + first * kHugePageBytes, (end - first) * kHugePageBytes);
      end = std::min(first, end - 1);
    }
  }
}

}  // namespace tiercel
