// The order of rows, against comparisons of their values.
#include "execution/sort/row_order.h"
#include "tests/types/random_vectors.h"

namespace tiercel::test {
namespace {

int compare_rows(std::span<const Vector> columns, std::span<const SortColumn> keys, RowIndex a, RowIndex b) {
  for (const SortColumn& key : keys) {
    const Vector& column = columns[key.position];
    const Value left = value_at(column, type_in(column.lane), a);
    const Value right = value_at(column, type_in(column.lane), b);
    if (not_distinct(left, right)) continue;
    if (left.is_null() || right.is_null()) return left.is_null() == key.nulls_first ? -1 : 1;
    return key.descending ? compare(right, left) : compare(left, right);
  }
  return 0;
}

// Strictly ascending pairs of key and row also prove that no row is missing or repeated.
void expect_stable_order(std::span<const Vector> columns, std::span<const SortColumn> keys, std::size_t row_count,
                         MemoryPool& pool, std::string_view disabled_optimizations = "") {
  const ColumnTable no_columns;
  Scheduler scheduler(3);
  const std::atomic<bool> interrupted = false;
  QueryContext context = {no_columns, pool, scheduler, Optimizations::without(disabled_optimizations), interrupted};
  Arena arena(pool);
  const RowIndex* rows = RowOrder(columns, keys, row_count, context).rows(0, row_count, arena);
  for (std::size_t i = 0; i < row_count; ++i) {
    ASSERT_LT(rows[i], row_count);
    const int order = i == 0 ? -1 : compare_rows(columns, keys, rows[i - 1], rows[i]);
    ASSERT_TRUE(order < 0 || (order == 0 && rows[i - 1] < rows[i])) << "at place " << i << " of " << row_count;
  }
}

TIERCEL_AT_EVERY_SIMD_LEVEL(Sorting);

TEST_P(Sorting, RandomKeysOfEveryLane) {
  for (int round = 0; round < 200; ++round) {
    const std::size_t row_count = kEdgeRowCounts[round % std::size(kEdgeRowCounts)];
    std::vector<Vector> columns;
    std::vector<SortColumn> keys;
    for (std::size_t key_count = 1 + random_.below(4); keys.size() < key_count;) {
      keys.push_back({columns.size(), random_.below(2) == 0, random_.below(2) == 0});
      columns.push_back(random_.vector(kAllLanes[random_.below(std::size(kAllLanes))], VectorForm::kFlat, row_count,
                                       random_.below(2) == 0));
    }
    expect_stable_order(columns, keys, row_count, pool_, round % 7 == 0 ? "all" : "");
  }
}

TEST_P(Sorting, ManyRowsAreDealtIntoBuckets) {
  for (const std::size_t row_count : {32'768, 32'769, 70'000}) {
    for (const Lane lane : {Lane::kFloat64, Lane::kString}) {
      const Vector columns[] = {random_.vector(lane, VectorForm::kFlat, row_count),
                                random_.vector(Lane::kInt16, VectorForm::kFlat, row_count)};
      const SortColumn keys[] = {{0, true}, {1}};
      expect_stable_order(columns, keys, row_count, pool_);
    }
  }
}

TEST_P(Sorting, ACommonKeyIsDealtAgainByWhatFollowsIt) {
  constexpr std::size_t kRows = 90'000;
  const std::string prefix(30, '\xff');
  auto* texts = arena_.allocate<StringRef>(kRows);
  for (std::size_t row = 0; row < kRows; ++row) {
    const std::string tail = row % 2 == 0 ? "" : std::to_string(random_.below(5000));
    texts[row] = copy_string(row % 100 == 0 ? "rare" : prefix + tail, arena_);
  }
  const Vector columns[] = {flat_vector(texts), random_.vector(Lane::kInt8, VectorForm::kFlat, kRows)};
  const SortColumn keys[] = {{0}, {1}};
  expect_stable_order(columns, keys, kRows, pool_);
  expect_stable_order(columns, std::span(keys).first(1), kRows, pool_);
  expect_stable_order(columns, {}, kRows, pool_);
}

}  // namespace
}  // namespace tiercel::test
