#include <gtest/gtest.h>

#include "common/simd.h"
#include "expression/evaluator.h"
#include "types/vector_ops.h"

namespace tiercel {
namespace {

ExprPtr call(std::string_view name, ExprList arguments) {
  return make_call(builtin_functions(), name, std::move(arguments));
}

ExprPtr integer(int value) { return make_literal(Value::integral(TypeId::kInteger, value)); }

class ExpressionTest : public testing::Test {
 protected:
  ExprPtr add_column(std::string name, Type type, std::optional<IntegerRange> range = std::nullopt) {
    input_.push_back(columns_.add(std::move(name), type));
    if (range) columns_[input_.back()].facts = {.range = *range, .nullable = false};
    return columns_.reference(input_.back());
  }

  template <typename T>
  Vector vector_of(const std::vector<T>& values) {
    T* data = arena_.allocate<T>(values.size());
    std::ranges::copy(values, data);
    return flat_vector(data);
  }

  Batch evaluate(const ExprList& expressions, const Batch& batch) {
    Batch output;
    evaluators_.emplace_back(expressions, input_, EvaluationContext{columns_, memory_, optimizations_})
        .evaluate(batch, output, arena_);
    return output;
  }

  std::string print(const ExprPtr& expression) const {
    return to_sql(*expression, [&](ColumnId id) { return columns_[id].name; });
  }

  MemoryPool memory_;
  Arena arena_{memory_};
  Optimizations optimizations_;
  ColumnTable columns_;
  ColumnList input_;
  std::vector<Evaluator> evaluators_;
};

TEST_F(ExpressionTest, RangesChooseLanesAndRemoveChecks) {
  const ExprPtr price = add_column("price", Type::decimal(15, 2), IntegerRange{0, 10'000'000});
  const ExprPtr discount = add_column("discount", Type::decimal(15, 2), IntegerRange{0, 10});
  const ExprPtr net = call("*", {price, call("-", {integer(1), discount})});
  EXPECT_EQ(net->type, Type::decimal(18, 4));
  EXPECT_FALSE(can_fail(*net, columns_));
  EXPECT_TRUE(derive_facts(*net, columns_).range == (IntegerRange{0, 1'000'000'000}));

  const Vector result =
      evaluate({net}, {{vector_of<std::int64_t>({10'000'000}), vector_of<std::int8_t>({5})}, 1}).columns[0];
  EXPECT_EQ(result.lane, Lane::kInt32);
  EXPECT_EQ(value_at(result, net->type, 0).to_string(), "95000.0000");
}

TEST_F(ExpressionTest, WideTypesComputeInTheLaneThatTheBatchNeeds) {
  const ExprPtr x = add_column("x", Type::decimal(38, 0));
  const ExprPtr square = call("*", {x, x});
  EXPECT_TRUE(can_fail(*square, columns_));
  EXPECT_EQ(evaluate({square}, {{vector_of<Int128>({-3'000'000, 5})}, 2}).columns[0].lane, Lane::kInt64);
}

TEST_F(ExpressionTest, OverflowIsFoundInAnyRowAtEverySimdLevel) {
  const ExprPtr successor = call("+", {add_column("x", TypeId::kInteger), integer(1)});
  for (const SimdLevel level : supported_simd_levels()) {
    set_simd_level(level);
    for (const std::size_t row : {0, 63, 64, 2047}) {
      std::vector<std::int32_t> values(row + 1, 7);
      values[row] = INT32_MAX;
      EXPECT_THROW(evaluate({successor}, {{vector_of(values)}, values.size()}), Error);
    }
  }
}

TEST_F(ExpressionTest, EqualSubexpressionsAreComputedOnceButVolatileOnesAreNot) {
  const ExprPtr x = add_column("x", TypeId::kDouble);
  const Batch output = evaluate({call("*", {x, x}), call("*", {x, x}), call("random", {}), call("random", {})},
                                {{vector_of<double>({1, 2})}, 2});
  EXPECT_EQ(output.columns[0].data, output.columns[1].data);
  EXPECT_NE(output.columns[2].values<double>()[0], output.columns[3].values<double>()[0]);
  EXPECT_NE(output.columns[2].values<double>()[0], output.columns[2].values<double>()[1]);
  EXPECT_FALSE(same_expression(*call("random", {}), *call("random", {})));
}

TEST_F(ExpressionTest, ADictionaryEntryFailsOnlyIfARowUsesIt) {
  const ExprPtr text = add_column("text", TypeId::kVarchar);
  const Dictionary dictionary = {new_dictionary_id(), vector_of<StringRef>({StringRef("12"), StringRef("x")}), 2};
  const auto batch_of = [&](const std::vector<std::int8_t>& codes) {
    Vector column = vector_of(codes);
    column.form = VectorForm::kDictionary;
    column.dictionary = &dictionary;
    return Batch{{column}, codes.size()};
  };
  const ExprPtr number = make_cast(text, TypeId::kBigInt);
  EXPECT_EQ(value_at(evaluate({number}, batch_of({0, 0})).columns[0], number->type, 1), Value::bigint(12));
  EXPECT_THROW(evaluate({number}, batch_of({0, 1})), Error);
  EXPECT_TRUE(evaluate({call("upper", {text})}, batch_of({0, 1})).columns[0].is_dictionary());
}

TEST_F(ExpressionTest, PrintsOnlyTheParenthesesThatMatter) {
  const ExprPtr a = add_column("a", TypeId::kInteger);
  const ExprPtr difference = call("-", {a, integer(1)});
  EXPECT_EQ(print(call("-", {difference, difference})), "a - 1 - (a - 1)");
  const ExprPtr either = make_or({make_not(make_is_null(a)), make_in(a, {integer(1), integer(2)})});
  EXPECT_EQ(print(make_and({either, make_compare(Comparison::kLess, call("*", {difference, a}), a)})),
            "(a IS NOT NULL OR a IN (1, 2)) AND (a - 1) * a < a");
}

}  // namespace
}  // namespace tiercel
