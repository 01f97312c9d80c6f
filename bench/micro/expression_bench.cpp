// Arithmetic and comparisons through the evaluator, on one batch. The argument says whether the ranges are known.
#include <benchmark/benchmark.h>

#include "expression/evaluator.h"
#include "types/core/hash.h"
#include "types/vector_ops.h"

namespace tiercel {
namespace {

ExprPtr call(std::string_view name, ExprList arguments) {
  return make_call(builtin_functions(), name, std::move(arguments));
}

ExprPtr integer(int value) { return make_literal(Value::integral(TypeId::kInteger, value)); }

class Input {
 public:
  explicit Input(benchmark::State& state) : state_(state) {}

  // With a known range, a column comes in its narrowest lane; otherwise at the full width of its type.
  ExprPtr column(const Type& type, std::int64_t min, std::int64_t max) {
    auto* values = data_.allocate<std::int64_t>(kBatchRows);
    for (std::size_t row = 0; row < kBatchRows; ++row) {
      values[row] =
          min + static_cast<std::int64_t>(core::hash_word(++seed_) % static_cast<std::uint64_t>(max - min + 1));
    }
    input_.push_back(columns_.add("", type));
    ColumnInfo& info = columns_[input_.back()];
    if (state_.range(0) != 0) info.facts = {.range = {min, max}, .nullable = false};
    batch_.columns.push_back(to_lane(flat_vector(values), kBatchRows, info.layout().lane, data_));
    return columns_.reference(input_.back());
  }

  void time_values(const ExprList& expressions) {
    Evaluator evaluator(expressions, input_, {columns_, memory_, optimizations_});
    Batch output;
    time([&] { evaluator.evaluate(batch_, output, scratch_); });
  }

  void time_condition(const ExprPtr& condition) {
    Predicate predicate(condition, input_, {columns_, memory_, optimizations_});
    auto* mask = data_.allocate<std::uint64_t>(mask_words(kBatchRows));
    time([&] {
      fill_mask(mask, kBatchRows);
      predicate.narrow(batch_, mask, scratch_);
    });
  }

 private:
  void time(FunctionRef<void()> run_batch) {
    for ([[maybe_unused]] auto iteration : state_) {
      scratch_.reset();
      run_batch();
    }
    state_.SetItemsProcessed(state_.iterations() * static_cast<std::int64_t>(kBatchRows));
  }

  benchmark::State& state_;
  MemoryPool memory_;
  Arena data_{memory_};
  Arena scratch_{memory_};
  Optimizations optimizations_;
  ColumnTable columns_;
  ColumnList input_;
  Batch batch_ = {.row_count = kBatchRows};
  std::uint64_t seed_ = 0;
};

const Type kMoney = Type::decimal(15, 2);

void expression_price_with_discount_and_tax(benchmark::State& state) {
  Input input(state);
  const ExprPtr net =
      call("*", {input.column(kMoney, 90'000, 10'500'000), call("-", {integer(1), input.column(kMoney, 0, 10)})});
  input.time_values({net, call("*", {net, call("+", {integer(1), input.column(kMoney, 0, 8)})})});
}

void expression_wide_decimal_product(benchmark::State& state) {
  Input input(state);
  const Type wide = Type::decimal(38, 2);
  input.time_values({call("*", {input.column(wide, 0, 1'000'000'000), input.column(wide, 0, 1000)})});
}

void expression_remainder(benchmark::State& state) {
  Input input(state);
  input.time_values({call("%", {input.column(TypeId::kBigInt, 0, 40'000'000), integer(20)})});
}

void expression_year(benchmark::State& state) {
  Input input(state);
  input.time_values({call("year", {input.column(TypeId::kDate, 8000, 10'500)})});
}

void expression_case(benchmark::State& state) {
  Input input(state);
  const ExprPtr when = make_compare(Comparison::kLess, input.column(TypeId::kInteger, 0, 100), integer(50));
  input.time_values({make_case({when, input.column(TypeId::kBigInt, 0, 1'000'000), integer(0)})});
}

void expression_compare_columns(benchmark::State& state) {
  Input input(state);
  input.time_condition(make_compare(Comparison::kLess, input.column(TypeId::kDate, 8000, 10'500),
                                    input.column(TypeId::kDate, 8000, 10'500)));
}

void expression_or_of_ranges(benchmark::State& state) {
  Input input(state);
  const ExprPtr x = input.column(TypeId::kInteger, 0, 5000);
  const auto between = [&](int min, int max) {
    return make_and({make_compare(Comparison::kGreaterEqual, x, integer(min)),
                     make_compare(Comparison::kLessEqual, x, integer(max))});
  };
  input.time_condition(make_or({between(100, 1100), between(2000, 2500), between(4000, 4100)}));
}

BENCHMARK(expression_price_with_discount_and_tax)->Arg(1)->Arg(0);
BENCHMARK(expression_wide_decimal_product)->Arg(1)->Arg(0);
BENCHMARK(expression_remainder)->Arg(1)->Arg(0);
BENCHMARK(expression_year)->Arg(1)->Arg(0);
BENCHMARK(expression_case)->Arg(1)->Arg(0);
BENCHMARK(expression_compare_columns)->Arg(1)->Arg(0);
BENCHMARK(expression_or_of_ranges)->Arg(1)->Arg(0);

}  // namespace
}  // namespace tiercel
