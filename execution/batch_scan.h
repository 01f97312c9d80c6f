// A source over batches that an operator has kept.
#pragma once

#include "execution/operator.h"

namespace tiercel {

class BatchList {
 public:
  virtual ~BatchList() = default;
  virtual std::size_t batch_count() const = 0;
  virtual std::size_t rows_in(std::size_t index) const = 0;
  // Workers call this at once. The result may be `room`, filled from `arena`.
  virtual const Batch& read(std::size_t index, Batch& room, Arena& arena) const = 0;
};

// Yields the columns at `positions`, in rows [first_row, end_row) as far as they exist. It looks at the list when it is
// prepared.
std::unique_ptr<Source> scan_batches(const BatchList& list, std::vector<std::size_t> positions, std::uint64_t first_row,
                                     std::uint64_t end_row, QueryContext& context);

}  // namespace tiercel
