// Runs of pages, carved from large mappings. It always takes the lowest free address that fits, so the pages that were
// touched before are the first to be used again. Its owner provides the lock.
#pragma once

#include <cstddef>
#include <map>
#include <vector>

namespace tiercel {

class PageHeap {
 public:
  static constexpr std::size_t kPageBytes = 4096;

  PageHeap() = default;
  PageHeap(const PageHeap&) = delete;
  PageHeap& operator=(const PageHeap&) = delete;
  ~PageHeap();

  // `bytes` is a multiple of kPageBytes. Returns null if the system has no more.
  std::byte* allocate(std::size_t bytes);
  void release(std::byte* pages, std::size_t bytes);

  // Gives back the memory behind free pages, apart from the first `keep_bytes` in the order of reuse.
  void trim(std::size_t keep_bytes);

 private:
  struct Region {
    std::byte* begin;
    std::size_t bytes;
    std::byte* touched_end;                  // No page from here on has memory behind it.
    std::map<std::byte*, std::size_t> free;  // Start to length; no two runs are adjacent.
  };

  static std::byte* allocate_in(Region& region, std::size_t bytes);

  std::vector<Region> regions_;
};

}  // namespace tiercel
