// Runs of pages, carved from large mappings. It always takes the lowest free address that fits, so the pages that were
// touched before are the first to be used again. A call takes logarithmic time, apart from counting the huge pages that
// it covers, and a trim with nothing to return takes none. Its owner provides the lock.
#pragma once

#include <cstddef>
#include <cstdint>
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
  void release(std::byte* pages, std::size_t bytes) noexcept;
  // Whether allocating so much would touch no new huge page, or leave at most `max_touched_bytes` of them with memory
  // behind them. It gives idle ones back if that helps.
  bool make_room(std::size_t bytes, std::size_t max_touched_bytes);

  // Of the huge pages that have memory behind them and are wholly free.
  std::size_t idle_bytes() const { return idle_bytes_; }
  // Gives those back, apart from the first `keep_bytes` in the order of reuse.
  void trim(std::size_t keep_bytes);

 private:
  struct HugePage {
    std::uint32_t used_bytes = 0;
    bool touched = false;

    bool is_idle() const { return touched && used_bytes == 0; }
  };

  struct Region {
    Region(std::byte* begin, std::size_t bytes);

    // The offset of the first run that fits, as one must.
    std::size_t find(std::size_t bytes) const;
    std::size_t take(std::size_t bytes);
    void give_back(std::size_t offset, std::size_t bytes);
    std::size_t longest_run() const { return longest[1]; }
    // After a change to the runs that start in the same stretch as `offset`.
    void remeasure(std::size_t offset);

    std::byte* begin;
    std::vector<HugePage> huge_pages;
    std::map<std::size_t, std::size_t> free;  // Offset to length; no two runs are adjacent.
    // A binary tree with its root at 1 and a leaf for each short stretch of the region. Each node has the length of the
    // longest free run that starts under it.
    std::vector<std::size_t> longest;
  };

  std::byte* allocate_in(Region& region, std::size_t bytes);
  std::size_t untouched_bytes_under(std::size_t bytes) const;
  void count_use(Region& region, std::size_t offset, std::size_t bytes, bool used);

  std::vector<Region> regions_;
  std::size_t idle_bytes_ = 0;
  std::size_t touched_bytes_ = 0;
};

}  // namespace tiercel
