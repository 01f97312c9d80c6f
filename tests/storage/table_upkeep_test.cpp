// What a table costs to keep: how much it reads, writes and holds.
#include <gtest/gtest.h>

#include <algorithm>
#include <numeric>

#include "common/scheduler.h"
#include "memory_extents.h"
#include "storage/buffer_pool.h"
#include "storage/stored_table_source.h"
#include "storage/table/key_lookup.h"
#include "test_tables.h"

namespace tiercel::test {
namespace {

constexpr std::uint32_t kIndex = 7;
constexpr std::size_t kGroupRows = 4096;

std::int64_t key_of(RowId row) { return static_cast<std::int64_t>(core::hash_word(row) >> 8); }

class TableUpkeepTest : public testing::Test {
 protected:
  // Row r has the key key_of(r), and the value r.
  TablePtr with_rows(TablePtr table, std::size_t count) {
    for (; count != 0; count -= std::min(count, kBatchRows)) {
      const std::vector<RowId> ids = ids_from(table->next_row_id(), std::min(count, kBatchRows));
      arena_.reset();
      auto* keys = arena_.allocate<std::int64_t>(ids.size());
      std::ranges::transform(ids, keys, key_of);
      table = table->append(Batch{{flat_vector(keys), padded(ids)}, ids.size()});
    }
    return table;
  }
  TablePtr new_table(std::size_t count) { return with_rows(Table::create(shape_, context_), count); }

  static std::vector<RowId> ids_from(RowId first, std::size_t count) {
    std::vector<RowId> ids(count);
    std::iota(ids.begin(), ids.end(), first);
    return ids;
  }
  Vector padded(std::span<const std::int64_t> values) {
    auto* copy = arena_.allocate<std::int64_t>(values.size());
    std::ranges::copy(values, copy);
    return flat_vector(copy);
  }
  static TablePtr without(const TablePtr& table, std::span<const RowId> rows) {
    RowIdSet set;
    set.insert(rows);
    return table->remove(set);
  }
  TablePtr with_value(const TablePtr& table, RowId row, std::size_t column, std::int64_t value) {
    const Vector values = padded({&value, 1});
    return table->update({&row, 1}, {&column, 1}, {&values, 1});
  }
  std::vector<RowId> rows_with_key(const Table& table, std::int64_t key) {
    std::vector<RowId> rows;
    table.look_up(kIndex, {{padded({&key, 1})}, 1}, [&](std::size_t, RowId row) { rows.push_back(row); }, arena_);
    return rows;
  }

  Record saved(const TablePtr& table) {
    RecordWriter writer;
    table->checkpoint(scheduler_)->save(writer);
    return writer.take();
  }
  TablePtr loaded(const Record& record) {
    RecordReader reader(record, "the metadata");
    return Table::load(reader, shape_, context_);
  }
  std::size_t stored_bytes(const TablePtr& table) {
    std::size_t bytes = 0;
    for (const ExtentPtr& extent : saved(table).extents) bytes += extent->size_bytes();
    return bytes;
  }
  static std::size_t count_row_groups(const Table& table) {
    return dynamic_cast<const StoredTableSource&>(*table.source()).row_group_count();
  }

  MemoryPool memory_;
  MemoryExtents file_;
  BufferPool buffers_{memory_};
  StorageContext context_ = {&memory_, &buffers_, &file_, kGroupRows};
  TableShape shape_ = {{{"key", TypeId::kBigInt}, {"value", TypeId::kBigInt}}, {0, 1}, {{kIndex, {0}, true}}};
  Scheduler scheduler_{2};
  Arena arena_{memory_};
};

TEST_F(TableUpkeepTest, LoadingReadsNothingAndALookupLittle) {
  const Record record = saved(new_table(100 * kGroupRows));
  const TablePtr table = loaded(record);
  EXPECT_EQ(file_.read_bytes, 0U);
  EXPECT_EQ(rows_with_key(*table, key_of(300'001)), std::vector<RowId>{300'001});
  EXPECT_LT(file_.read_bytes, file_.written_bytes / 8);
}

TEST_F(TableUpkeepTest, ACheckpointAfterSmallChangesWritesLittle) {
  TablePtr table = new_table(100 * kGroupRows)->checkpoint(scheduler_);
  const std::size_t whole = file_.written_bytes.exchange(0);
  table = with_rows(without(with_value(table, 5, 0, -1), ids_from(70'000, 3)), 10)->checkpoint(scheduler_);
  EXPECT_LT(file_.written_bytes, whole / 100);
  EXPECT_EQ(rows_with_key(*table, -1), std::vector<RowId>{5});
  EXPECT_TRUE(rows_with_key(*table, key_of(5)).empty());
}

TEST_F(TableUpkeepTest, ChurnLeavesItAsSmallAsANewTable) {
  TablePtr table = new_table(5 * kGroupRows);
  const std::size_t fresh = stored_bytes(table);
  Random random(1);
  for (int round = 0; round < 12; ++round) {
    std::vector<RowId> rows(table->next_row_id());
    rows.resize(table->list_rows(0, table->next_row_id(), rows.data()));
    std::erase_if(rows, [&](RowId) { return random.below(3) != 0; });
    table = with_rows(without(table, rows), rows.size())->checkpoint(scheduler_);
  }
  EXPECT_LT(stored_bytes(table), fresh * 3 / 2);
  EXPECT_LE(count_row_groups(*table), 12U);
}

TEST_F(TableUpkeepTest, DeletingEveryRowFreesItsMemoryAndKeepsTheIdsUsed) {
  TablePtr table = without(new_table(80 * kGroupRows), ids_from(0, 80 * kGroupRows));
  arena_ = Arena(memory_);
  EXPECT_EQ(memory_.used_bytes(), 0U);
  table = with_rows(loaded(saved(table)), 1);
  EXPECT_EQ(rows_with_key(*table, key_of(80 * kGroupRows)), std::vector<RowId>{80 * kGroupRows});
}

TEST_F(TableUpkeepTest, PlainRowsEndInFullRowGroups) {
  context_.row_group_rows = kRowGroupRows;
  EXPECT_EQ(count_row_groups(*new_table(2 * kRowGroupRows)), 2U);
}

TEST_F(TableUpkeepTest, RowsThatAreFarApartAreNotJoined) {
  TablePtr table = new_table(1);
  for (int i = 0; i < 3; ++i) {
    RecordWriter writer;  // A commit whose 2^33 new rows were all deleted again.
    writer.write_unsigned(table->next_row_id());
    writer.write_unsigned(std::uint64_t{1} << 33);
    for (int list = 0; list < 4; ++list) writer.write_unsigned(0);
    const Record record = writer.take();
    RecordReader reader(record, "the log");
    TableChanges changes;
    table = with_rows(table->read_changes(reader, changes), 1);
  }
  table = loaded(saved(table));
  EXPECT_EQ(count_row_groups(*table), 4U);
  for (const RowId row : {RowId{0}, (RowId{1} << 33) + 1, (RowId{3} << 33) + 3}) {
    EXPECT_EQ(rows_with_key(*table, key_of(row)), std::vector<RowId>{row});
  }
}

TEST_F(TableUpkeepTest, AKeyThatChangesBackAndForthIsFoundOnce) {
  TablePtr table = new_table(3 * kGroupRows);
  for (int i = 0; i <= 200; ++i) table = with_value(table, 9, 0, -1 - i % 2);
  EXPECT_EQ(rows_with_key(*table, -1), std::vector<RowId>{9});
  EXPECT_TRUE(rows_with_key(*table, -2).empty());
}

TEST_F(TableUpkeepTest, StatisticsFollowUpdatesAndTightenAtACheckpoint) {
  TablePtr table = new_table(3 * kGroupRows);
  EXPECT_TRUE(table->source()->statistics(1).ascending);
  table = with_value(table, 9, 1, -70'000);
  const ColumnStatistics patched = table->source()->statistics(1);
  EXPECT_TRUE(!patched.ascending && !patched.unique && patched.facts.range.min == -70'000);
  EXPECT_TRUE(table->source()->statistics(0).unique);
  const ColumnStatistics settled = with_value(table, 9, 1, 9)->checkpoint(scheduler_)->source()->statistics(1);
  EXPECT_TRUE(settled.ascending && settled.unique && settled.facts.range.min == 0);
}

TEST_F(TableUpkeepTest, ACheckpointKeepsWhatWasProvenOfColumnsThatDidNotChange) {
  TablePtr table = with_rows(Table::create({shape_.schema, shape_.column_ids}, context_), 8 * kGroupRows);
  table = table->checkpoint(scheduler_);
  ASSERT_TRUE(table->source()->statistics(0).unique);
  table = with_value(table, 9, 1, -1)->checkpoint(scheduler_);
  context_.memory->set_limit_bytes(context_.memory->used_bytes() + (128 << 10));  // Too little to prove it again.
  EXPECT_TRUE(table->source()->statistics(0).unique);
}

TEST_F(TableUpkeepTest, TheHashesThatFilesHoldNeverChange) {
  const Batch key = {{constant_vector(Value::bigint(-42), arena_), constant_vector(Value::varchar("short"), arena_),
                      constant_vector(Value::varchar("text that is not inline"), arena_),
                      constant_vector(Value::floating(TypeId::kDouble, 1.5), arena_),
                      constant_vector(Value::integral(TypeId::kHugeInt, Int128{3} << 100), arena_),
                      constant_vector(Value::interval({1, 2, 3}), arena_)},
                     1};
  EXPECT_EQ(hash_keys(key, arena_).hashes[0], 9719655753854142019U);
}

}  // namespace
}  // namespace tiercel::test
