// The rows of a join's build side. Workers copy their batches without a lock; merge() then lays them out as one array
// for each column, in the order of the input, so that keys which arrived sorted are still sorted.
#pragma once

#include <mutex>
#include <span>

#include "execution/operator.h"

namespace tiercel {

class BuildRows {
 public:
  // A copied batch, in the columns' layouts.
  struct Piece {
    std::size_t sequence;
    bool matchable;
    std::size_t row_count;
    const Vector* columns;
  };

  // One worker's share.
  class Collector {
   public:
    Collector(const BuildRows& rows, MemoryPool& memory) : layouts_(rows.layouts_), values_(memory), strings_(memory) {}

    // `matchable` is false for rows with a NULL key, which only some kinds of join keep.
    void add(const Batch& batch, std::size_t sequence, bool matchable, Arena& scratch);
    std::size_t text_bytes() const { return strings_.reserved_bytes(); }
    // Shows each batch to `visit`, and then frees them all.
    void drain(FunctionRef<void(const Batch&)> visit);

   private:
    friend class BuildRows;
    std::span<const ColumnLayout> layouts_;
    Arena values_;   // Needed until the merge.
    Arena strings_;  // Needed as long as the rows.
    std::vector<Piece> pieces_;
  };

  BuildRows(std::vector<ColumnLayout> layouts, MemoryPool& memory) : layouts_(std::move(layouts)), arena_(memory) {}

  // Any thread may call this.
  void adopt(Collector&& collector);
  // Takes back those adopted so far.
  std::vector<Collector> take_collectors() { return std::exchange(collectors_, {}); }
  void merge(const QueryContext& context);
  // Only the counts and the long strings stay.
  void release_columns() { arena_ = Arena(arena_.pool()); }
  std::size_t text_bytes() const;

  // After merge(). The matchable rows come first.
  std::size_t row_count() const { return row_count_; }
  std::size_t matchable_count() const { return matchable_count_; }
  const Vector& column(std::size_t index) const { return columns_[index]; }

 private:
  struct Target;
  void copy_rows(std::span<const Piece> pieces, std::span<const std::size_t> starts, std::span<const Target> targets,
                 std::size_t begin, std::size_t end) const;

  std::vector<ColumnLayout> layouts_;
  Arena arena_;
  std::mutex mutex_;
  std::vector<Collector> collectors_;  // Guarded by mutex_ until merge().
  std::vector<Vector> columns_;
  std::size_t row_count_ = 0;
  std::size_t matchable_count_ = 0;
};

}  // namespace tiercel
