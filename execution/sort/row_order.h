// The sorted order of some rows. Rows that tie keep their order.
//
// Words of the keys (sort_keys.h) are dealt into buckets between sampled splitters, and each bucket is then sorted in
// cache by one task, so there is nothing to merge. A word that is too common for one task gets a bucket of its own,
// which is dealt again by the next word.
#pragma once

#include <span>

#include "execution/query_context.h"
#include "execution/sort/order_key.h"

namespace tiercel {

class RowOrder {
 public:
  // The memory that it needs for each row while it sorts.
  static constexpr std::size_t kRowBytes = 2 * sizeof(std::uint64_t) + sizeof(std::uint16_t);

  // A key column is flat, or has codes into a sorted dictionary.
  RowOrder(std::span<const Vector> columns, std::span<const SortColumn> keys, std::size_t row_count,
           QueryContext& context);

  // The rows at `count` places of the order, from `first` on.
  const RowIndex* rows(std::size_t first, std::size_t count, Arena& arena) const;

 private:
  Buffer words_;
  std::uint64_t row_mask_ = 0;
};

}  // namespace tiercel
