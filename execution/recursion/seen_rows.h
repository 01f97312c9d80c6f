// The set of all rows that a recursion with UNION has yielded. It is split by hash, so that each part of a large round
// is looked up by one worker, without a lock.
#pragma once

#include <deque>
#include <span>

#include "execution/aggregate/group_table.h"

namespace tiercel {

class SeenRows {
 public:
  SeenRows(const ColumnList& columns, QueryContext& context);

  // For each batch, a byte for each row: 1 if it is the first of its values ever. They last until the next call.
  std::span<const std::uint8_t* const> add(std::span<const Batch> batches);

 private:
  struct Partition {
    explicit Partition(const GroupingPlan& plan)
        : strings(plan.context().memory), scratch(plan.context().memory), table(plan, strings) {}

    Arena strings;
    Arena scratch;
    GroupTable table;
  };

  struct EncodedBatch {
    const Vector* keys;
    std::size_t row_count;
    const RowIndex* rows;    // Sorted by partition.
    const RowIndex* starts;  // Of each partition in `rows`, and then their end.
    std::uint8_t* flags;
  };

  EncodedBatch encode(const Batch& batch, Arena& arena) const;
  void look_up(const EncodedBatch& batch, std::size_t partition);

  QueryContext& context_;
  GroupingPlan plan_;
  std::deque<Partition> partitions_;
  std::vector<Arena> arenas_;  // One for each worker.
  std::vector<EncodedBatch> encoded_;
  std::vector<const std::uint8_t*> flags_;
};

}  // namespace tiercel
