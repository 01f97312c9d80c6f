#pragma once

#include "common/function_ref.h"
#include "types/vector.h"

namespace tiercel {

// Gathers pairs of a group and an item that it is to take, and hands them on in order, a batch at a time.
class PairQueue {
 public:
  using Consumer = FunctionRef<void(const RowIndex* groups, const RowIndex* items, std::size_t count)>;

  // The consumer outlives this.
  PairQueue(Consumer consumer, Arena& arena)
      : consumer_(consumer),
        groups_(arena.allocate<RowIndex>(kBatchRows)),
        items_(arena.allocate<RowIndex>(kBatchRows)) {}

  void push(std::size_t group, std::size_t item) {
    groups_[count_] = static_cast<RowIndex>(group);
    items_[count_] = static_cast<RowIndex>(item);
    if (++count_ == kBatchRows) flush();
  }

  void flush() {
    if (count_ != 0) consumer_(groups_, items_, std::exchange(count_, 0));
  }

 private:
  Consumer consumer_;
  RowIndex* groups_;
  RowIndex* items_;
  std::size_t count_ = 0;
};

}  // namespace tiercel
