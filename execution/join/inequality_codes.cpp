#include "execution/join/inequality_codes.h"

#include <algorithm>

#include "execution/join/key_encoder.h"
#include "execution/sort/row_order.h"
#include "types/vector_ops.h"

namespace tiercel {

InequalityCodes::InequalityCodes(const JoinInequality& inequality, Vector values, std::size_t row_count,
                                 QueryContext& context)
    : lane_(values.lane),
      inverted_bits_(
          inequality.comparison == Comparison::kLess || inequality.comparison == Comparison::kLessEqual ? 0 : -1),
      is_strict_(inequality.comparison == Comparison::kLess || inequality.comparison == Comparison::kGreater),
      arena_(context.memory) {
  if (lane_bytes(lane_) <= sizeof(std::int64_t)) return;
  sorted_count_ = values.validity != nullptr ? count_set_bits(values.validity, row_count) : row_count;
  if (sorted_count_ == 0) return;
  const SortColumn nulls_last;
  const RowOrder order({&values, 1}, {&nulls_last, 1}, row_count, context);
  Arena scratch(context.memory);
  sorted_ = gather(values, order.rows(0, sorted_count_, scratch), sorted_count_, arena_);
}

void InequalityCodes::encode_build(Vector values, std::size_t count, std::int64_t* codes, Arena& arena) const {
  const bool keeps_lane = is_integer_lane(lane_) && lane_ != Lane::kInt128 && values.value_lane() != Lane::kInt128;
  values = keeps_lane ? flatten(values, count, arena) : to_lane(values, count, lane_, arena);
  const std::int64_t inverted_bits = inverted_bits_;
  dispatch_lane(values.lane, [&]<typename T>(T) {
    const T* input = values.values<T>();
    if constexpr (sizeof(T) <= sizeof(std::int64_t)) {
      for (std::size_t i = 0; i < count; ++i) codes[i] = std::int64_t{order_key(input[i])} ^ inverted_bits;
    } else {
      // A value that is present has an odd code, and one that falls between two others an even one.
      const auto less = [](const T& a, const T& b) { return order_key(a) < order_key(b); };
      const std::span<const T> sorted(sorted_.values<T>(), sorted_count_);
      for (std::size_t i = 0; i < count; ++i) {
        const auto place = std::lower_bound(sorted.begin(), sorted.end(), input[i], less);
        const bool is_present = place != sorted.end() && !less(input[i], *place);
        codes[i] = (2 * (place - sorted.begin()) + (is_present ? 1 : 0)) ^ inverted_bits;
      }
    }
  });
}

void InequalityCodes::encode_probe(Vector values, std::size_t count, std::int64_t* bounds, std::uint64_t* mask,
                                   Arena& arena) const {
  drop_nulls(values, count, mask);
  encode_build(values, count, bounds, arena);
  if (!is_strict_) return;
  for (std::size_t i = 0; i < count; ++i) {
    if (__builtin_add_overflow(bounds[i], 1, &bounds[i])) mask[i / 64] &= ~(std::uint64_t{1} << i % 64);
  }
}

}  // namespace tiercel
