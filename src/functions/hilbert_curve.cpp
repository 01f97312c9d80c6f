#include "functions/hilbert_curve.h"

#include <algorithm>

#include "types/order_key.h"
#include "types/vector_ops.h"

namespace tiercel {
namespace {

constexpr unsigned kRankBits = 12;
constexpr unsigned kMaxPositionBits = 60;
using Coordinate = std::uint16_t;

// Calls visit(row, value) for each value that is not NULL, as an Int128 or a string_view that compares as it does.
template <typename Visit>
void for_each_comparable(Vector values, std::size_t row_count, Arena& arena, const Visit& visit) {
  const Vector flat = flatten(values, row_count, arena);
  dispatch_lane(flat.lane, [&]<typename T>(T) {
    for (std::size_t row = 0; row < row_count; ++row) {
      if (!flat.is_valid(row)) continue;
      if constexpr (std::is_same_v<T, StringRef>) {
        visit(row, flat.values<T>()[row].view());
      } else {
        visit(row, static_cast<Int128>(order_key(flat.values<T>()[row])));
      }
    }
  });
}

// As std::lower_bound, but with no branch to mispredict.
template <typename Bound, typename Comparable>
std::size_t count_below(const std::vector<Bound>& bounds, const Comparable& value) {
  if (bounds.empty()) return 0;
  std::size_t first = 0;
  for (std::size_t size = bounds.size(); size > 1; size -= size / 2) {
    first += static_cast<std::size_t>(bounds[first + size / 2] < value) * (size / 2);
  }
  return first + (bounds[first] < value ? 1 : 0);
}

// Leaves the distinct values, and gives each the middle of its share of the sample, so that a common one has room.
template <typename Bound>
std::vector<std::int32_t> rank_sample(std::vector<Bound>& values, std::size_t sample_rows) {
  const auto middle = [&](std::size_t first, std::size_t end) {
    constexpr std::size_t kLastRank = (std::size_t{1} << kRankBits) - 1;
    return static_cast<std::int32_t>((first + end) * kLastRank / (2 * std::max<std::size_t>(sample_rows, 1)));
  };
  std::ranges::sort(values);
  std::vector<std::int32_t> ranks;
  for (std::size_t first = 0, end = 0; first < values.size(); first = end) {
    while (end < values.size() && values[end] == values[first]) ++end;
    ranks.push_back(middle(first, end));
  }
  ranks.push_back(middle(values.size(), values.size()));
  ranks.push_back(middle(values.size(), sample_rows));
  values.erase(std::unique(values.begin(), values.end()), values.end());
  return ranks;
}

// Skilling's transform ("Programming the Hilbert curve", 2004), a step at a time for all rows. It undoes the rotations
// and reflections of the sub-cubes, after which the coordinates' bits, interleaved, are the Gray code of the position.
void untwist(std::span<Coordinate* const> axes, unsigned bit_count, std::size_t row_count) {
  for (unsigned bit = bit_count - 1; bit > 0; --bit) {
    const auto lower_bits = static_cast<Coordinate>((1U << bit) - 1);
    Coordinate* const lead = axes[0];
    for (std::size_t row = 0; row < row_count; ++row) lead[row] ^= (lead[row] >> bit & 1) != 0 ? lower_bits : 0;
    for (Coordinate* const axis : axes.subspan(1)) {
      for (std::size_t row = 0; row < row_count; ++row) {
        const bool is_set = (axis[row] >> bit & 1) != 0;
        const Coordinate exchanged = is_set ? 0 : (lead[row] ^ axis[row]) & lower_bits;
        lead[row] ^= is_set ? lower_bits : exchanged;
        axis[row] ^= exchanged;
      }
    }
  }
}

Vector position_kernel(const Call& call) {
  const std::size_t row_count = call.row_count;
  const unsigned bit_count = std::min(kRankBits, kMaxPositionBits / static_cast<unsigned>(call.arguments.size()));
  const std::span axes(call.arena.allocate<Coordinate*>(call.arguments.size()), call.arguments.size());
  for (std::size_t i = 0; i < axes.size(); ++i) {
    const auto* ranks = to_lane(call.arguments[i], row_count, Lane::kInt32, call.arena).values<std::int32_t>();
    axes[i] = call.arena.allocate<Coordinate>(row_count);
    std::transform(ranks, ranks + row_count, axes[i],
                   [&](std::int32_t rank) { return static_cast<Coordinate>(rank >> (kRankBits - bit_count)); });
  }
  untwist(axes, bit_count, row_count);

  auto* positions = call.arena.allocate_zeroed<std::int64_t>(row_count);
  for (unsigned bit = bit_count; bit-- > 0;) {
    for (const Coordinate* const axis : axes) {
      for (std::size_t row = 0; row < row_count; ++row) positions[row] = positions[row] << 1 | (axis[row] >> bit & 1);
    }
  }
  for (std::size_t row = 0; row < row_count; ++row) {
    for (const unsigned shift : {1, 2, 4, 8, 16, 32}) positions[row] ^= positions[row] >> shift;
  }
  return flat_vector(positions);
}

}  // namespace

HilbertCurve::HilbertCurve() {
  static const FunctionInfo kInfo{.name = "hilbert"};
  position_.result = TypeId::kBigInt;
  position_.kernel = position_kernel;
  position_.info = &kInfo;
}

const ScalarFunction& HilbertCurve::add_dimension(const Type& type, Vector sample, std::size_t sample_rows,
                                                  Arena& scratch) {
  static const FunctionInfo kInfo{.name = "sampled_rank"};
  RankFunction& function = dimensions_.emplace_back();
  for_each_comparable(sample, sample_rows, scratch, [&]<typename T>(std::size_t, const T& value) {
    if constexpr (std::is_same_v<T, Int128>) {
      function.numbers.push_back(value);
    } else {
      function.texts.emplace_back(value);
    }
  });
  function.ranks =
      function.texts.empty() ? rank_sample(function.numbers, sample_rows) : rank_sample(function.texts, sample_rows);
  function.parameters = {type};
  function.result = TypeId::kInteger;
  function.kernel = rank_kernel;
  function.analyze = [](CallSite& site) { site.facts.nullable = false; };
  function.sees_nulls = true;
  function.info = &kInfo;
  position_.parameters.push_back(function.result);
  return function;
}

Vector HilbertCurve::rank_kernel(const Call& call) {
  const auto& function = *static_cast<const RankFunction*>(call.site.function);
  auto* ranks = call.arena.allocate<std::int32_t>(call.row_count);
  std::fill_n(ranks, call.row_count, function.ranks.back());
  for_each_comparable(call.arguments[0], call.row_count, call.arena, [&]<typename T>(std::size_t row, const T& value) {
    if constexpr (std::is_same_v<T, Int128>) {
      ranks[row] = function.ranks[count_below(function.numbers, value)];
    } else {
      ranks[row] = function.ranks[count_below(function.texts, value)];
    }
  });
  return flat_vector(ranks);
}

}  // namespace tiercel
