// Batches joined into whole columns, with the order of their rows. It is what a sort and a top-N both end with.
#pragma once

#include "execution/operator.h"
#include "execution/sort/row_order.h"
#include "execution/sort/row_window.h"

namespace tiercel {

// The columns that a sort keeps: its outputs, followed by the keys that are not among them.
struct SortShape {
  SortShape(const PlanNode& node, std::span<const SortKey> sort_keys, const ColumnTable& columns);

  std::size_t output_count;
  std::vector<std::size_t> input_positions;
  std::vector<ColumnLayout> layouts;
  std::vector<SortColumn> keys;
};

// As concatenate() for each column, but in parallel. The batches have `row_count` rows in all.
std::vector<Vector> join_batches(std::span<const Batch> batches, std::span<const ColumnLayout> layouts,
                                 std::size_t row_count, Arena& arena, QueryContext& context);

class SortedRows {
 public:
  // The batches have the columns of shape.layouts. Their long strings outlive this.
  SortedRows(std::span<const Batch> batches, const SortShape& shape, QueryContext& context);

  std::size_t row_count() const { return row_count_; }
  // The first `column_count` columns of `count` rows, from place `first` of the order.
  void read(std::size_t first, std::size_t count, std::size_t column_count, Batch& batch, Arena& arena) const;

 private:
  std::size_t row_count_;
  Arena arena_;
  std::vector<Vector> columns_;
  RowOrder order_;
};

// The source side of an operator that ends with SortedRows. Workers gather the rows of each morsel.
class SortedBreaker : public Breaker {
 public:
  std::size_t prepare() override;
  std::unique_ptr<MorselStream> open() override;

 protected:
  SortedBreaker(SortShape shape, RowWindow window, QueryContext& context)
      : shape_(std::move(shape)), window_(window), context_(context) {}

  // For finish().
  void sort(std::span<const Batch> batches) { sorted_.emplace(batches, shape_, context_); }

  const SortShape shape_;
  const RowWindow window_;
  QueryContext& context_;

 private:
  class Stream;

  std::optional<SortedRows> sorted_;
  std::size_t end_row_ = 0;
  std::size_t morsel_rows_ = 0;
};

}  // namespace tiercel
