#include "execution/window/wavelet_matrix.h"

#include <algorithm>
#include <numeric>

#include "execution/sort/row_chunks.h"

namespace tiercel {
namespace {

MarkedRows mark_bit(const RowIndex* values, std::size_t count, unsigned bit, QueryContext& context) {
  const Buffer bits = context.memory.allocate(mask_words(count) * sizeof(std::uint64_t));
  RowChunks(count).for_each(context, [&](const RowChunks::Chunk& chunk) {
    const Buffer bytes = context.memory.allocate(chunk.row_count);
    auto* const flags = bytes.as<std::int8_t>();
    const std::span<const RowIndex> part(values + chunk.first_row, chunk.row_count);
    std::ranges::transform(part, flags, [bit](RowIndex value) { return static_cast<std::int8_t>(value >> bit & 1); });
    bytes_to_mask(flags, part.size(), bits.as<std::uint64_t>() + chunk.first_row / 64);
  });
  return {bits.as<std::uint64_t>(), count, context.memory};
}

// The items of the rows that are not marked, and then those of the others.
Buffer split(const RowIndex* items, std::size_t count, const MarkedRows& ones, QueryContext& context) {
  Buffer result = context.memory.allocate(count * sizeof(RowIndex));
  RowChunks(count).for_each(context, [&](const RowChunks::Chunk& chunk) {
    auto* const moved = result.as<RowIndex>();
    const std::uint64_t* bits = ones.bits();
    const RowIndex ones_before = ones.count_before(static_cast<RowIndex>(chunk.first_row));
    std::size_t next_zero = chunk.first_row - ones_before;
    std::size_t next_one = count - ones.count() + ones_before;
    for (std::size_t row = chunk.first_row; row < chunk.first_row + chunk.row_count; ++row) {
      const std::size_t bit = test_bit(bits, row) ? 1 : 0;
      moved[next_zero + ((next_one - next_zero) & -bit)] = items[row];
      next_one += bit;
      next_zero += 1 - bit;
    }
  });
  return result;
}

}  // namespace

WaveletMatrix::WaveletMatrix(std::span<const RowIndex> values, QueryContext& context, const ZeroRows* zero_rows)
    : row_count_(static_cast<RowIndex>(values.size())), values_(context.memory.allocate(values.size_bytes())) {
  std::ranges::copy(values, values_.as<RowIndex>());
  Buffer rows;
  if (zero_rows != nullptr) {
    rows = context.memory.allocate(values.size_bytes());
    std::iota(rows.as<RowIndex>(), rows.as<RowIndex>() + row_count_, 0);
  }
  Buffer moved;
  const RowIndex* current = values.data();
  for (auto bit = static_cast<unsigned>(std::bit_width(row_count_ + 1)); bit-- > 0;) {
    const MarkedRows& ones = levels_.emplace_back(mark_bit(current, row_count_, bit, context));
    moved = split(current, row_count_, ones, context);
    current = moved.as<RowIndex>();
    if (zero_rows == nullptr) continue;
    rows = split(rows.as<RowIndex>(), row_count_, ones, context);
    (*zero_rows)({rows.as<RowIndex>(), row_count_ - ones.count()});
  }
}

RowIndex WaveletMatrix::count_below(RowIndex begin, RowIndex end, RowIndex bound) const {
  constexpr RowIndex kShortRange = 512;
  RowIndex count = 0;
  if (end - begin <= kShortRange) {
    for (const RowIndex value : std::span(values_.as<RowIndex>() + begin, end - begin)) count += value < bound ? 1 : 0;
    return count;
  }
  for_each_range_below(begin, end, bound, [&](std::size_t, RowIndex first, RowIndex last) { count += last - first; });
  return count;
}

RowIndex WaveletMatrix::nth_value(const Frames& frames, std::size_t frame, RowIndex n) const {
  std::array<RowIndex, 6> all_edges{};
  const std::span<RowIndex> edges(all_edges.data(), 2 * frames.piece_count);
  for (std::size_t piece = 0; piece < frames.piece_count; ++piece) {
    edges[2 * piece] = frames.all_pieces[piece].begin[frame];
    edges[2 * piece + 1] = frames.all_pieces[piece].end[frame];
  }
  RowIndex value = 0;
  for (std::size_t level = 0; level < levels_.size(); ++level) {
    RowIndex zeros = 0;
    for (std::size_t e = 0; e < edges.size(); e += 2)
      zeros += descend(level, edges[e + 1], false) - descend(level, edges[e], false);
    const bool bit = n >= zeros;
    n -= bit ? zeros : 0;
    value = 2 * value + (bit ? 1 : 0);
    for (RowIndex& edge : edges) edge = descend(level, edge, bit);
  }
  return value;
}

}  // namespace tiercel
