// Groupings against a std::map, for each way in which keys can arrive.
#include "execution/aggregate/grouping.h"

#include <gtest/gtest.h>

#include <map>
#include <random>

#include "common/simd.h"
#include "types/vector_ops.h"

namespace tiercel {
namespace {

struct Totals {
  Int128 count = 0;
  Int128 sum = 0;
  Int128 least = kInt128Max;
  bool operator==(const Totals&) const = default;
};
using Groups = std::map<std::int64_t, Totals>;

struct Shape {
  std::size_t row_count;
  std::int64_t key_count;
  std::int64_t key_step = 1;
  bool ascending = false;
  std::int64_t max_value = 1000;
};

AggregateArgument bigint_in(Int128 min, Int128 max) {
  return {TypeId::kBigInt, {.range = {min, max}, .nullable = false}};
}

class GroupingTest : public testing::Test {
 protected:
  void TearDown() override { set_simd_level(original_level_); }

  GroupingPlan make_plan(const Shape& shape) {
    GroupingPlan plan({bigint_in(0, shape.key_count * shape.key_step)}, 0, 0, context_);
    const AggregateArgument value = bigint_in(-shape.max_value, shape.max_value);
    plan.add_accumulator({.kind = &kRowCount});
    plan.add_accumulator({.kind = &kIntegerSum, .arguments = {value}, .argument_columns = {1}});
    plan.add_accumulator({.kind = &kIntegerMinimum, .arguments = {value}, .argument_columns = {1}});
    return plan;
  }

  // Deals morsels of a few batches to two workers in turn, and returns the right answer.
  Groups feed(const Shape& shape, Grouping& grouping) {
    LocalGrouping* workers[] = {&grouping.add_worker(), &grouping.add_worker()};
    Groups expected;
    for (std::size_t first = 0, batch = 0; first < shape.row_count; first += kBatchRows, ++batch) {
      arena_.reset();
      const std::size_t count = std::min(kBatchRows, shape.row_count - first);
      auto* keys = arena_.allocate<std::int64_t>(count);
      auto* values = arena_.allocate<std::int64_t>(count);
      for (std::size_t i = 0; i < count; ++i) {
        const std::uint64_t rank = shape.ascending ? (first + i) * shape.key_count / shape.row_count : random_();
        keys[i] = static_cast<std::int64_t>(rank % shape.key_count) * shape.key_step;
        values[i] = shape.max_value - static_cast<std::int64_t>(random_() % shape.max_value);
        if (keys[i] % 3 == 1) values[i] = -values[i];
        Totals& totals = expected[keys[i]];
        totals = {totals.count + 1, totals.sum + values[i], std::min<Int128>(totals.least, values[i])};
      }
      LocalGrouping& worker = *workers[batch / 3 % 2];
      worker.add_rows(0, {{flat_vector(keys), flat_vector(values)}, count}, arena_);
      if (batch % 3 == 2) worker.end_morsel(arena_);
    }
    return expected;
  }

  // Returns the method that the merge reports.
  std::string for_each_batch(Grouping& grouping, FunctionRef<void(const Batch&)> visit) {
    const std::unique_ptr<Source> source = grouping.finish();
    const std::size_t morsel_count = source->prepare();
    const std::unique_ptr<MorselStream> stream = source->open();
    Batch batch;
    for (std::size_t morsel = 0; morsel < morsel_count; ++morsel) {
      for (stream->start(morsel); stream->next(batch); arena_.reset()) visit(batch);
    }
    Operator::Details details;
    source->describe(details);
    return details.at(0).second;
  }

  std::string expect_groups(const GroupingPlan& plan, Grouping& grouping, const Groups& expected) {
    Groups actual;
    std::size_t row_count = 0;
    std::string method = for_each_batch(grouping, [&](const Batch& batch) {
      const auto wide = [&](Vector column) {
        return to_lane(column, batch.row_count, Lane::kInt128, arena_).values<Int128>();
      };
      const Int128* columns[] = {wide(plan.key_values(0, batch, arena_)), wide(batch.columns[1]),
                                 wide(batch.columns[2]), wide(batch.columns[3])};
      for (std::size_t i = 0; i < batch.row_count; ++i) {
        actual[static_cast<std::int64_t>(columns[0][i])] = {columns[1][i], columns[2][i], columns[3][i]};
      }
      row_count += batch.row_count;
    });
    EXPECT_EQ(row_count, expected.size());
    EXPECT_TRUE(actual == expected);
    return method;
  }

  std::string check(const Shape& shape) {
    SCOPED_TRACE(testing::Message() << shape.row_count << " rows, " << shape.key_count << " keys, values to "
                                    << shape.max_value << ", " << simd_level_name(simd_level()));
    const GroupingPlan plan = make_plan(shape);
    Grouping grouping(plan);
    return expect_groups(plan, grouping, feed(shape, grouping));
  }

  SimdLevel original_level_ = simd_level();
  std::mt19937_64 random_{20};
  ColumnTable columns_;
  MemoryPool memory_;
  Scheduler scheduler_{2};
  std::atomic<bool> interrupted_ = false;
  QueryContext context_{columns_, memory_, scheduler_, {}, interrupted_};
  Arena arena_{memory_};
};

constexpr std::int64_t kSparse = 1'000'000'007;

TEST_F(GroupingTest, FewGroupsAtEveryLevelSizeAndMagnitude) {
  for (const SimdLevel level : supported_simd_levels()) {
    set_simd_level(level);
    for (const std::size_t row_count : {1, 63, 64, 65, 2047, 2048, 2049}) {
      for (const std::int64_t key_count : {1, 3, 7, 15, 31}) check({row_count, key_count});
    }
    for (const int bits : {21, 22, 23, 31, 41, 52, 53, 62}) {
      check({.row_count = 7000, .key_count = 2, .max_value = std::int64_t{1} << bits});
    }
  }
}

TEST_F(GroupingTest, RunsAtEveryLevelAndSize) {
  for (const SimdLevel level : supported_simd_levels()) {
    set_simd_level(level);
    for (const std::size_t row_count : {1, 63, 64, 65, 129, 2047, 2048, 2049}) {
      for (const std::size_t run : {1, 3, 5000}) {
        check({row_count, static_cast<std::int64_t>((row_count + run - 1) / run), kSparse, true});
      }
    }
  }
}

TEST_F(GroupingTest, AscendingKeysAreNotPartitioned) {
  EXPECT_EQ(check({100'000, 23'000, kSparse, true}), "runs");
  EXPECT_EQ(check({100'000, 23'000, kSparse, true, std::int64_t{1} << 62}), "runs");
}

TEST_F(GroupingTest, DenseKeysMoveToAnArrayDespiteTheEstimate) { EXPECT_EQ(check({100'000, 20'000}), "array"); }

TEST_F(GroupingTest, SparseKeysAreHashed) { EXPECT_EQ(check({20'000, 500, kSparse}), "hash table"); }

TEST_F(GroupingTest, NearlyUniqueKeysArePartitioned) { EXPECT_EQ(check({450'000, 900'000, kSparse}), "partitions"); }

TEST_F(GroupingTest, TakesPartialStatesFromElsewhere) {
  for (const Shape& shape : {Shape{5000, 10}, Shape{5000, 3000, kSparse}}) {
    const GroupingPlan plan = make_plan(shape);
    Grouping elsewhere(plan);
    Groups expected = feed(shape, elsewhere);
    Grouping grouping(plan);
    LocalGrouping& worker = grouping.add_worker();
    for_each_batch(elsewhere, [&](const Batch& states) {
      worker.add_partial_states(states, arena_);
      worker.add_partial_states(states, arena_);
    });
    for (auto& [key, totals] : expected) totals = {2 * totals.count, 2 * totals.sum, totals.least};
    expect_groups(plan, grouping, expected);
  }
}

}  // namespace
}  // namespace tiercel
