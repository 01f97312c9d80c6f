// Sorted runs in pages, and how to cut them into pieces that can be merged independently.
//
// A fence is the key of the first row of a page, or of the last row of a run. The fences stay in memory. In their
// sorted order they say which pages can have rows between any two of them: those that start in between, and for each
// unfinished run the last that started before.
#pragma once

#include <deque>

#include "execution/sort/order_key.h"
#include "execution/spill/budget.h"
#include "execution/spill/column_buffer.h"
#include "execution/spill/page.h"

namespace tiercel {

// The rows of runs end with two more columns, the morsel and a count within it. They are the last keys, so no two rows
// tie and the order of the input is kept.
struct RunShape {
  static constexpr std::size_t kOrdinalCount = 2;

  RunShape(std::vector<ColumnLayout> row_layouts, std::vector<SortColumn> row_keys, std::size_t extra_row_bytes);

  std::vector<ColumnLayout> layouts;
  std::vector<SortColumn> keys;
  std::size_t row_bytes;  // What a row needs in a piece, apart from its text.
};

// The rows of some pages that lie from one fence up to another.
struct RunPiece {
  std::size_t group;  // Of runs.
  std::vector<RowIndex> pages;
  std::optional<RowIndex> low;
  std::optional<RowIndex> high;
};

struct MergePlan {
  std::vector<RunPiece> pieces;   // Those of each group are in order.
  std::size_t overlap_bytes = 0;  // The most that a piece reads of pages that started before it.
};

class SortedRuns {
 public:
  SortedRuns(const RunShape& shape, OperatorBudget& budget);

  // Adds the listed rows to a run. They are in order, and no other rows of the run lie between them. Workers do this at
  // once, and flush their writers before plan().
  void write(std::size_t run, const Batch& rows, std::span<const RowIndex> order, std::size_t text_bytes, bool ends_run,
             TempWriter& writer);

  std::size_t largest_page_bytes() const { return largest_page_bytes_; }
  // Merges each `group_size` consecutive runs. With `keeps_ties`, rows with equal keys share a piece, whatever its
  // size.
  MergePlan plan(std::size_t group_size, std::size_t piece_bytes, bool keeps_ties) const;

 private:
  friend class MergedPiece;
  struct Fence {
    Page page;  // Without rows at the end of a run.
    std::size_t run;
  };

  std::size_t bytes_of(const Page& page) const { return page.row_count * shape_.row_bytes + page.text_bytes; }
  std::size_t choose_page_rows(std::size_t row_count, std::size_t text_bytes);
  const std::uint64_t* mark_ties(const RowIndex* order, Arena& arena) const;

  const RunShape& shape_;
  OperatorBudget& budget_;
  std::atomic<std::uint64_t> total_bytes_ = 0;
  std::mutex mutex_;  // Guards all below until plan().
  std::deque<Fence> fences_;
  ColumnBuffer fence_keys_;  // A row for each fence, and a column for each key.
  std::size_t run_count_ = 0;
  std::size_t largest_page_bytes_ = 0;
};

// One piece in memory, in order. One thread makes it.
class MergedPiece {
 public:
  MergedPiece(const SortedRuns& runs, const RunPiece& piece, bool keeps_ties);

  // They include some that are not the piece's.
  const Batch& rows() const { return rows_; }
  std::span<const RowIndex> order() const { return order_; }
  std::size_t text_bytes() const { return buffer_.text_bytes() * order_.size() / rows_.row_count; }
  // A copy of the piece's own rows, without their ordinals. Only their text stays here.
  Batch take_in_order(Arena& arena);

 private:
  void add_marker(const SortedRuns& runs, RowIndex fence, bool keeps_ties);

  ColumnBuffer buffer_;
  Arena arena_;
  Batch rows_;
  std::span<const RowIndex> order_;
};

}  // namespace tiercel
