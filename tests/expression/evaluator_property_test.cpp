// Whole batches in narrow lanes and every form, with exact facts, against single flat full-width rows with none.
#include <gtest/gtest.h>

#include <algorithm>

#include "common/simd.h"
#include "expression/evaluator.h"
#include "random_expressions.h"
#include "types/vector_ops.h"

namespace tiercel {
namespace {

// Rows repeat a few distinct ones, so that the reference has little to do however large the batch.
constexpr std::size_t kDistinctRows = 24;

class Trial {
 public:
  Trial(std::uint64_t seed, MemoryPool& memory) : random_(seed), memory_(memory), arena_(memory) {
    for (int i = 0; i < 3; ++i) add_column(random_.number_type());
    for (const TypeId type : {TypeId::kDate, TypeId::kVarchar, TypeId::kVarchar}) add_column(type);
  }

  // Returns whether the expression was well typed.
  bool run() {
    ExprPtr expression;
    try {
      expression = random_.any(3);
    } catch (const Error&) {
      return false;
    }
    SCOPED_TRACE(to_sql(*expression, [&](ColumnId id) { return exact_[id].name; }));
    compute_reference(expression);
    check_facts(*expression);
    for (const SimdLevel level : supported_simd_levels()) {
      set_simd_level(level);
      const EvaluationContext context = {random_.one_in(3) ? unknown_ : exact_, memory_, all_on_};
      check_values(expression, context);
      check_failure(expression, context);
      if (expression->type == TypeId::kBoolean) check_predicate(expression, context);
    }
    return true;
  }

 private:
  void add_column(const Type& type) {
    const std::string name = fmt::format("c{}_{}", input_.size(), type.name());
    unknown_.add(name, type);
    input_.push_back(exact_.add(name, type));
    random_.add_column(exact_.reference(input_.back()));
    const std::size_t bits = random_.pick({2, 4, 8, 8, 16, 20, 32, 64, 128});
    const bool nullable = random_.one_in(2);
    std::vector<Value>& values = values_.emplace_back();
    for (std::size_t row = 0; row < kDistinctRows; ++row) {
      values.push_back(nullable && random_.one_in(4) ? Value::null(type) : random_.value(type, bits));
    }
    if (random_.one_in(8)) values.assign(kDistinctRows, Value(values.front()));

    ValueFacts& facts = exact_[input_.back()].facts;
    facts.nullable = nullable;
    const IntegerRange range = type.is_integral() ? measure_range(column_of(values), kDistinctRows) : IntegerRange{};
    if (!range.empty()) facts.range = range;
  }

  Vector column_of(const std::vector<Value>& values) {
    std::vector<VectorPiece> pieces;
    for (const Value& value : values) pieces.push_back({constant_vector(value, arena_), 1});
    return concatenate(pieces, {.lane = values.front().type().full_lane()}, arena_);
  }

  void compute_reference(const ExprPtr& expression) {
    set_simd_level(SimdLevel::kBaseline);
    Evaluator evaluator({expression}, input_, {unknown_, memory_, all_off_});
    for (std::size_t row = 0; row < kDistinctRows; ++row) {
      Batch batch = {.row_count = 1};
      for (const std::vector<Value>& values : values_) batch.columns.push_back(column_of({values[row]}));
      Batch output;
      try {
        evaluator.evaluate(batch, output, arena_);
        expected_.emplace_back(value_at(output.columns[0], expression->type, 0));
      } catch (const Error& error) {
        ASSERT_NE(error.code(), ErrorCode::kInternal) << error.what();
        expected_.emplace_back();
      }
    }
  }

  void check_facts(const Expression& expression) const {
    const ValueFacts facts = derive_facts(expression, exact_);
    if (expression.type.is_integral()) {
      EXPECT_TRUE(!facts.range.empty() && expression.type.range().contains(facts.range));
    }
    for (const std::optional<Value>& value : expected_) {
      ASSERT_TRUE(!value                        ? can_fail(expression, exact_)
                  : value->is_null()            ? facts.nullable
                  : value->type().is_integral() ? facts.range.contains(value->as_integral())
                                                : value->as_string().size() <= facts.max_string_bytes);
    }
  }

  Vector reshape(const std::vector<Value>& values, const std::vector<RowIndex>& rows) {
    if (std::ranges::count(values, values.front()) == kDistinctRows) return constant_vector(values.front(), arena_);
    Vector distinct = column_of(values);
    if (is_integer_lane(distinct.lane)) {
      const Lane narrowest = lane_for(measure_range(distinct, kDistinctRows).unite({0, 0}));
      distinct =
          to_lane(distinct, kDistinctRows, std::max(narrowest, random_.pick({Lane::kInt8, distinct.lane})), arena_);
    }
    auto* indexes = arena_.allocate<RowIndex>(rows.size());
    std::ranges::copy(rows, indexes);
    const Vector flat = gather(distinct, indexes, rows.size(), arena_);
    if (!random_.one_in(distinct.lane == Lane::kString ? 2 : 6)) return flat;

    // The entries are all the distinct rows, those that fail and are in no batch too.
    Vector codes = to_lane(flat_vector(reinterpret_cast<std::int32_t*>(indexes)), rows.size(),
                           random_.pick({Lane::kInt8, Lane::kInt16, Lane::kInt32}), arena_);
    codes.validity = flat.validity;
    codes.form = VectorForm::kDictionary;
    distinct.validity = nullptr;
    codes.dictionary = &dictionaries_.emplace_back(Dictionary{new_dictionary_id(), distinct, kDistinctRows});
    return codes;
  }

  // Empty if every row fails and none may.
  std::vector<RowIndex> choose_rows(bool may_fail) {
    std::vector<RowIndex> allowed;
    for (RowIndex row = 0; row < kDistinctRows; ++row) {
      if (may_fail || expected_[row]) allowed.push_back(row);
    }
    std::vector<RowIndex> rows(allowed.empty()      ? 0
                               : random_.one_in(40) ? 2047 + random_.below(2)
                                                    : random_.pick({1, 7, 63, 64, 65, 130}));
    for (RowIndex& row : rows) row = allowed[random_.below(allowed.size())];
    return rows;
  }

  Batch batch_of(const std::vector<RowIndex>& rows) {
    Batch batch = {.row_count = rows.size()};
    for (const std::vector<Value>& values : values_) batch.columns.push_back(reshape(values, rows));
    return batch;
  }

  void check_values(const ExprPtr& expression, const EvaluationContext& context) {
    Evaluator evaluator({expression}, input_, context);
    for (int round = 0; round < 2; ++round) {
      const std::vector<RowIndex> rows = choose_rows(false);
      Batch output;
      ASSERT_NO_THROW(evaluator.evaluate(batch_of(rows), output, arena_));
      for (std::size_t i = 0; i < rows.size(); ++i) {
        const Value actual = value_at(output.columns[0], expression->type, i);
        const Value& expected = *expected_[rows[i]];
        ASSERT_TRUE(actual.is_null() || expected.is_null() ? actual == expected : compare(actual, expected) == 0)
            << actual.to_sql() << " should be " << expected.to_sql() << " in row " << i;
      }
    }
  }

  void check_failure(const ExprPtr& expression, const EvaluationContext& context) {
    const auto failing = std::ranges::find_if(expected_, [](const auto& value) { return !value; });
    if (failing == expected_.end()) return;
    std::vector<RowIndex> rows = choose_rows(false);
    rows.push_back(static_cast<RowIndex>(failing - expected_.begin()));
    Batch output;
    ASSERT_THROW(Evaluator({expression}, input_, context).evaluate(batch_of(rows), output, arena_), Error);
  }

  // The rows that would fail are in the batch, but not in the mask.
  void check_predicate(const ExprPtr& condition, const EvaluationContext& context) {
    const std::vector<RowIndex> rows = choose_rows(true);
    auto* mask = arena_.allocate_zeroed<std::uint64_t>(mask_words(rows.size()));
    std::vector<std::uint64_t> expected(mask_words(rows.size()));
    for (std::size_t i = 0; i < rows.size(); ++i) {
      const std::optional<Value>& verdict = expected_[rows[i]];
      if (!verdict || random_.one_in(4)) continue;
      set_bit(mask, i);
      if (*verdict == Value::boolean(true)) set_bit(expected.data(), i);
    }
    ASSERT_NO_THROW(Predicate(condition, input_, context).narrow(batch_of(rows), mask, arena_));
    ASSERT_TRUE(std::equal(expected.begin(), expected.end(), mask));
  }

  RandomExpressions random_;
  MemoryPool& memory_;
  Arena arena_;
  const Optimizations all_on_;
  const Optimizations all_off_ = Optimizations::without("all");
  ColumnTable exact_;
  ColumnTable unknown_;
  ColumnList input_;
  std::vector<std::vector<Value>> values_;
  std::deque<Dictionary> dictionaries_;
  std::vector<std::optional<Value>> expected_;  // Nothing where the row fails.
};

TEST(EvaluatorProperty, FastPathsAgreeWithTheGeneralPath) {
  constexpr std::uint64_t kTrials = 3000;
  MemoryPool memory;
  std::uint64_t well_typed = 0;
  for (std::uint64_t seed = 1; seed <= kTrials && !HasFailure(); ++seed) {
    SCOPED_TRACE(seed);
    well_typed += Trial(seed, memory).run() ? 1 : 0;
  }
  EXPECT_GT(well_typed, kTrials / 2);
}

}  // namespace
}  // namespace tiercel
