#include <gtest/gtest.h>

#include <algorithm>

#include "test_tables.h"

namespace tiercel::test {
namespace {

Column integers(std::size_t count, const std::function<std::int64_t(std::int64_t)>& value) {
  Column column;
  for (std::size_t row = 0; row < count; ++row) column.push_back(Value::bigint(value(static_cast<std::int64_t>(row))));
  return column;
}

Column strings(std::size_t count, std::size_t distinct_count) {
  Column column;
  for (std::size_t row = 0; row < count; ++row) column.push_back(Value::varchar(std::to_string(row % distinct_count)));
  return column;
}

class TableTest : public testing::Test {
 protected:
  TablePtr table_of(const Column& column) { return to_table(column[0].type(), column, memory_); }
  ColumnStatistics statistics_of(const Column& column) { return table_of(column)->source()->statistics(0); }
  TablePtr append(const Table& table, const Column& column) {
    return table.append({to_row_group(column[0].type(), column, memory_)});
  }
  std::size_t count_morsels(const Table& table, std::size_t thread_count) {
    std::size_t count = 0;
    for_each_morsel(*table.source(), thread_count, memory_, [&](auto&, auto, auto, auto) { ++count; });
    return count;
  }

  MemoryPool memory_;
};

TEST_F(TableTest, AnEmptyTableHasUsableFacts) {
  const auto table = to_table(TypeId::kInteger, {}, memory_);
  EXPECT_FALSE(table->source()->statistics(0).facts.range.empty());
  EXPECT_EQ(table->source()->sample(0).row_count, 0U);
  EXPECT_EQ(count_morsels(*table, 2), 0U);
}

TEST_F(TableTest, ProvesOrderAndUniquenessAcrossRowGroups) {
  Column column = integers(kRowGroupRows + 1, [](auto row) { return row - 5; });
  ColumnStatistics statistics = statistics_of(column);
  EXPECT_TRUE(statistics.unique && statistics.ascending && !statistics.facts.nullable);
  EXPECT_TRUE(statistics.facts.range == (IntegerRange{-5, kRowGroupRows - 5}));

  column.back() = column[kRowGroupRows - 1];
  statistics = statistics_of(column);
  EXPECT_TRUE(!statistics.unique && statistics.ascending);

  column.back() = Value::null(TypeId::kBigInt);
  statistics = statistics_of(column);
  EXPECT_TRUE(!statistics.unique && !statistics.ascending && statistics.facts.nullable);
}

TEST_F(TableTest, ProvesUniquenessOfKeysInAnyOrder) {
  Column column = integers(kRowGroupRows + 1000, [](auto row) { return core::hash_word(row); });
  const auto table = table_of(column);
  EXPECT_TRUE(table->source()->statistics(0).unique);
  EXPECT_FALSE(append(*table, {column[17]})->source()->statistics(0).unique);
  column.back() = column[0];
  EXPECT_FALSE(statistics_of(column).unique);
}

TEST_F(TableTest, EstimatesDistinctCounts) {
  for (const std::int64_t distinct : {3, 1000, 6000, 150'000}) {
    const Column column = integers(2 * kRowGroupRows, [&](auto row) { return row % distinct * 7919; });
    EXPECT_NEAR(*statistics_of(column).distinct_count, distinct, distinct * 0.08);
  }
}

TEST_F(TableTest, KeepsATableWideDictionaryUpToItsLimit) {
  EXPECT_EQ(statistics_of(strings(2 * kRowGroupRows, 65'536)).facts.dictionary->size, 65'536U);
  EXPECT_FALSE(statistics_of(strings(2 * kRowGroupRows, 65'537)).facts.dictionary);
  const ColumnStatistics small = statistics_of(strings(25, 25));
  EXPECT_TRUE(small.unique && small.facts.dictionary->sorted);
  EXPECT_EQ(small.facts.max_string_bytes, 2U);
}

TEST_F(TableTest, AnAppendLeavesTheOldVersionAndItsDictionaryAlone) {
  const Column old_rows = strings(kRowGroupRows, 100);
  const auto old_table = table_of(old_rows);
  const auto old_dictionary = old_table->source()->statistics(0).facts.dictionary;
  EXPECT_EQ(append(*old_table, {old_rows[3]})->source()->statistics(0).facts.dictionary->id, old_dictionary->id);

  Column new_rows = old_rows;
  new_rows.push_back(Value::varchar("1 sorts into the middle"));
  const auto new_table = append(*old_table, {new_rows.back()});
  EXPECT_EQ(new_table->source()->statistics(0).facts.dictionary->size, 101U);
  EXPECT_TRUE(read_all(*new_table->source(), memory_) == new_rows);
  EXPECT_TRUE(read_all(*old_table->source(), memory_) == old_rows);
}

TEST_F(TableTest, SmallAppendsKeepOrderAndLeaveFewRowGroups) {
  Random random(2);
  Column all;
  auto table = to_table(TypeId::kVarchar, {}, memory_);
  for (int i = 0; i < 500; ++i) {
    Column rows = strings(1 + random.below(5), 1 + random.below(4));
    if (i % 7 == 0) rows[0] = Value::null(TypeId::kVarchar);
    table = append(*table, rows);
    all.insert(all.end(), rows.begin(), rows.end());
    ASSERT_LE(count_morsels(*table, 1), 11U);
  }
  EXPECT_TRUE(read_all(*table->source(), memory_) == all);
}

TEST_F(TableTest, SamplesAllOfASmallTableAndEvenlyOfALargeOne) {
  for (const std::size_t row_count : {std::size_t{100}, 2 * kRowGroupRows + 9}) {
    const auto table = table_of(integers(row_count, [](auto row) { return row; }));
    const ColumnSample sample = table->source()->sample(0);
    ASSERT_EQ(sample.row_count, std::min(row_count, kBatchRows));
    for (std::size_t i = 0; i < sample.row_count; ++i) {
      const auto row = static_cast<std::size_t>(value_at(sample.values, TypeId::kBigInt, i).as_integral());
      // Each segment gives a whole number of rows, which moves the stretches of a large table by less than one.
      const std::size_t slack = row_count > kRowGroupRows ? row_count / sample.row_count : 0;
      ASSERT_GE(row + slack, i * row_count / sample.row_count);
      ASSERT_LT(row, (i + 1) * row_count / sample.row_count + slack);
    }
  }
}

TEST_F(TableTest, CutsFewRowGroupsFinerButLeavesATinyScanWhole) {
  const auto table = table_of(integers(kRowGroupRows, [](auto row) { return row; }));
  EXPECT_EQ(count_morsels(*table, 1), 1U);
  EXPECT_GE(count_morsels(*table, 2), 4U);
  EXPECT_EQ(count_morsels(*table_of(integers(10'000, [](auto row) { return row; })), 8), 1U);
}

TEST_F(TableTest, GivesAllOfItsMemoryBack) {
  table_of(strings(kRowGroupRows + 5, 1000))->source()->sample(0);
  EXPECT_EQ(memory_.used_bytes(), 0U);
}

}  // namespace
}  // namespace tiercel::test
