#include "execution/window/ordered_rows.h"

#include <atomic>
#include <numeric>

#include "execution/sort/row_chunks.h"
#include "types/vector_arrays.h"
#include "types/vector_hash.h"
#include "types/vector_ops.h"

namespace tiercel {
namespace {

// Gives up on anything but integers and codes without NULLs.
bool is_in_order(const Vector& column, bool descending, std::size_t row_count, QueryContext& context) {
  if (!is_integer_lane(column.lane) || column.validity != nullptr) return false;
  std::atomic<bool> in_order = true;
  RowChunks(row_count - 1).for_each(context, [&](const RowChunks::Chunk& chunk) {
    if (!in_order) return;
    dispatch_integer_lane(column.lane, [&]<typename T>(T) {
      const std::span<const T> values(column.values<T>() + chunk.first_row, chunk.row_count + 1);
      if (!(descending ? std::is_sorted(values.rbegin(), values.rend()) : std::is_sorted(values.begin(), values.end())))
        in_order = false;
    });
  });
  return in_order;
}

}  // namespace

OrderedRows::OrderedRows(std::vector<Vector> columns, std::vector<SortColumn> keys, std::size_t row_count,
                         QueryContext& context)
    : columns_(std::move(columns)),
      keys_(std::move(keys)),
      row_count_(row_count),
      context_(context),
      arena_(context.memory) {
  std::span<const SortColumn> needed = keys_;
  // The sort is stable, so it keeps the order of a last key by itself.
  const bool drops_keys = context.optimizations.enabled("presorted_window_keys");
  while (drops_keys && !needed.empty() &&
         is_in_order(columns_[needed.back().position], needed.back().descending, row_count, context)) {
    needed = needed.first(needed.size() - 1);
  }
  if (!needed.empty()) order_.emplace(columns_, needed, row_count, context);
  is_ordered_.resize(columns_.size(), !order_);
}

const RowIndex* OrderedRows::rows(std::size_t first, std::size_t count, Arena& arena) const {
  if (order_) return order_->rows(first, count, arena);
  auto* rows = arena.allocate<RowIndex>(count);
  std::iota(rows, rows + count, static_cast<RowIndex>(first));
  return rows;
}

Vector OrderedRows::read(std::size_t column, std::size_t first, std::size_t count, Arena& arena) const {
  if (is_ordered_[column]) return slice(columns_[column], first, count, arena);
  return gather(columns_[column], rows(first, count, arena), count, arena);
}

Vector OrderedRows::whole(std::size_t column) {
  if (is_ordered_[column]) return columns_[column];
  is_ordered_[column] = true;
  const auto rows_at = [&](std::size_t first, std::size_t count, Arena& scratch) {
    return rows(first, count, scratch);
  };
  return columns_[column] = gather_whole(columns_[column], row_count_, rows_at, arena_, context_);
}

// Clears the bit of each place whose value differs from that of the place before it.
void OrderedRows::keep_repeats(std::size_t column, std::size_t first, std::size_t count, std::uint64_t* mask,
                               Arena& arena) const {
  Vector values;
  if (first == 0) {
    auto* shifted = arena.allocate_zeroed<RowIndex>(count + 1);
    std::iota(shifted + 1, shifted + count + 1, 0);
    values = gather(read(column, 0, count, arena), shifted, count + 1, arena);
  } else {
    values = read(column, first - 1, count + 1, arena);
  }
  if (values.is_dictionary()) values = values.codes();
  keep_not_distinct(values, slice(values, 1, count, arena), count, mask, arena);
}

MarkedRows OrderedRows::mark_changes(std::size_t key_count, const MarkedRows* known, std::size_t known_count) const {
  const Buffer changes = context_.memory.allocate(mask_words(row_count_) * sizeof(std::uint64_t));
  RowChunks(row_count_).for_each(context_, [&](const RowChunks::Chunk& chunk) {
    Arena scratch(context_.memory);
    const std::size_t end = chunk.first_row + chunk.row_count;
    for (std::size_t first = chunk.first_row; first < end; first += kBatchRows) {
      const std::size_t count = std::min(kBatchRows, end - first);
      scratch.reset();
      auto* repeats = scratch.allocate<std::uint64_t>(mask_words(count));
      fill_mask(repeats, count);
      for (std::size_t key = known_count; key < key_count; ++key)
        keep_repeats(keys_[key].position, first, count, repeats, scratch);
      for (std::size_t word = 0; word < mask_words(count); ++word) {
        changes.as<std::uint64_t>()[first / 64 + word] =
            ~repeats[word] | (known ? known->bits()[first / 64 + word] : 0);
      }
    }
  });
  set_bit(changes.as<std::uint64_t>(), 0);
  MarkedRows marked(changes.as<std::uint64_t>(), row_count_, context_.memory);
  marked.list_rows(context_);
  return marked;
}

Vector gather_whole(Vector column, std::size_t count, RowsAt rows_at, Arena& arena, QueryContext& context) {
  const std::size_t width = lane_bytes(column.lane);
  auto* data = arena.allocate<std::byte>(count * width);
  auto* validity = column.validity != nullptr ? arena.allocate<std::uint64_t>(mask_words(count)) : nullptr;
  RowChunks(count).for_each(context, [&](const RowChunks::Chunk& chunk) {
    Arena scratch(context.memory);
    const RowIndex* rows = rows_at(chunk.first_row, chunk.row_count, scratch);
    gather_array(column.data, width, rows, chunk.row_count, data + chunk.first_row * width);
    if (validity != nullptr) gather_bits(column.validity, rows, chunk.row_count, validity + chunk.first_row / 64);
  });
  column.data = data;
  column.validity = validity;
  return column;
}

}  // namespace tiercel
