// The sorted input of a window, which all of its calls share. From here on a row is known by its place in that order.
//
// Calls are prepared one at a time, and that is when the methods that are not const make what they need. Workers then
// use only the const ones.
#pragma once

#include "execution/window/ordered_rows.h"
#include "plan/plan.h"

namespace tiercel {

// Consecutive rows that a worker computes at once. It need not have computed those before them.
struct WindowBatch {
  RowIndex first;
  std::size_t count;
  Ranges partition;
  Arena& arena;
};

class WindowRows {
 public:
  // The batches have these columns, and at least one row. Their long strings outlive this.
  WindowRows(const Window& window, const ColumnList& columns, std::span<const Batch> batches, std::size_t row_count,
             QueryContext& context);

  const Window& window() const { return window_; }
  QueryContext& context() const { return context_; }
  std::size_t count() const { return row_count_; }
  const MarkedRows& partitions() const { return partitions_; }
  const MarkedRows& peers();

  // An operand is a column or a constant. In whole it is flat, or has codes into the dictionary of its facts.
  Vector whole(ColumnId column) { return ordered_.whole(position_of(column)); }
  Vector whole(const Expression& operand);
  Vector read(ColumnId column, const WindowBatch& batch) const;
  Vector read(const Expression& operand, const WindowBatch& batch) const;

 private:
  std::size_t position_of(ColumnId column) const;
  std::vector<SortColumn> sort_keys() const;

  const Window& window_;
  const ColumnList& columns_;
  std::size_t row_count_;
  QueryContext& context_;
  Arena arena_;
  OrderedRows ordered_;
  MarkedRows partitions_;
  std::optional<MarkedRows> peers_;
};

// One call of a window, prepared. Workers use it at once.
class WindowEvaluator {
 public:
  virtual ~WindowEvaluator() = default;
  virtual Vector evaluate(const WindowBatch& batch) const = 0;
};

// Each is in the file of its name. The call and the rows outlive the result.
std::unique_ptr<WindowEvaluator> make_ranking(const WindowCall& call, WindowRows& rows);
std::unique_ptr<WindowEvaluator> make_navigation(const WindowCall& call, WindowRows& rows);
std::unique_ptr<WindowEvaluator> make_fill(const WindowCall& call, WindowRows& rows);
std::unique_ptr<WindowEvaluator> make_frame_aggregate(const WindowCall& call, WindowRows& rows);

}  // namespace tiercel
