#include "functions/hilbert_curve.h"

#include <algorithm>
#include <array>
#include <cstring>

#include "types/order_key.h"
#include "types/vector_ops.h"

namespace tiercel {
namespace {

constexpr unsigned kRankBits = 12;
constexpr unsigned kMaxPositionBits = 60;
constexpr std::size_t kRowsAtOnce = 8;
using Coordinates [[gnu::vector_size(2 * kRowsAtOnce)]] = std::int16_t;

// The values as Int128 or string_view, which compare as they do. Those of NULLs are arbitrary.
template <typename Comparable>
std::span<const Comparable> comparables_of(const Vector& flat, std::size_t row_count, Arena& arena) {
  auto* comparables = arena.allocate<Comparable>(row_count);
  if constexpr (std::is_same_v<Comparable, std::string_view>) {
    std::transform(flat.values<StringRef>(), flat.values<StringRef>() + row_count, comparables,
                   [](const StringRef& text) { return text.view(); });
  } else {
    dispatch_lane(flat.lane, [&]<typename T>(T) {
      if constexpr (!std::is_same_v<T, StringRef>) {
        std::transform(flat.values<T>(), flat.values<T>() + row_count, comparables, order_key<T>);
      }
    });
  }
  return {comparables, row_count};
}

// As std::lower_bound for each value, but a step at a time for all, so that no search waits for its own loads.
template <typename Bound, typename Comparable>
void count_below(const std::vector<Bound>& bounds, std::span<const Comparable> values, std::int16_t* counts) {
  std::fill_n(counts, values.size(), 0);
  for (std::size_t size = bounds.size(); size != 0; size = size == 1 ? 0 : size - size / 2) {
    const Bound* const middles = bounds.data() + size / 2;
    const auto step = static_cast<int>(std::max<std::size_t>(size / 2, 1));
    for (std::size_t i = 0; i < values.size(); ++i) {
      counts[i] = static_cast<std::int16_t>(counts[i] + (-static_cast<int>(middles[counts[i]] < values[i]) & step));
    }
  }
}

// Lists the sample's distinct values, and gives each the middle of its share of the sample, so a common one has room.
template <typename Comparable, typename Bound>
std::vector<std::int16_t> rank_sample(const Vector& sample, std::size_t sample_rows, std::vector<Bound>& values,
                                      Arena& scratch) {
  const std::span<const Comparable> comparables = comparables_of<Comparable>(sample, sample_rows, scratch);
  for (std::size_t row = 0; row < sample_rows; ++row) {
    if (sample.is_valid(row)) values.emplace_back(comparables[row]);
  }
  const auto middle = [&](std::size_t first, std::size_t end) {
    constexpr std::size_t kLastRank = (std::size_t{1} << kRankBits) - 1;
    return static_cast<std::int16_t>((first + end) * kLastRank / (2 * std::max<std::size_t>(sample_rows, 1)));
  };
  std::ranges::sort(values);
  std::vector<std::int16_t> ranks;
  for (std::size_t first = 0, end = 0; first < values.size(); first = end) {
    while (end < values.size() && values[end] == values[first]) ++end;
    ranks.push_back(middle(first, end));
  }
  ranks.push_back(middle(values.size(), values.size()));
  ranks.push_back(middle(values.size(), sample_rows));
  values.erase(std::unique(values.begin(), values.end()), values.end());
  return ranks;
}

// Skilling's transform ("Programming the Hilbert curve", 2004). It undoes the rotations and reflections of the
// sub-cubes, after which the coordinates' bits, interleaved, are the Gray code of the position.
void untwist(std::span<Coordinates> axes, unsigned bit_count) {
  for (unsigned bit = bit_count - 1; bit > 0; --bit) {
    const auto own_bit = static_cast<std::int16_t>(1 << bit);
    const auto lower_bits = static_cast<std::int16_t>(own_bit - 1);
    Coordinates lead = axes[0];
    lead ^= ((lead & own_bit) != 0) & lower_bits;
    for (Coordinates& axis : axes.subspan(1)) {
      const Coordinates is_set = (axis & own_bit) != 0;
      const Coordinates exchanged = ~is_set & (lead ^ axis) & lower_bits;
      lead ^= (is_set & lower_bits) | exchanged;
      axis ^= exchanged;
    }
    axes[0] = lead;
  }
}

// Puts the bits of a coordinate as far apart as there are dimensions, by halves.
class BitSpreader {
 public:
  explicit BitSpreader(std::size_t dimension_count) {
    for (std::size_t half = 1; half < low_.size(); ++half) {
      low_[half] = low_[half / 2] << dimension_count | (half & 1);
      high_[half] = kHalfBits * dimension_count < 64 ? low_[half] << kHalfBits * dimension_count : 0;
    }
  }
  std::uint64_t operator()(std::size_t bits) const { return high_[bits >> kHalfBits] | low_[bits % low_.size()]; }

 private:
  static constexpr unsigned kHalfBits = kRankBits / 2;
  std::array<std::uint64_t, 1 << kHalfBits> low_ = {};
  std::array<std::uint64_t, 1 << kHalfBits> high_ = {};
};

Vector position_kernel(const Call& call) {
  const std::size_t dimension_count = call.arguments.size();
  const unsigned bit_count = std::min(kRankBits, kMaxPositionBits / static_cast<unsigned>(dimension_count));
  const BitSpreader spread(dimension_count);
  std::array<const std::int16_t*, HilbertCurve::kMaxDimensions> ranks = {};
  for (std::size_t i = 0; i < dimension_count; ++i) {
    ranks[i] = to_lane(call.arguments[i], call.row_count, Lane::kInt16, call.arena).values<std::int16_t>();
  }
  auto* positions = call.arena.allocate<std::int64_t>(call.row_count);
  std::array<Coordinates, HilbertCurve::kMaxDimensions> storage = {};
  const std::span axes = std::span(storage).first(dimension_count);
  for (std::size_t first = 0; first < call.row_count; first += kRowsAtOnce) {
    for (std::size_t i = 0; i < dimension_count; ++i) {
      std::memcpy(&axes[i], ranks[i] + first, sizeof(Coordinates));  // The padding of a vector is readable.
      axes[i] >>= static_cast<int>(kRankBits - bit_count);
    }
    untwist(axes, bit_count);
    for (std::size_t row = 0; row < std::min(kRowsAtOnce, call.row_count - first); ++row) {
      std::uint64_t code = 0;
      for (const Coordinates& axis : axes) code = code << 1 | spread(static_cast<std::size_t>(axis[row]));
      code ^= code >> 1;
      code ^= code >> 2;
      code ^= code >> 4;
      code ^= code >> 8;
      code ^= code >> 16;
      positions[first + row] = static_cast<std::int64_t>(code ^ code >> 32);
    }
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
  const Vector flat = flatten(sample, sample_rows, scratch);
  function.ranks = flat.lane == Lane::kString
                       ? rank_sample<std::string_view>(flat, sample_rows, function.texts, scratch)
                       : rank_sample<Int128>(flat, sample_rows, function.numbers, scratch);
  function.parameters = {type};
  function.result = TypeId::kSmallInt;
  function.kernel = rank_kernel;
  function.analyze = [](CallSite& site) { site.facts.nullable = false; };
  function.sees_nulls = true;
  function.info = &kInfo;
  position_.parameters.push_back(function.result);
  return function;
}

Vector HilbertCurve::rank_kernel(const Call& call) {
  const auto& function = *static_cast<const RankFunction*>(call.site.function);
  const Vector values = flatten(call.arguments[0], call.row_count, call.arena);
  auto* ranks = call.arena.allocate<std::int16_t>(call.row_count);
  if (values.lane == Lane::kString) {
    count_below(function.texts, comparables_of<std::string_view>(values, call.row_count, call.arena), ranks);
  } else {
    count_below(function.numbers, comparables_of<Int128>(values, call.row_count, call.arena), ranks);
  }
  for (std::size_t row = 0; row < call.row_count; ++row) {
    ranks[row] = values.is_valid(row) ? function.ranks[ranks[row]] : function.ranks.back();
  }
  return flat_vector(ranks);
}

}  // namespace tiercel
