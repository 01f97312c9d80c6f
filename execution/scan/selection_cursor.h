// Cuts the selected rows of a morsel into selections of nearly kBatchRows rows each, however thinly they are spread.
#pragma once

#include "types/table_source.h"

namespace tiercel {

class SelectionCursor {
 public:
  SelectionCursor() = default;
  // A null mask selects every row. The caller may change the bits of selections that it has been given.
  SelectionCursor(const std::uint64_t* mask, std::size_t row_count) : mask_(mask), row_count_(row_count) {}

  // Returns false when no row is left. A selection starts at a word of the mask; a sparse one lists its rows too.
  bool next(RowSelection& selection, Arena& arena);
  // The same from the last block to the first, a block at a time. The rows of each still ascend.
  bool previous(RowSelection& selection, Arena& arena);

 private:
  const std::uint64_t* mask_ = nullptr;
  std::size_t row_count_ = 0;
  std::size_t next_row_ = 0;
};

}  // namespace tiercel
