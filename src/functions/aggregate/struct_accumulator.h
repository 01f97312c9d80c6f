// Makes an accumulator from a plain struct, which is all that a new aggregate has to write:
//
//   struct State {                       // Whole 64-bit words; all zeros is the state of no rows.
//     using Argument = double;           // The C++ type of the argument's lane.
//     static constexpr bool kIgnoresOrder = true;  // Only if it does.
//     void update(Argument value);     // Or with two of them.
//     void merge(const State& later);
//   };
//
// kStructState<State> is its kind, and finish_struct<State, &State::result> a finishing step, where the member returns
// an std::optional of the result.
#pragma once

#include <optional>

#include "functions/aggregate/aggregate_function.h"
#include "functions/aggregate/group_array.h"
#include "types/vector_ops.h"

namespace tiercel {

template <typename State>
concept IgnoresOrder = State::kIgnoresOrder;

template <typename State>
concept TakesPairs = requires(State state, typename State::Argument value) { state.update(value, value); };

// Partial states are a column for each word of the struct.
template <typename State>
inline constexpr std::size_t kStateWords = sizeof(State) / sizeof(std::int64_t);

template <typename State>
const State* states_from_columns(const Vector* columns, std::size_t count, Arena& arena) {
  auto* states = arena.allocate<State>(count);
  for (std::size_t word = 0; word < kStateWords<State>; ++word) {
    const auto* words = to_lane(columns[word], count, Lane::kInt64, arena).values<std::int64_t>();
    for (std::size_t i = 0; i < count; ++i) std::memcpy(reinterpret_cast<char*>(states + i) + 8 * word, words + i, 8);
  }
  return states;
}

template <typename State>
class StructAccumulator final : public Accumulator {
  static_assert(std::is_trivially_copyable_v<State> && sizeof(State) % sizeof(std::int64_t) == 0);

 public:
  explicit StructAccumulator(const AccumulatorContext& context) : states_(context.strings.pool()) {}

  void resize(std::size_t group_count) override { states_.resize_zeroed(group_count); }

  void update(const GroupedRows& rows, const Vector* arguments, Arena& scratch) override {
    using Argument = typename State::Argument;
    const auto* values = to_lane(arguments[0], rows.count(), lane_of<Argument>(), scratch).template values<Argument>();
    const RowIndex* groups = rows.groups(scratch);
    State* states = states_.data();
    if constexpr (TakesPairs<State>) {
      const auto* others =
          to_lane(arguments[1], rows.count(), lane_of<Argument>(), scratch).template values<Argument>();
      for (std::size_t row = 0; row < rows.count(); ++row) states[groups[row]].update(values[row], others[row]);
    } else {
      for (std::size_t row = 0; row < rows.count(); ++row) states[groups[row]].update(values[row]);
    }
  }

  void merge(const GroupedRows& rows, const Vector* states, Arena& scratch) override {
    const State* partial = states_from_columns<State>(states, rows.count(), scratch);
    const RowIndex* groups = rows.groups(scratch);
    for (std::size_t row = 0; row < rows.count(); ++row) states_.data()[groups[row]].merge(partial[row]);
  }

  void read(std::size_t first_group, std::size_t group_count, Vector* states, Arena& scratch) const override {
    const State* source = states_.data() + first_group;
    for (std::size_t word = 0; word < kStateWords<State>; ++word) {
      auto* words = scratch.allocate<std::int64_t>(group_count);
      for (std::size_t i = 0; i < group_count; ++i) {
        std::memcpy(words + i, reinterpret_cast<const char*>(source + i) + 8 * word, 8);
      }
      states[word] = flat_vector(words);
    }
  }

 private:
  GroupArray<State> states_;
};

template <typename State>
inline constexpr AccumulatorKind kStructState{.make = make_accumulator<StructAccumulator<State>>,
                                              .column_count = kStateWords<State>,
                                              .ignores_order = IgnoresOrder<State>};

template <typename State, auto kResult>
Vector finish_struct(const FinishInput& input) {
  const State* states = states_from_columns<State>(input.states, input.group_count, input.arena);
  using Result = typename decltype((states->*kResult)())::value_type;
  auto* results = input.arena.allocate<Result>(input.group_count);
  auto* validity = input.arena.allocate_zeroed<std::uint64_t>(mask_words(input.group_count));
  for (std::size_t group = 0; group < input.group_count; ++group) {
    const std::optional<Result> result = (states[group].*kResult)();
    results[group] = result.value_or(Result{});
    if (result) set_bit(validity, group);
  }
  return flat_vector(results, validity);
}

// The entry of a function from one or two doubles to a double.
template <typename State, auto kResult>
AggregateFunction of_doubles(FunctionInfo info) {
  static constexpr std::size_t kCount = TakesPairs<State> ? 2 : 1;
  const auto choose = [](AggregateArguments arguments) -> std::optional<AggregateRecipe> {
    if (!are_numbers(arguments.first(kCount))) return std::nullopt;
    return AggregateRecipe{std::vector<Type>(kCount, TypeId::kDouble),
                           TypeId::kDouble,
                           {&kStructState<State>},
                           finish_struct<State, kResult>};
  };
  return {.info = std::move(info),
          .accepts = kCount == 2 ? "DOUBLE, DOUBLE" : "DOUBLE",
          .argument_count = kCount,
          .choose = choose};
}

}  // namespace tiercel
