// Spilled rows, split by a hash so that equal keys come back together. A partition that is still too large is split
// again at the next level, which mixes the hash anew. No level leans on the bits that tables in memory use.
#pragma once

#include "execution/spill/budget.h"
#include "execution/spill/column_buffer.h"
#include "execution/spill/page.h"
#include "types/core/hash.h"

namespace tiercel {

// One writer's rows keep their order.
using Partition = std::vector<Page>;

struct Fanout {
  // Only keys with equal hashes can get this far without being parted.
  static constexpr unsigned kMaxLevel = 12;

  // As many partitions as leave each page of a worker's buffer worth a read of its own.
  static Fanout suiting(const OperatorBudget& budget, unsigned level);

  std::size_t count() const { return std::size_t{1} << bits; }
  std::size_t partition_of(std::uint64_t hash) const {
    return core::hash_word(hash + (level + 1) * core::kHashMultiplier) >> 56 & (count() - 1);
  }

  unsigned bits = 0;  // At most 8.
  unsigned level = 0;
};

// One thread's pages of each partition.
class PartitionWriter {
 public:
  using PreparePage = FunctionRef<void(Batch& rows, Arena& scratch)>;

  PartitionWriter(Fanout fanout, OperatorBudget& budget);

  // Takes any number of rows, the more the better. `prepare` may change those of each page before it is written.
  void write(const Batch& rows, const std::uint64_t* hashes, PreparePage prepare);
  // Appends all pages to those of `partitions`.
  void finish(std::vector<Partition>& partitions);

 private:
  Fanout fanout_;
  QueryContext& context_;
  TempWriter writer_;
  std::vector<Partition> partitions_;
};

// The same for rows that come a batch at a time.
class BufferedPartitionWriter {
 public:
  BufferedPartitionWriter(std::span<const ColumnLayout> layouts, Fanout fanout, OperatorBudget& budget);

  void add(const Batch& batch, const std::uint64_t* hashes, Arena& scratch);
  // Writes the rows that are waiting.
  void flush();
  void finish(std::vector<Partition>& partitions);

 private:
  OperatorBudget& budget_;
  ColumnBuffer rows_;
  GroupArray<std::uint64_t> hashes_;
  PartitionWriter writer_;
};

}  // namespace tiercel
