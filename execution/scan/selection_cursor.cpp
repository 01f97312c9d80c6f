#include "execution/scan/selection_cursor.h"

#include <algorithm>

#include "types/fetch_kernels.h"

namespace tiercel {

bool SelectionCursor::next(RowSelection& selection, Arena& arena) {
  if (next_row_ >= row_count_) return false;
  if (mask_ == nullptr) {
    selection = RowSelection::range(next_row_, std::min(kBatchRows, row_count_ - next_row_));
    next_row_ += selection.count;
    return true;
  }
  const std::size_t word_count = mask_words(row_count_);
  std::size_t first = next_row_ / 64;
  while (first < word_count && mask_[first] == 0) ++first;
  std::size_t end = first;
  std::size_t count = 0;
  for (; end < word_count; ++end) {
    const std::size_t with_word = count + static_cast<std::size_t>(std::popcount(mask_[end]));
    if (with_word > kBatchRows) break;
    count = with_word;
  }
  next_row_ = end * 64;
  if (count == 0) return false;

  while (mask_[end - 1] == 0) --end;
  const std::size_t extent = (end - first) * 64 - static_cast<std::size_t>(std::countl_zero(mask_[end - 1]));
  selection = {count, static_cast<RowIndex>(first * 64), extent, nullptr, mask_ + first};
  if (is_sparse(sizeof(std::int32_t), count, extent)) selection.rows = selected_rows(selection, arena);
  return true;
}

bool SelectionCursor::previous(RowSelection& selection, Arena& arena) {
  while (row_count_ != 0) {
    SelectionCursor last_block = *this;
    row_count_ = last_block.next_row_ = (row_count_ - 1) / kBatchRows * kBatchRows;
    if (last_block.next(selection, arena)) return true;
  }
  return false;
}

}  // namespace tiercel
