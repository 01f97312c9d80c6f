#include "execution/window/second_order.h"

#include "execution/sort/row_chunks.h"

namespace tiercel {

SecondOrder::SecondOrder(std::span<const OrderExpression> keys, WindowRows& rows)
    : context_(rows.context()),
      row_count_(rows.count()),
      places_(context_.memory.allocate(row_count_ * sizeof(RowIndex))),
      rows_(context_.memory.allocate(row_count_ * sizeof(RowIndex))) {
  std::vector<Vector> columns;
  std::vector<SortColumn> sort_keys;
  for (const OrderExpression& key : keys) {
    sort_keys.push_back({columns.size(), key.descending, key.nulls_first});
    columns.push_back(rows.whole(*key.expression));
  }
  const OrderedRows ordered(std::move(columns), std::move(sort_keys), row_count_, context_);
  ties_ = ordered.mark_changes(keys.size());
  RowChunks(row_count_).for_each(context_, [&](const RowChunks::Chunk& chunk) {
    Arena scratch(context_.memory);
    const RowIndex* sorted = ordered.rows(chunk.first_row, chunk.row_count, scratch);
    std::copy_n(sorted, chunk.row_count, rows_.as<RowIndex>() + chunk.first_row);
    for (std::size_t i = 0; i < chunk.row_count; ++i)
      places_.as<RowIndex>()[sorted[i]] = static_cast<RowIndex>(chunk.first_row + i);
  });
}

WaveletMatrix SecondOrder::index_places(const std::uint64_t* taken) const {
  if (taken == nullptr) return {{places_.as<RowIndex>(), row_count_}, context_};
  const Buffer places = context_.memory.allocate(places_.size());
  const auto count = static_cast<RowIndex>(row_count_);
  for (RowIndex row = 0; row < count; ++row) places.as<RowIndex>()[row] = test_bit(taken, row) ? place_of(row) : count;
  return {{places.as<RowIndex>(), row_count_}, context_};
}

}  // namespace tiercel
