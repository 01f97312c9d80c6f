// Whole columns seen in a sorted order. A row's place is its position in that order, and rows that tie keep theirs.
#pragma once

#include <optional>

#include "execution/sort/row_order.h"
#include "execution/window/marked_rows.h"

namespace tiercel {

class OrderedRows {
 public:
  // The columns are flat, or have codes into a sorted dictionary. Their values outlive this.
  OrderedRows(std::vector<Vector> columns, std::vector<SortColumn> keys, std::size_t row_count, QueryContext& context);

  // The rows at `count` places, from `first` on, and their values in one column.
  const RowIndex* rows(std::size_t first, std::size_t count, Arena& arena) const;
  Vector read(std::size_t column, std::size_t first, std::size_t count, Arena& arena) const;
  // All of a column by place. It is gathered at the first call, which no other call may overlap.
  Vector whole(std::size_t column);

  // The places at which any of the first `key_count` keys changes, and place 0, listed. `known` may hold those of the
  // first `known_count` keys.
  MarkedRows mark_changes(std::size_t key_count, const MarkedRows* known = nullptr, std::size_t known_count = 0) const;

 private:
  void keep_repeats(std::size_t column, std::size_t first, std::size_t count, std::uint64_t* mask, Arena& arena) const;

  std::vector<Vector> columns_;
  std::vector<bool> is_ordered_;  // For each column: whether it is indexed by place.
  std::vector<SortColumn> keys_;
  std::size_t row_count_;
  QueryContext& context_;
  Arena arena_;
  std::optional<RowOrder> order_;  // Nothing if the rows came in order.
};

// As gather(), in parallel, for a flat or dictionary vector. The rows of each piece come from `rows_at`.
using RowsAt = FunctionRef<const RowIndex*(std::size_t first, std::size_t count, Arena& scratch)>;
Vector gather_whole(Vector column, std::size_t count, RowsAt rows_at, Arena& arena, QueryContext& context);

}  // namespace tiercel
