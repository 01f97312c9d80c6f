// Aggregates over a list's elements, and distances between lists of numbers.
#include <algorithm>
#include <cmath>
#include <numeric>

#include "common/error.h"
#include "functions/aggregate/aggregate_function.h"
#include "functions/families.h"
#include "functions/nested/nested_support.h"
#include "types/packed_item.h"
#include "types/vector_ops.h"

namespace tiercel {
namespace {

using enum TypeId;

// list_aggregate() runs an aggregate's own recipe, with a group for each row.

struct OnThisThread final : TaskRunner {
  std::size_t thread_count() const override { return 1; }
  void run(std::size_t task_count, Scheduler::Task task) const override {
    for (std::size_t i = 0; i < task_count; ++i) task(i, 0);
  }
};

struct ListAggregate {
  ListAggregate(const Type& list, const Value* name) {
    if (name == nullptr || name->is_null())
      throw Error(ErrorCode::kInvalidQuery, "the name of the aggregate must be a constant");
    function = find_aggregate(name->as_string());
    if (function == nullptr || function->argument_count != 1) {
      throw Error(ErrorCode::kUnknownFunction, "there is no aggregate of one argument named \"{}\"", name->as_string());
    }
    choose(function->takes_item ? list : list.element());
    if (!recipe.parameters.empty()) choose(Type(recipe.parameters[0]));
  }

  void choose(const Type& type) {
    argument = {type, ValueFacts::unknown(type)};
    std::optional<AggregateRecipe> chosen = function->choose({&argument, 1});
    if (!chosen) throw_no_overload(function->info.name, {&type, 1}, std::vector{std::string(function->accepts)});
    recipe = std::move(*chosen);
  }

  const AggregateFunction* function;
  AggregateArgument argument;
  AggregateRecipe recipe;
};

void bind_aggregate(Binding& binding) {
  const ListAggregate aggregate(binding.parameters[0], binding.arguments[1].constant);
  const AggregateConstants& constants = aggregate.function->constants;
  const std::size_t count = binding.arguments.size() - 2;
  if (count > constants.types.size() || count + constants.optional_count < constants.types.size()) {
    throw Error(ErrorCode::kTypeMismatch, "{}() takes ({})", aggregate.function->info.name,
                aggregate.function->info.parameters);
  }
  if (!aggregate.function->takes_item) binding.parameters[0] = Type::list(aggregate.argument.type);
  if (count == 1) binding.parameters[2] = constants.types[0];
  binding.result = aggregate.recipe.result;
}

// Drops the repeats in each list, for an aggregate of distinct values.
void keep_distinct(const ListColumn& lists, const Type& element, std::uint64_t* kept, const Call& call) {
  const PackedItems items = pack_items(lists.elements, element, lists.offsets[call.row_count], call.arena);
  std::vector<std::pair<std::string_view, std::size_t>> sorted;
  for (std::size_t row = 0; row < call.row_count; ++row) {
    sorted.clear();
    for (std::size_t i = lists.offsets[row]; i < lists.offsets[row + 1]; ++i)
      sorted.emplace_back(packed::comparable(element, items[i]), i);
    std::ranges::sort(sorted);
    for (std::size_t i = 1; i < sorted.size(); ++i) {
      if (sorted[i].first == sorted[i - 1].first) clear_bit(kept, sorted[i].second);
    }
  }
}

// `kept` is null for all elements.
void accumulate(Accumulator& accumulator, Vector elements, std::span<const RowIndex> groups, const std::uint64_t* kept,
                Arena& scratch) {
  for (std::size_t first = 0; first < groups.size(); first += kBatchRows) {
    scratch.reset();
    const std::size_t count = std::min(kBatchRows, groups.size() - first);
    const GroupedRows rows = GroupedRows::scattered(count, &groups[first]);
    Vector values = slice(elements, first, count, scratch);
    const std::size_t taken = kept == nullptr ? count : count_set_bits(kept + first / 64, count);
    if (taken == 0) continue;
    if (taken != count) values = compress(values, kept + first / 64, count, taken, scratch);
    accumulator.update(taken == count ? rows : rows.select(kept + first / 64, taken, scratch), &values, scratch);
  }
}

Vector aggregate_lists(const Call& call) {
  if (!call.state)
    call.state = std::make_shared<ListAggregate>(argument_type(call, 0), call.site.arguments[1].constant);
  const auto& [function, argument, recipe] = *static_cast<const ListAggregate*>(call.state.get());
  Arena& arena = call.arena;
  ListColumn lists = unpack_list_argument(call, 0);
  const std::size_t count = lists.offsets[call.row_count];
  if (function->takes_item) {
    auto* offsets = arena.allocate<std::uint64_t>(count + 1);
    std::iota(offsets, offsets + count + 1, 0);
    lists.elements = pack_lists({offsets, lists.elements}, nullptr, argument.type, count, arena);
  }
  auto* groups = arena.allocate<RowIndex>(count);
  for (RowIndex row = 0; row < call.row_count; ++row)
    std::fill(groups + lists.offsets[row], groups + lists.offsets[row + 1], row);
  auto* kept = arena.allocate<std::uint64_t>(mask_words(count));
  fill_mask(kept, count);
  intersect_mask(kept, lists.elements.validity, count);
  if (function->implies_distinct) keep_distinct(lists, argument.type, kept, call);

  std::vector<Vector> states;
  Arena scratch(arena.pool());
  for (const AccumulatorKind* kind : recipe.accumulators) {
    const std::unique_ptr<Accumulator> accumulator = kind->make({{&argument, 1}, arena});
    accumulator->resize(call.row_count);
    Vector elements = lists.elements;
    if (!kind->takes_nulls) elements.validity = nullptr;
    accumulate(*accumulator, elements, {groups, count}, kind->takes_nulls ? nullptr : kept, scratch);
    states.resize(states.size() + kind->column_count);
    const std::span added = std::span(states).last(kind->column_count);
    accumulator->read(0, call.row_count, added.data(), arena);
    for (Vector& state : added) state = copy_vector(state, call.row_count, arena);
  }

  std::vector<Value> constants;
  if (call.arguments.size() == 3) {
    if (call.site.arguments[2].constant == nullptr && !call.arguments[2].is_constant() && call.row_count > 1) {
      throw Error(ErrorCode::kInvalidQuery, "the second argument of {}() must be a constant", function->info.name);
    }
    constants.push_back(value_at(call.arguments[2], argument_type(call, 2), 0));
  }
  const Value parameter =
      function->constants.to_parameter != nullptr ? function->constants.to_parameter(constants) : Value();
  const OnThisThread tasks;
  Vector result = flatten(recipe.finish({{&argument, 1}, states.data(), call.row_count, arena, &parameter, &tasks}),
                          call.row_count, arena);
  auto* valid = arena.allocate_zeroed<std::uint64_t>(mask_words(call.row_count));
  if (recipe.null_if_empty) {
    for_each_set_bit(kept, count, [&](std::size_t element) { set_bit(valid, groups[element]); });
  } else {
    fill_mask(valid, call.row_count);
  }
  intersect_mask(valid, result.validity, call.row_count);
  intersect_mask(valid, call.active, call.row_count);
  result.validity = valid;
  result.stable = false;
  return result;
}

// Distances.

enum class Measure : std::uint8_t { kDistance, kProduct, kNegativeProduct, kSimilarity, kCosineDistance };

// Sums in several lanes at once, which the compiler may not do unasked.
template <typename T, typename Term>
T sum_terms(const T* a, const T* b, std::size_t count, Term term) {
  constexpr std::size_t kLanes = 8;
  std::array<T, kLanes> sums{};
  std::size_t i = 0;
  for (; i + kLanes <= count; i += kLanes) {
    for (std::size_t lane = 0; lane < kLanes; ++lane) sums[lane] += term(a[i + lane], b[i + lane]);
  }
  T total = std::accumulate(sums.begin(), sums.end(), T{});
  for (; i < count; ++i) total += term(a[i], b[i]);
  return total;
}

template <typename T>
std::optional<T> measure_pair(Measure measure, const T* a, const T* b, std::size_t count) {
  if (measure == Measure::kDistance)
    return std::sqrt(sum_terms(a, b, count, [](T x, T y) { return (x - y) * (x - y); }));
  const T product = sum_terms(a, b, count, std::multiplies<T>());
  if (measure == Measure::kProduct || measure == Measure::kNegativeProduct)
    return measure == Measure::kProduct ? product : -product;
  if (count == 0) return std::nullopt;
  const T norms =
      std::sqrt(sum_terms(a, a, count, std::multiplies<T>()) * sum_terms(b, b, count, std::multiplies<T>()));
  const T similarity = std::clamp<T>(product / norms, -1, 1);
  return measure == Measure::kSimilarity ? similarity : 1 - similarity;
}

// An argument's numbers. Those of a constant are unpacked once.
template <typename T>
class Numbers {
 public:
  Numbers(const Call& call, std::size_t argument)
      : is_constant_(call.arguments[argument].is_constant()),
        lists_(is_constant_ ? unpack_lists(call.arguments[argument], argument_type(call, argument), 1, call.arena)
                            : unpack_list_argument(call, argument)) {
    if (lists_.elements.validity != nullptr)
      throw Error(ErrorCode::kInvalidArgument, "the lists of {}() cannot have NULLs", call.site.function->info->name);
  }
  std::span<const T> operator[](std::size_t row) const {
    const std::uint64_t* offsets = lists_.offsets + (is_constant_ ? 0 : row);
    return {lists_.elements.values<T>() + offsets[0], offsets[1] - offsets[0]};
  }

 private:
  bool is_constant_;
  ListColumn lists_;
};

template <typename T>
Vector measure_rows(const Call& call, Measure measure) {
  const Numbers<T> left(call, 0);
  const Numbers<T> right(call, 1);
  return compute_rows(call, [&](std::size_t row) {
    if (left[row].size() != right[row].size()) {
      throw Error(ErrorCode::kInvalidArgument, "the lists of {}() have different lengths, {} and {}",
                  call.site.function->info->name, left[row].size(), right[row].size());
    }
    return measure_pair(measure, left[row].data(), right[row].data(), left[row].size());
  });
}

// FLOAT if either has floats and neither has doubles.
void bind_numbers(Binding& binding) {
  const auto has = [&](TypeId id) {
    return binding.parameters[0].element() == id || binding.parameters[1].element() == id;
  };
  for (const Type& list : binding.parameters) {
    if (!list.element().is_numeric() && list.element() != kNull)
      throw Error(ErrorCode::kTypeMismatch, "expected a list of numbers, not {}", list.name());
  }
  binding.result = has(kFloat) && !has(kDouble) ? kFloat : kDouble;
  std::ranges::fill(binding.parameters, Type::list(binding.result));
}

template <Measure kMeasure>
std::vector<ScalarFunction> measurer() {
  const Kernel kernel = [](const Call& call) {
    return call.site.type == kFloat ? measure_rows<float>(call, kMeasure) : measure_rows<double>(call, kMeasure);
  };
  return {{.parameters = {kList, kList},
           .result = kDouble,
           .kernel = kernel,
           .bind = bind_numbers,
           .analyze = may_give_null,
           .can_fail = true}};
}

template <typename T>
Vector cross_rows(const Call& call) {
  const Numbers<T> left(call, 0);
  const Numbers<T> right(call, 1);
  return build_values(call, [&](std::size_t row, std::string& items) {
    if (left[row].size() != 3 || right[row].size() != 3)
      throw Error(ErrorCode::kInvalidArgument, "a cross product takes arrays of 3 numbers");
    for (std::size_t i = 1; i <= 3; ++i) {
      char item[1 + sizeof(T)] = {packed::kValue};
      packed::write_fixed(left[row][i % 3] * right[row][(i + 1) % 3] - left[row][(i + 1) % 3] * right[row][i % 3],
                          item + 1);
      items.append(item, sizeof(item));
    }
    return true;
  });
}

}  // namespace

void register_list_math_functions(FunctionRegistry& registry) {
  const ScalarFunction aggregate = {.parameters = {kList, kVarchar},
                                    .kernel = aggregate_lists,
                                    .bind = bind_aggregate,
                                    .analyze = may_give_null,
                                    .folded_argument = 1,
                                    .can_fail = true};
  ScalarFunction with_constant = aggregate;
  with_constant.parameters.emplace_back(kAnyType);
  registry.add_scalar({"list_aggregate",
                       {"list_aggr", "array_aggregate", "array_aggr", "aggregate"},
                       "list, name[, constant]",
                       "The named aggregate over the elements. `list_sum(list)` and the like are short for it.",
                       {"list_max([1, 3, 2])", "3"}},
                      {aggregate, with_constant});
  registry.add_scalar(
      {"list_distance", {"array_distance"}, "a, b", "`<->`: the Euclidean distance.", {"[0, 0] <-> [3, 4]", "5.0"}},
      measurer<Measure::kDistance>());
  registry.add_scalar({"list_inner_product",
                       {"list_dot_product", "array_inner_product", "array_dot_product"},
                       "a, b",
                       "The sum of the products.",
                       {"list_inner_product([1, 2], [3, 4])", "11.0"}},
                      measurer<Measure::kProduct>());
  registry.add_scalar({"list_negative_inner_product",
                       {"list_negative_dot_product", "array_negative_inner_product", "array_negative_dot_product"},
                       "a, b",
                       "Its negative.",
                       {"list_negative_inner_product([1], [3])", "-3.0"}},
                      measurer<Measure::kNegativeProduct>());
  registry.add_scalar({"list_cosine_similarity",
                       {"array_cosine_similarity"},
                       "a, b",
                       "The cosine of their angle.",
                       {"list_cosine_similarity([1, 0], [2, 0])", "1.0"}},
                      measurer<Measure::kSimilarity>());
  registry.add_scalar({"list_cosine_distance",
                       {"array_cosine_distance"},
                       "a, b",
                       "`<=>`: 1 less that cosine.",
                       {"[1, 0] <=> [0, 2]", "1.0"}},
                      measurer<Measure::kCosineDistance>());
  registry.add_scalar({"array_cross_product",
                       {},
                       "a, b",
                       "Of two arrays of 3 numbers.",
                       {"array_cross_product([1, 0, 0], [0, 1, 0])", "[0.0, 0.0, 1.0]"}},
                      {{.parameters = {kList, kList},
                        .kernel =
                            [](const Call& call) {
                              return call.site.type.element() == kFloat ? cross_rows<float>(call)
                                                                        : cross_rows<double>(call);
                            },
                        .bind =
                            [](Binding& binding) {
                              bind_numbers(binding);
                              binding.result = Type::array(binding.result, 3);
                            },
                        .can_fail = true}});
}

}  // namespace tiercel
