// Sums and counts.
//
// Integer sums start in 32 bits. The accumulator keeps a bound on their magnitude, from the rows that it has seen and
// the range of their values, and widens them all before the bound outgrows the lane. Only 128-bit additions are
// checked.
#include <array>
#include <limits>

#include "common/error.h"
#include "functions/aggregate/accumulator.h"
#include "functions/aggregate/group_array.h"
#include "functions/aggregate/reduce_kernels.h"
#include "types/vector_ops.h"

namespace tiercel {
namespace {

// Magnitudes stop here, so that no number of rows can overflow a bound.
constexpr UInt128 kHugeMagnitude = UInt128{1} << 64;
// Facts that allow more than this say so little that each batch is measured.
constexpr UInt128 kTrustedMagnitude = UInt128{1} << 40;

UInt128 magnitude_of(const IntegerRange& range) {
  const auto absolute = [](Int128 value) {
    return value < 0 ? -static_cast<UInt128>(value) : static_cast<UInt128>(value);
  };
  return std::min(std::max(absolute(range.min), absolute(range.max)), kHugeMagnitude);
}

Lane sum_lane_for(UInt128 magnitude) {
  if (magnitude <= std::numeric_limits<std::int32_t>::max()) return Lane::kInt32;
  return magnitude <= std::numeric_limits<std::int64_t>::max() ? Lane::kInt64 : Lane::kInt128;
}

template <typename Sum>
void add_to(Sum& sum, Sum value) {
  if constexpr (std::is_same_v<Sum, Int128>) {
    if (__builtin_add_overflow(sum, value, &sum)) throw_sum_overflow();
  } else {
    sum += value;
  }
}

template <typename Sum, typename T>
void add_scattered(const RowIndex* groups, const T* values, std::size_t count, Sum* sums) {
#pragma GCC unroll 4
  for (std::size_t row = 0; row < count; ++row) add_to<Sum>(sums[groups[row]], values[row]);
}

// Differences of a running total, so that no branch depends on the length of a run.
template <typename Sum>
void add_runs(const GroupedRows& rows, const Sum* values, Sum* sums, Arena& scratch) {
  const std::size_t count = rows.count();
  Sum* totals = scratch.allocate<Sum>(count + 1);
  Sum total = 0;
#pragma GCC unroll 4
  for (std::size_t row = 0; row < count; ++row) totals[row + 1] = total += values[row];
  const RowIndex* ends = rows.run_ends();
  const std::size_t run_count = rows.run_count();
  Sum before = 0;
#pragma GCC unroll 2
  for (std::size_t run = 0; run < run_count; ++run) {
    const Sum after = totals[ends[run]];
    sums[run] += after - before;
    before = after;
  }
}

class IntegerSum : public Accumulator {
 public:
  IntegerSum(const AccumulatorContext& context, UInt128 magnitude)
      : bytes_(context.strings.pool()), pool_(context.strings.pool()), argument_magnitude_(magnitude) {
    if (static_cast<double>(magnitude) * context.expected_rows > 0x1p31) lane_ = Lane::kInt64;
  }

  void resize(std::size_t group_count) override {
    bytes_.resize_zeroed(group_count * lane_bytes(lane_));
    if (group_count == 0) bound_ = 0;
  }

  void update(const GroupedRows& rows, const Vector* arguments, Arena& scratch) override {
    add(rows, flatten(arguments[0], rows.count(), scratch), argument_magnitude_, scratch);
  }

  void merge(const GroupedRows& rows, const Vector* states, Arena& scratch) override {
    add(rows, states[0], magnitude_of(measure_range(states[0], rows.count())), scratch);
  }

  void read(std::size_t first_group, std::size_t /*group_count*/, Vector* states, Arena& /*scratch*/) const override {
    states[0] = {.data = bytes_.data() + first_group * lane_bytes(lane_), .lane = lane_};
  }

 protected:
  // No value exceeds `magnitude`.
  void add(const GroupedRows& rows, Vector values, UInt128 magnitude, Arena& scratch) {
    const std::size_t count = rows.count();
    if (rows.is_one_group() && values.lane != Lane::kInt128) {
      add_total(rows.first_group(), sum_integers(values, count));
      return;
    }
    if (magnitude > kTrustedMagnitude) magnitude = magnitude_of(measure_range(values, count));
    raise_bound(rows.is_one_each() ? magnitude : magnitude * count);

    const Lane register_lane = sum_lane_for(magnitude * (count / 4 + 1));
    if (sum_lane_for(magnitude * count) != Lane::kInt128 && few_groups_pay_off(rows.few_groups(), register_lane)) {
      add_few_groups(rows, to_lane(values, count, register_lane, scratch), scratch);
    } else if (lane_ == Lane::kInt32) {
      add_unchecked<std::int32_t>(rows, to_lane(values, count, lane_, scratch), scratch);
    } else if (lane_ == Lane::kInt64) {
      add_unchecked<std::int64_t>(rows, to_lane(values, count, lane_, scratch), scratch);
    } else if (values.lane == Lane::kInt128) {
      add_scattered(rows.groups(scratch), values.values<Int128>(), count, sums<Int128>());
    } else {
      values = to_lane(values, count, Lane::kInt64, scratch);
      add_scattered(rows.groups(scratch), values.values<std::int64_t>(), count, sums<Int128>());
    }
  }

  void add_total(std::size_t group, Int128 total) {
    raise_bound(magnitude_of({total, total}));
    dispatch_integer_lane(lane_, [&]<typename Sum>(Sum) { add_to(sums<Sum>()[group], static_cast<Sum>(total)); });
  }

 private:
  template <typename Sum>
  Sum* sums() const {
    return reinterpret_cast<Sum*>(bytes_.data());
  }

  void raise_bound(UInt128 by) {
    bound_ += by;
    const Lane needed = sum_lane_for(bound_);
    if (needed <= lane_) return;
    if (lane_ == Lane::kInt32) widen<std::int32_t, std::int64_t>();
    if (needed == Lane::kInt128) widen<std::int64_t, Int128>();
  }

  template <typename From, typename To>
  void widen() {
    const std::size_t group_count = bytes_.size() / sizeof(From);
    GroupArray<std::byte> wider(pool_);
    wider.resize(group_count * sizeof(To));
    std::copy_n(sums<From>(), group_count, reinterpret_cast<To*>(wider.data()));
    bytes_ = std::move(wider);
    lane_ = lane_of<To>();
  }

  void add_few_groups(const GroupedRows& rows, Vector values, Arena& scratch) {
    std::int64_t totals[GroupedRows::kFewGroups];
    sum_few_groups(rows.groups(scratch), rows.few_groups(), values, rows.count(), totals);
    dispatch_integer_lane(lane_, [&]<typename Sum>(Sum) {
      for (std::uint32_t left = rows.few_groups(); left != 0; left &= left - 1) {
        const int group = std::countr_zero(left);
        add_to(sums<Sum>()[group], static_cast<Sum>(totals[group]));
      }
    });
  }

  template <typename Sum>
  void add_unchecked(const GroupedRows& rows, Vector values, Arena& scratch) {
    if (rows.is_one_each()) {
      add_elementwise(values, rows.count(), sums<Sum>() + rows.first_group());
    } else if (rows.in_runs() && !rows.is_one_group()) {
      add_runs(rows, values.values<Sum>(), sums<Sum>() + rows.first_group(), scratch);
    } else {
      add_scattered(rows.groups(scratch), values.values<Sum>(), rows.count(), sums<Sum>());
    }
  }

  GroupArray<std::byte> bytes_;
  MemoryPool& pool_;
  Lane lane_ = Lane::kInt32;
  UInt128 argument_magnitude_;
  UInt128 bound_ = 0;  // No sum is further from zero.
};

// A count is a sum of ones.
class RowCount final : public IntegerSum {
 public:
  explicit RowCount(const AccumulatorContext& context) : IntegerSum(context, 1) {}

  void update(const GroupedRows& rows, const Vector* /*arguments*/, Arena& scratch) override {
    alignas(kSimdPadding) static constexpr auto kOnes = [] {
      std::array<std::int32_t, kBatchRows + kSimdPadding> ones{};
      ones.fill(1);
      return ones;
    }();
    if (rows.is_one_group()) {
      add_total(rows.first_group(), static_cast<Int128>(rows.count()));
    } else {
      add(rows, flat_vector(kOnes.data()), 1, scratch);
    }
  }
};

class DoubleSum final : public Accumulator {
 public:
  explicit DoubleSum(const AccumulatorContext& context) : sums_(context.strings.pool()) {}

  void resize(std::size_t group_count) override { sums_.resize_zeroed(group_count); }

  void update(const GroupedRows& rows, const Vector* arguments, Arena& scratch) override {
    const std::size_t count = rows.count();
    const auto* values = flatten(arguments[0], count, scratch).values<double>();
    // A handful of rows are added in their order, so that the rounding is what a reader would work out.
    constexpr std::size_t kMinReorderedRows = 64;
    if (count >= kMinReorderedRows && rows.is_one_group()) {
      sums_.data()[rows.first_group()] += sum_doubles(values, count);
    } else if (count >= kMinReorderedRows && few_groups_pay_off(rows.few_groups(), Lane::kFloat64)) {
      double totals[GroupedRows::kFewGroups];
      sum_few_groups(rows.groups(scratch), rows.few_groups(), values, count, totals);
      for (std::uint32_t left = rows.few_groups(); left != 0; left &= left - 1) {
        sums_.data()[std::countr_zero(left)] += totals[std::countr_zero(left)];
      }
    } else {
      add_scattered(rows.groups(scratch), values, count, sums_.data());
    }
  }

  void merge(const GroupedRows& rows, const Vector* states, Arena& scratch) override { update(rows, states, scratch); }

  void read(std::size_t first_group, std::size_t /*group_count*/, Vector* states, Arena& /*scratch*/) const override {
    states[0] = flat_vector(sums_.data() + first_group);
  }

 private:
  GroupArray<double> sums_;
};

std::unique_ptr<Accumulator> make_integer_sum(const AccumulatorContext& context) {
  return std::make_unique<IntegerSum>(context, magnitude_of(context.arguments[0].facts.range));
}

}  // namespace

void throw_sum_overflow() {
  throw Error(ErrorCode::kOutOfRange, "overflow in a sum: the result does not fit in HUGEINT")
      .hint("cast the argument to DOUBLE for an approximate result");
}

constinit const AccumulatorKind kRowCount{.make = make_accumulator<RowCount>, .ignores_order = true};
constinit const AccumulatorKind kIntegerSum{.make = make_integer_sum, .ignores_order = true};
constinit const AccumulatorKind kDoubleSum{.make = make_accumulator<DoubleSum>, .ignores_order = true};

}  // namespace tiercel
