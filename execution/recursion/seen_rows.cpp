#include "execution/recursion/seen_rows.h"

#include <algorithm>
#include <bit>
#include <memory>
#include <numeric>

#include "execution/recursion/round_rows.h"
#include "types/core/hash.h"
#include "types/vector_ops.h"

namespace tiercel {
namespace {

constexpr std::size_t kMaxPartitions = 32;

std::vector<AggregateArgument> keys_of(const ColumnList& columns, const ColumnTable& table) {
  std::vector<AggregateArgument> keys;
  for (const ColumnId column : columns) keys.push_back({table[column].type, table[column].facts});
  return keys;
}

Vector* allocate_vectors(std::size_t count, Arena& arena) {
  auto* vectors = arena.allocate<Vector>(count);
  std::uninitialized_default_construct_n(vectors, count);
  return vectors;
}

}  // namespace

SeenRows::SeenRows(const ColumnList& columns, QueryContext& context)
    : context_(context), plan_(keys_of(columns, context.columns), 1, 1, context) {
  const std::size_t thread_count = context.scheduler.thread_count();
  for (std::size_t i = 0; i < std::min(std::bit_ceil(thread_count), kMaxPartitions); ++i)
    partitions_.emplace_back(plan_);
  for (std::size_t i = 0; i < thread_count; ++i) arenas_.emplace_back(context.memory);
}

std::span<const std::uint8_t* const> SeenRows::add(std::span<const Batch> batches) {
  const bool is_small = is_small_round(batches);
  const auto for_each = [&](std::size_t count, const auto& task) {
    if (!is_small) return context_.scheduler.parallel_for(count, task);
    for (std::size_t i = 0; i < count; ++i) task(i, 0);
  };
  for (Arena& arena : arenas_) arena.reset();
  encoded_.resize(batches.size());
  flags_.resize(batches.size());
  for_each(batches.size(), [&](std::size_t i, std::size_t worker) {
    context_.check_interrupt();
    encoded_[i] = encode(batches[i], arenas_[worker]);
    flags_[i] = encoded_[i].flags;
  });
  for_each(partitions_.size(), [&](std::size_t partition, std::size_t) {
    for (const EncodedBatch& batch : encoded_) look_up(batch, partition);
  });
  return flags_;
}

SeenRows::EncodedBatch SeenRows::encode(const Batch& batch, Arena& arena) const {
  const KeyCodec& codec = plan_.codec();
  const std::size_t count = batch.row_count;
  Vector* keys = allocate_vectors(codec.column_count(), arena);
  codec.encode(batch.columns.data(), count, keys, arena);
  const std::uint64_t* hashes = codec.hash(keys, count, arena);
  // Hashed again, so that the rows of a partition spread over all the slots of its table.
  const auto partition_of = [&, last = partitions_.size() - 1](std::size_t row) {
    return core::hash_word(hashes[row]) & last;
  };

  // Counts become ends, and then starts as the rows are placed from the back.
  auto* starts = arena.allocate_zeroed<RowIndex>(partitions_.size() + 1);
  for (std::size_t row = 0; row < count; ++row) ++starts[partition_of(row)];
  std::partial_sum(starts, starts + partitions_.size() + 1, starts);
  auto* rows = arena.allocate<RowIndex>(count);
  for (std::size_t row = count; row-- > 0;) rows[--starts[partition_of(row)]] = static_cast<RowIndex>(row);
  return {keys, count, rows, starts, arena.allocate_zeroed<std::uint8_t>(count)};
}

void SeenRows::look_up(const EncodedBatch& batch, std::size_t partition) {
  const RowIndex* rows = batch.rows + batch.starts[partition];
  const std::size_t count = batch.starts[partition + 1] - batch.starts[partition];
  if (count == 0) return;
  context_.check_interrupt();
  Arena& scratch = partitions_[partition].scratch;
  GroupTable& table = partitions_[partition].table;
  scratch.reset();

  const Vector* keys = batch.keys;
  if (count < batch.row_count) {
    const std::size_t key_count = plan_.codec().column_count();
    Vector* selected = allocate_vectors(key_count, scratch);
    for (std::size_t i = 0; i < key_count; ++i) selected[i] = gather(keys[i], rows, count, scratch);
    keys = selected;
  }
  const std::size_t old_size = table.size();
  const RowIndex* groups = table.find_or_add(keys, count, scratch);
  auto* is_taken = scratch.allocate_zeroed<bool>(table.size() - old_size);
  for (std::size_t i = 0; i < count; ++i) {
    if (groups[i] >= old_size && !std::exchange(is_taken[groups[i] - old_size], true)) batch.flags[rows[i]] = 1;
  }
}

}  // namespace tiercel
