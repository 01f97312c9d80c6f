// Loops over the rows of a build side, in parallel once there are enough of them.
#pragma once

#include <algorithm>
#include <vector>

#include "execution/query_context.h"

namespace tiercel {

// A multiple of kBatchRows, so that two chunks never share a word of a bitmap over rows.
inline constexpr std::size_t kChunkRows = 8 * kBatchRows;

constexpr std::size_t chunk_count(std::size_t row_count) { return (row_count + kChunkRows - 1) / kChunkRows; }

// Calls visit(begin, end) for each chunk of [0, row_count).
template <typename Visit>
void for_each_chunk(std::size_t row_count, const QueryContext& context, const Visit& visit) {
  context.scheduler.parallel_for(chunk_count(row_count), [&](std::size_t chunk, std::size_t /*worker*/) {
    context.check_interrupt();
    visit(chunk * kChunkRows, std::min(row_count, (chunk + 1) * kChunkRows));
  });
}

// A stable counting sort of rows by partition_of(row): calls place(row, position) for each, and returns where each
// partition starts, followed by `row_count`.
template <typename PartitionOf, typename Place>
std::vector<std::size_t> partition_rows(std::size_t row_count, std::size_t partition_count, const QueryContext& context,
                                        const PartitionOf& partition_of, const Place& place) {
  if (partition_count == 1) {
    for_each_chunk(row_count, context, [&](std::size_t begin, std::size_t end) {
      for (std::size_t row = begin; row < end; ++row) place(row, row);
    });
    return {0, row_count};
  }
  const std::size_t stripe_count = std::min(chunk_count(row_count), context.scheduler.thread_count() * 4);
  std::vector<std::vector<std::size_t>> cursors(stripe_count);
  const auto for_each_stripe = [&](const auto& visit) {
    context.scheduler.parallel_for(stripe_count, [&](std::size_t stripe, std::size_t /*worker*/) {
      context.check_interrupt();
      cursors[stripe].resize(partition_count);
      std::size_t* cursor = cursors[stripe].data();
      const std::size_t end = row_count * (stripe + 1) / stripe_count;
      for (std::size_t row = row_count * stripe / stripe_count; row < end; ++row)
        visit(row, cursor[partition_of(row)]++);
    });
  };

  for_each_stripe([](std::size_t /*row*/, std::size_t /*position*/) {});
  std::vector<std::size_t> starts(partition_count + 1, row_count);
  std::size_t position = 0;
  for (std::size_t partition = 0; partition < partition_count; ++partition) {
    starts[partition] = position;
    for (std::vector<std::size_t>& cursor : cursors) position += std::exchange(cursor[partition], position);
  }
  for_each_stripe(place);
  return starts;
}

// Into how many partitions to cut rows so that each one's work stays in cache, as a power of two.
inline unsigned partition_bits(std::size_t row_count) {
  constexpr unsigned kMaxBits = 10;
  return std::min(kMaxBits, static_cast<unsigned>(std::bit_width(row_count / kChunkRows)));
}

}  // namespace tiercel
