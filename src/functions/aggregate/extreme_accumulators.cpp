// The least or greatest of integers, and of codes into a sorted dictionary.
#include "functions/aggregate/accumulator.h"
#include "functions/aggregate/group_array.h"
#include "types/vector_ops.h"

namespace tiercel {
namespace {

template <typename T, bool kGreatest>
class IntegerExtreme final : public Accumulator {
 public:
  explicit IntegerExtreme(const AccumulatorContext& context)
      : extremes_(context.strings.pool()), layout_(context.arguments[0].layout()) {
    const IntegerRange range = layout_.dictionary != nullptr
                                   ? IntegerRange{0, static_cast<Int128>(layout_.dictionary->size) - 1}
                                   : context.arguments[0].facts.range;
    initial_ = static_cast<T>(kGreatest ? range.min : range.max);
  }

  void resize(std::size_t group_count) override { extremes_.resize(group_count, initial_); }

  void update(const GroupedRows& rows, const Vector* arguments, Arena& scratch) override {
    const Vector values = to_layout(arguments[0], rows.count(), layout_, scratch).codes();
    merge(rows, &values, scratch);
  }

  void merge(const GroupedRows& rows, const Vector* states, Arena& scratch) override {
    const std::size_t count = rows.count();
    T* extremes = extremes_.data();
    if (rows.is_one_group()) {
      const IntegerRange range = measure_range(states[0], count);
      keep_better(extremes[rows.first_group()], static_cast<T>(kGreatest ? range.max : range.min));
      return;
    }
    const T* values = to_lane(states[0], count, lane_of<T>(), scratch).template values<T>();
    const RowIndex* groups = rows.groups(scratch);
    for (std::size_t row = 0; row < count; ++row) keep_better(extremes[groups[row]], values[row]);
  }

  void read(std::size_t first_group, std::size_t /*group_count*/, Vector* states, Arena& /*scratch*/) const override {
    states[0] = flat_vector(extremes_.data() + first_group);
  }

 private:
  static void keep_better(T& kept, T value) { kept = kGreatest ? std::max(kept, value) : std::min(kept, value); }

  GroupArray<T> extremes_;
  ColumnLayout layout_;
  T initial_;  // No value is worse.
};

template <bool kGreatest>
std::unique_ptr<Accumulator> make_extreme(const AccumulatorContext& context) {
  return dispatch_integer_lane(context.arguments[0].layout().lane,
                               [&]<typename T>(T) { return make_accumulator<IntegerExtreme<T, kGreatest>>(context); });
}

}  // namespace

constinit const AccumulatorKind kIntegerMinimum{.make = make_extreme<false>, .ignores_order = true};
constinit const AccumulatorKind kIntegerMaximum{.make = make_extreme<true>, .ignores_order = true};

}  // namespace tiercel
