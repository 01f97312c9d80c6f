// Part of an index: a sorted set of *hints*, each of which says that a row may have a key with a certain hash. A hint
// is one word: the leading bits of the hash, then the row's id.
//
// A run never changes. It is cut by hash into pages, each of which is read from the file when it is first wanted.
#pragma once

#include <memory>

#include "storage/row_id_set.h"
#include "storage/table/stored_buffer.h"

namespace tiercel {

class Scheduler;

class HintFormat {
 public:
  // For ids below `end_row`.
  static HintFormat for_rows(RowId end_row);
  explicit HintFormat(unsigned row_bits) : row_bits_(row_bits) {}

  unsigned row_bits() const { return row_bits_; }
  std::uint64_t hint(std::uint64_t hash, RowId row) const {
    return (hash & ~row_mask()) | static_cast<std::uint64_t>(row);
  }
  RowId row_of(std::uint64_t hint) const { return static_cast<RowId>(hint & row_mask()); }
  std::uint64_t row_mask() const { return (std::uint64_t{1} << row_bits_) - 1; }

 private:
  unsigned row_bits_;
};

class HintRun {
 public:
  // From hints in any order, which it overwrites. Repeats are dropped. The scheduler may be null.
  HintRun(std::span<std::uint64_t> hints, HintFormat format, MemoryPool& memory, Scheduler* scheduler);
  // What save() wrote.
  HintRun(RecordReader& reader, MemoryPool& memory);

  std::size_t size() const { return size_; }
  HintFormat format() const { return format_; }

  // The hints for a hash. Calling the other two first, in turn, for several hashes overlaps their cache misses.
  std::span<const std::uint64_t> find(std::uint64_t hash) const;
  void prefetch_bucket(std::uint64_t hash) const;
  void prefetch_hints(std::uint64_t hash) const;

  std::size_t page_count() const { return std::size_t{1} << page_bits_; }
  std::span<const std::uint64_t> page_hints(std::size_t page) const;

  bool is_written(std::size_t page) const { return pages_[page].size == 0 || pages_[page].contents.is_written(); }
  void write_to(std::size_t page, ExtentStore& file) const;
  void save(RecordWriter& writer) const;

 private:
  // In memory, a page is its hints followed by where each bucket of them starts, and where the last one ends.
  struct Page {
    std::size_t size = 0;
    StoredBuffer contents;
  };
  struct Bucket {
    const std::uint64_t* page_hints = nullptr;  // Null if the page is empty.
    const std::uint32_t* bounds = nullptr;
  };

  Bucket bucket_of(std::uint64_t hash) const;
  std::size_t page_of(std::uint64_t hash) const;
  std::size_t page_bytes(std::size_t hint_count) const;
  void mark_buckets(const Buffer& contents, std::size_t hint_count) const;
  Buffer read_page(std::size_t page, RecordReader& reader) const;

  MemoryPool& memory_;
  HintFormat format_;
  unsigned page_bits_ = 0;
  unsigned bucket_bits_ = 0;  // Within a page.
  std::size_t size_ = 0;
  std::vector<Page> pages_;
};

}  // namespace tiercel
