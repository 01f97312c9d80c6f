// Accumulators that keep the value of one row, in the argument's layout: a code stays a code, and text is copied only
// if it is not stable. A state is the value and a byte that says what the group holds.
#include <cmath>

#include "functions/aggregate/accumulator.h"
#include "functions/aggregate/group_array.h"
#include "types/vector_ops.h"

namespace tiercel {
namespace {

enum class Choice : std::uint8_t { kFirst, kLast, kLeast, kGreatest };

constexpr std::int8_t kHoldsNothing = 0;
constexpr std::int8_t kHoldsValue = 1;
constexpr std::int8_t kHoldsNull = 2;

template <typename T>
bool sorts_before(const T& a, const T& b) {
  if constexpr (std::is_floating_point_v<T>) {
    return a < b || (std::isnan(b) && !std::isnan(a));
  } else if constexpr (std::is_same_v<T, Interval>) {
    return core::interval_length(a) < core::interval_length(b);
  } else {
    return a < b;
  }
}

template <typename T>
class ChosenValue final : public Accumulator {
 public:
  ChosenValue(const AccumulatorContext& context, Choice choice)
      : values_(context.strings.pool()),
        holds_(context.strings.pool()),
        strings_(context.strings),
        layout_(context.arguments[0].layout()),
        choice_(choice) {}

  void resize(std::size_t group_count) override {
    values_.resize_zeroed(group_count);
    holds_.resize_zeroed(group_count);
  }

  void update(const GroupedRows& rows, const Vector* arguments, Arena& scratch) override {
    const std::size_t count = rows.count();
    const Vector values = to_layout(arguments[0], count, layout_, scratch);
    auto* holds = scratch.allocate<std::int8_t>(count);
    std::memset(holds, kHoldsValue, count);
    if (values.validity != nullptr) {
      for (std::size_t row = 0; row < count; ++row) holds[row] = values.is_valid(row) ? kHoldsValue : kHoldsNull;
    }
    offer(rows, values, holds, scratch);
  }

  void merge(const GroupedRows& rows, const Vector* states, Arena& scratch) override {
    offer(rows, to_lane(states[0], rows.count(), lane_of<T>(), scratch),
          to_lane(states[1], rows.count(), Lane::kInt8, scratch).template values<std::int8_t>(), scratch);
  }

  void read(std::size_t first_group, std::size_t /*group_count*/, Vector* states, Arena& /*scratch*/) const override {
    states[0] = flat_vector(values_.data() + first_group);
    states[0].stable = true;
    states[1] = flat_vector(holds_.data() + first_group);
  }

 private:
  void offer(const GroupedRows& rows, const Vector& offered, const std::int8_t* offered_holds, Arena& scratch) {
    const RowIndex* groups = rows.groups(scratch);
    auto* taken = scratch.allocate<RowIndex>(rows.count());
    const std::size_t taken_count = choice_ == Choice::kFirst
                                        ? take_first(groups, offered.values<T>(), offered_holds, rows.count(), taken)
                                        : take_better(groups, offered.values<T>(), offered_holds, rows.count(), taken);
    if constexpr (std::is_same_v<T, StringRef>) {
      if (!offered.stable) own_strings(groups, offered.values<T>(), taken, taken_count);
    }
  }

  // Both list in `taken` the rows whose value a group took, and return how many.
  std::size_t take_first(const RowIndex* groups, const T* offered, const std::int8_t* offered_holds, std::size_t count,
                         RowIndex* taken) {
    std::int8_t* holds = holds_.data();
    std::size_t taken_count = 0;
    for (std::size_t row = 0; row < count; ++row) {
      const std::int8_t held = holds[groups[row]];
      const auto arriving = static_cast<std::int8_t>(offered_holds[row] & -static_cast<int>(held == kHoldsNothing));
      holds[groups[row]] = static_cast<std::int8_t>(held | arriving);
      taken[taken_count] = static_cast<RowIndex>(row);
      taken_count += arriving == kHoldsValue ? 1 : 0;
    }
    T* values = values_.data();
    for (std::size_t i = 0; i < taken_count; ++i) values[groups[taken[i]]] = offered[taken[i]];
    return taken_count;
  }

  std::size_t take_better(const RowIndex* groups, const T* offered, const std::int8_t* offered_holds, std::size_t count,
                          RowIndex* taken) {
    std::int8_t* holds = holds_.data();
    T* values = values_.data();
    const Choice choice = choice_;
    std::size_t taken_count = 0;
    for (std::size_t row = 0; row < count; ++row) {
      if (offered_holds[row] == kHoldsNothing) continue;
      T& kept = values[groups[row]];
      if (holds[groups[row]] == kHoldsNothing || choice == Choice::kLast ||
          (choice == Choice::kLeast ? sorts_before(offered[row], kept) : sorts_before(kept, offered[row]))) {
        kept = offered[row];
        holds[groups[row]] = offered_holds[row];
        taken[taken_count++] = static_cast<RowIndex>(row);
      }
    }
    return taken_count;
  }

  // Copies only the strings that were not replaced again within the batch.
  void own_strings(const RowIndex* groups, const StringRef* offered, const RowIndex* taken, std::size_t taken_count) {
    for (std::size_t i = 0; i < taken_count; ++i) {
      StringRef& kept = values_.data()[groups[taken[i]]];
      if (!kept.is_inline() && kept.tail_word() == offered[taken[i]].tail_word()) {
        kept = copy_string(kept.view(), strings_);
      }
    }
  }

  GroupArray<T> values_;
  GroupArray<std::int8_t> holds_;
  Arena& strings_;
  ColumnLayout layout_;
  Choice choice_;
};

template <Choice kChoice>
std::unique_ptr<Accumulator> make_choice(const AccumulatorContext& context) {
  return dispatch_lane(context.arguments[0].layout().lane, [&]<typename T>(T) -> std::unique_ptr<Accumulator> {
    return std::make_unique<ChosenValue<T>>(context, kChoice);
  });
}

}  // namespace

constinit const AccumulatorKind kLeastValue{
    .make = make_choice<Choice::kLeast>, .column_count = 2, .ignores_order = true};
constinit const AccumulatorKind kGreatestValue{
    .make = make_choice<Choice::kGreatest>, .column_count = 2, .ignores_order = true};
constinit const AccumulatorKind kFirstValue{.make = make_choice<Choice::kFirst>, .column_count = 2};
constinit const AccumulatorKind kFirstValueOrNull{
    .make = make_choice<Choice::kFirst>, .column_count = 2, .takes_nulls = true};
constinit const AccumulatorKind kLastValueOrNull{
    .make = make_choice<Choice::kLast>, .column_count = 2, .takes_nulls = true};

Vector chosen_values(const ColumnLayout& layout, const Vector* states, std::size_t group_count, Arena& arena) {
  const Vector holds = to_lane(states[1], group_count, Lane::kInt8, arena);
  std::uint64_t* validity = nullptr;
  if (measure_range(holds, group_count) != IntegerRange{kHoldsValue, kHoldsValue}) {
    validity = arena.allocate_zeroed<std::uint64_t>(mask_words(group_count));
    for (std::size_t group = 0; group < group_count; ++group) {
      if (holds.values<std::int8_t>()[group] == kHoldsValue) set_bit(validity, group);
    }
  }
  Vector result = vector_in_layout(to_lane(states[0], group_count, layout.lane, arena).data, validity, layout);
  result.stable = true;
  return result;
}

}  // namespace tiercel
