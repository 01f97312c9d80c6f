#include "execution/window/marked_rows.h"

#include "execution/sort/row_chunks.h"

namespace tiercel {

MarkedRows::MarkedRows(const std::uint64_t* bits, std::size_t row_count, MemoryPool& memory)
    : row_count_(row_count),
      bits_(memory.allocate_zeroed((row_count / 64 + 1) * sizeof(std::uint64_t))),
      counts_(memory.allocate((row_count / 64 + 1) * sizeof(RowIndex))) {
  copy_bits(bits, 0, row_count, bits_.as<std::uint64_t>(), 0);
  for (std::size_t word = 0; word <= row_count / 64; ++word) {
    counts_.as<RowIndex>()[word] = count_;
    count_ += static_cast<RowIndex>(std::popcount(bits_.as<std::uint64_t>()[word]));
  }
}

void MarkedRows::list_rows(QueryContext& context) {
  rows_ = context.memory.allocate((std::size_t{count_} + 1) * sizeof(RowIndex));
  RowChunks(row_count_).for_each(context, [&](const RowChunks::Chunk& chunk) {
    // Not in place, since the kernel may write past its last row.
    const Buffer listed = context.memory.allocate(chunk.row_count * sizeof(RowIndex));
    const auto first = static_cast<RowIndex>(chunk.first_row);
    const std::size_t count =
        mask_to_rows(bits_.as<std::uint64_t>() + first / 64, chunk.row_count, first, listed.as<RowIndex>());
    std::copy_n(listed.as<RowIndex>(), count, rows_.as<RowIndex>() + count_before(first));
  });
  rows_.as<RowIndex>()[count_] = static_cast<RowIndex>(row_count_);
}

const RowIndex* MarkedRows::run_numbers(std::size_t first, std::size_t count, Arena& arena) const {
  auto* numbers = arena.allocate<RowIndex>(count);
  const std::uint64_t* bits = bits_.as<std::uint64_t>();
  RowIndex number = count_before(static_cast<RowIndex>(first)) - 1;
  for (std::size_t i = 0; i < count; ++i) numbers[i] = number += test_bit(bits, first + i) ? 1 : 0;
  return numbers;
}

Ranges MarkedRows::runs(std::size_t first, std::size_t count, Arena& arena) const {
  constexpr std::size_t kLongRun = 24;
  auto* begin = arena.allocate<RowIndex>(count);
  auto* end = arena.allocate<RowIndex>(count);
  const RowIndex* starts = rows_.as<RowIndex>();
  RowIndex run = count_before(static_cast<RowIndex>(first + 1)) - 1;
  if ((count_before(static_cast<RowIndex>(first + count)) - run) * kLongRun > count) {
    const RowIndex* numbers = run_numbers(first, count, arena);
    for (std::size_t i = 0; i < count; ++i) {
      begin[i] = starts[numbers[i]];
      end[i] = starts[numbers[i] + 1];
    }
    return {begin, end};
  }
  for (std::size_t done = 0; done < count; ++run) {
    const std::size_t stop = std::min(starts[run + 1] - first, count);
    std::fill(begin + done, begin + stop, RowIndex{starts[run]});
    std::fill(end + done, end + stop, RowIndex{starts[run + 1]});
    done = stop;
  }
  return {begin, end};
}

}  // namespace tiercel
