#include "execution/aggregate/group_block.h"

#include <algorithm>
#include <array>

#include "types/vector_ops.h"

namespace tiercel {
namespace {

std::size_t aligned(std::size_t bytes) { return (bytes + kSimdPadding - 1) & ~(kSimdPadding - 1); }

void copy_in_order(const Vector& column, const RowIndex* row_order, std::size_t count, std::byte* destination) {
  dispatch_lane(column.lane, [&]<typename T>(T) {
    const T* values = column.values<T>();
    T* out = reinterpret_cast<T*>(destination);
#pragma GCC unroll 4
    for (std::size_t i = 0; i < count; ++i) out[i] = values[row_order[i]];
  });
}

}  // namespace

GroupBlock GroupBlock::in_order(const Batch& groups, KeyOrder order, Arena& scratch) {
  GroupBlock block(groups, nullptr, {}, scratch);
  block.order_ = order;
  return block;
}

GroupBlock GroupBlock::partitioned(const Batch& groups, const KeyCodec& codec, Arena& scratch) {
  const std::size_t count = groups.row_count;
  const std::uint64_t* hashes = codec.hash(groups.columns.data(), count, scratch);
  const auto partition_of = [&](std::size_t row) { return hashes[row] >> (64 - kPartitionBits); };

  std::array<RowIndex, kPartitionCount + 1> starts{};
#pragma GCC unroll 4
  for (std::size_t row = 0; row < count; ++row) ++starts[partition_of(row) + 1];
  for (std::size_t partition = 0; partition < kPartitionCount; ++partition) starts[partition + 1] += starts[partition];

  auto next = starts;
  auto* row_order = scratch.allocate<RowIndex>(count);
#pragma GCC unroll 4
  for (std::size_t row = 0; row < count; ++row) row_order[next[partition_of(row)]++] = static_cast<RowIndex>(row);
  return {groups, row_order, starts, scratch};
}

GroupBlock::GroupBlock(const Batch& groups, const RowIndex* row_order, std::span<const RowIndex> partition_starts,
                       Arena& scratch)
    : columns_(groups.columns), row_count_(groups.row_count) {
  std::size_t bytes = aligned(partition_starts.size_bytes());
  for (Vector& column : columns_) {
    if (is_integer_lane(column.lane)) column.lane = lane_for(measure_range(column, row_count_));
    bytes += aligned(row_count_ * lane_bytes(column.lane));
  }
  page_ = scratch.pool().allocate(bytes);

  if (!partition_starts.empty()) partition_starts_ = page_.as<RowIndex>();
  std::ranges::copy(partition_starts, page_.as<RowIndex>());
  std::byte* next = page_.data() + aligned(partition_starts.size_bytes());
  for (std::size_t i = 0; i < columns_.size(); ++i) {
    const Vector narrow = to_lane(groups.columns[i], row_count_, columns_[i].lane, scratch);
    const std::size_t column_bytes = row_count_ * lane_bytes(narrow.lane);
    if (row_order != nullptr) {
      copy_in_order(narrow, row_order, row_count_, next);
    } else {
      std::memcpy(next, narrow.data, column_bytes);
    }
    columns_[i].data = std::exchange(next, next + aligned(column_bytes));
  }
}

std::int64_t GroupBlock::first_word_at(std::size_t row) const {
  return dispatch_integer_lane(columns_[0].lane,
                               [&]<typename T>(T) { return static_cast<std::int64_t>(columns_[0].values<T>()[row]); });
}

Vector GroupBlock::column(std::size_t index, std::size_t first_row) const {
  Vector view = columns_[index];
  view.data = view.values<std::byte>() + first_row * lane_bytes(view.lane);
  return view;
}

void GroupBlock::read(std::size_t first_row, std::size_t count, Batch& groups) const {
  groups.columns.resize(columns_.size());
  groups.row_count = count;
  for (std::size_t i = 0; i < columns_.size(); ++i) groups.columns[i] = column(i, first_row);
}

void widen_words(const KeyCodec& codec, Batch& groups, Arena& arena) {
  for (std::size_t word = 0; word < codec.word_count(); ++word) {
    groups.columns[word] = to_lane(groups.columns[word], groups.row_count, Lane::kInt64, arena);
  }
}

}  // namespace tiercel
