#include "common/page_heap.h"

#include <algorithm>

#include "common/system.h"

namespace tiercel {
namespace {

constexpr std::size_t kFirstRegionBytes = std::size_t{256} << 20;
constexpr std::size_t kMaxRegionDoublings = 4;

std::size_t round_up_to_huge_page(std::size_t bytes) { return (bytes + kHugePageBytes - 1) & ~(kHugePageBytes - 1); }

}  // namespace

PageHeap::~PageHeap() {
  for (const Region& region : regions_) unmap_pages(region.begin, region.bytes);
}

std::byte* PageHeap::allocate_in(Region& region, std::size_t bytes) {
  const auto run = std::find_if(region.free.begin(), region.free.end(), [&](auto& run) { return run.second >= bytes; });
  if (run == region.free.end()) return nullptr;
  std::byte* pages = run->first;
  auto node = region.free.extract(run);
  if (node.mapped() > bytes) {
    node.key() += bytes;
    node.mapped() -= bytes;
    region.free.insert(std::move(node));
  }
  region.touched_end = std::max(region.touched_end, pages + bytes);
  return pages;
}

std::byte* PageHeap::allocate(std::size_t bytes) {
  for (Region& region : regions_) {
    if (std::byte* pages = allocate_in(region, bytes)) return pages;
  }
  const std::size_t needed = round_up_to_huge_page(bytes);
  const std::size_t region_bytes =
      std::max(needed, kFirstRegionBytes << std::min(regions_.size(), kMaxRegionDoublings));
  std::byte* begin = map_pages(region_bytes);
  if (begin == nullptr) return nullptr;
  regions_.push_back({begin, region_bytes, begin, {{begin, region_bytes}}});
  return allocate_in(regions_.back(), bytes);
}

void PageHeap::release(std::byte* pages, std::size_t bytes) {
  Region& region = *std::find_if(regions_.begin(), regions_.end(), [&](const Region& region) {
    return pages >= region.begin && pages < region.begin + region.bytes;
  });
  auto after = region.free.lower_bound(pages);
  if (after != region.free.end() && after->first == pages + bytes) {
    bytes += after->second;
    after = region.free.erase(after);
  }
  if (after != region.free.begin()) {
    auto& [start, length] = *std::prev(after);
    if (start + length == pages) {
      length += bytes;
      return;
    }
  }
  region.free.emplace_hint(after, pages, bytes);
}

void PageHeap::trim(std::size_t keep_bytes) {
  for (Region& region : regions_) {
    for (const auto& [start, length] : region.free) {
      if (start >= region.touched_end) break;
      const auto touched = static_cast<std::size_t>(std::min(start + length, region.touched_end) - start);
      const std::size_t kept = std::min(touched, keep_bytes);
      keep_bytes -= kept;
      if (kept == touched) continue;
      // Only whole huge pages, so that those still in use are not split.
      const bool is_last = start + length == region.begin + region.bytes;
      const auto offset = static_cast<std::size_t>(start - region.begin);
      const std::size_t first = round_up_to_huge_page(offset + kept);
      const std::size_t last =
          is_last ? round_up_to_huge_page(offset + touched) : (offset + length) & ~(kHugePageBytes - 1);
      if (first >= last) continue;
      discard_pages(region.begin + first, last - first);
      if (is_last) region.touched_end = region.begin + first;
    }
  }
}

}  // namespace tiercel
