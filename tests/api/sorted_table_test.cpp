// The merges of sorted tables: how much they write, whom they give way to, and what a power cut leaves of them.
#include <gtest/gtest.h>

#include <future>
#include <map>
#include <random>

#include "api/prepared_statement.h"
#include "faults/trials.h"
#include "file_databases.h"

namespace tiercel::test {
namespace {

class SortedTable : public testing::Test {
 protected:
  SortedTable() { run(connection_, "CREATE TABLE t (id BIGINT PRIMARY KEY, k BIGINT, v BIGINT) SORTED BY (k)"); }

  std::int64_t number(std::string_view sql) { return numbers(connection_, sql).front(); }
  // Each row that is written takes a new id.
  std::int64_t rows_written() { return number("SELECT max(rowid) + 1 FROM t"); }
  std::int64_t most_overlapping() {
    return number(
        R"(WITH zones AS (SELECT min::BIGINT AS low, max::BIGINT AS high FROM storage_info('t') WHERE column_id = 1)
                     SELECT max((SELECT count(*) FROM zones z WHERE z.low <= zones.low AND zones.low < z.high)) FROM zones)");
  }
  void insert(std::int64_t row_count, std::string_view key = "hash(range) % 1000000000") {
    run(connection_,
        fmt::format("INSERT INTO t SELECT range, {}, 0 FROM range({}, {})", key, next_id_, next_id_ + row_count));
    next_id_ += row_count;
  }

  SimulatedDisk disk_;
  std::shared_ptr<Database> database_ = open_database(disk_, "/d");
  Connection connection_{database_};
  std::int64_t next_id_ = 0;
};

TEST_F(SortedTable, RewritesEachRowALogarithmicNumberOfTimes) {
  run(connection_, "SET checkpoint_threshold = '16MB'");
  for (int doublings = 0; doublings <= 7; ++doublings) {
    while (next_id_ < 2048 << doublings) insert(512);
    EXPECT_LE(rows_written(), next_id_ * (2 + 3 * doublings));
    EXPECT_LE(most_overlapping(), 4);
  }
  run(connection_, "CHECKPOINT");
  EXPECT_LE(most_overlapping(), 4);
}

TEST_F(SortedTable, NeverRewritesRowsThatComeInOrder) {
  run(connection_, "SET checkpoint_threshold = '16MB'");
  for (const std::int64_t row_count : {1, 700, 5000, 3, 2048, 900, 900, 900, 10000, 1}) {
    insert(row_count, "range // 3");
    if (row_count < 10) run(connection_, "CHECKPOINT");
  }
  EXPECT_EQ(rows_written(), next_id_);
}

TEST_F(SortedTable, SortsALargeLoadOnSeveralThreadsWhetherOrNotItIsStaged) {
  for (const char* disabled : {"", "staged_loads"}) {
    run(connection_, fmt::format(R"(SET threads = 4; SET disabled_optimizations = '{}';
                                    CREATE OR REPLACE TABLE big SORTED BY (k) AS
                                    SELECT range * 7919 % 1000003 AS k FROM range(1000003))",
                                 disabled));
    EXPECT_EQ(number("SELECT count(*) FROM big WHERE k = rowid"), 1'000'003);
  }
}

TEST_F(SortedTable, MergesPreparedInsertsOfOneRow) {
  const auto own = std::make_shared<Connection>(database_);
  run(*own, "CREATE TEMP TABLE t (k BIGINT) SORTED BY (k)");
  PreparedStatement statement(own, "INSERT INTO t VALUES (?)");
  for (std::int64_t i = 0; i < 20'000; ++i) {
    statement.bind(1, Value::bigint(i * 7919 % 20'000));
    statement.execute();
  }
  EXPECT_EQ(numbers(*own, "SELECT count(DISTINCT k), (max(rowid) >= count(*))::INTEGER FROM t"), (Numbers{20'000, 1}));
}

TEST_F(SortedTable, GivesWayToATransactionThatMayStillWrite) {
  insert(2048);
  Connection other(database_);
  run(other, "BEGIN; FROM t");
  insert(2048);
  run(connection_, "CHECKPOINT");
  EXPECT_EQ(rows_written(), next_id_);
  run(other, "UPDATE t SET v = 1; COMMIT");

  run(other, "BEGIN READ ONLY; FROM t");
  insert(2048);
  EXPECT_EQ(most_overlapping(), 1);
  EXPECT_EQ(numbers(other, "SELECT count(*), sum(v) FROM t"), (Numbers{4096, 2048}));
}

TEST_F(SortedTable, MergesTheRowsThatALongTransactionCannotSee) {
  run(connection_, "SET checkpoint_threshold = '16MB'");
  insert(2500);
  Connection other(database_);
  run(other, "BEGIN; SELECT rowid FROM t");
  for (int i = 0; i < 12; ++i) insert(2048);
  EXPECT_LE(most_overlapping(), 4);
  EXPECT_EQ(numbers(other, "UPDATE t SET v = 1"), Numbers{2500});
  run(other, "COMMIT");
  EXPECT_EQ(numbers(connection_, "SELECT count(*), sum(v) FROM t"), (Numbers{next_id_, 2500}));
}

TEST_F(SortedTable, AnOldSnapshotDoesNotTrustTheOrderThatIsLeftAfterADelete) {
  for (const int deleted_share : {2, 1000}) {
    run(connection_, fmt::format(R"(CREATE OR REPLACE TABLE u AS
                                    SELECT if(range % {} = 1, -range, range) AS k FROM range(9000);
                                    ALTER TABLE u SET SORTED BY (k))",
                                 deleted_share));
    Connection other(database_);
    run(other, "BEGIN READ ONLY");
    const Numbers expected = numbers(other, "SELECT k FROM u ORDER BY k");
    run(connection_, "DELETE FROM u WHERE k < 0; CHECKPOINT");
    EXPECT_EQ(numbers(other, "SELECT k FROM u ORDER BY k"), expected);
  }
}

TEST_F(SortedTable, ATransactionThatBeginsDuringAMergeReadsAtOnceAndCanWriteAfterwards) {
  run(connection_, "SET checkpoint_threshold = '16MB'");
  Connection other(database_);
  for (const bool reads_row_ids : {false, true}) {
    run(connection_, "DELETE FROM t");
    insert(2048);
    int sync_count = 0;
    disk_.set_hook([&](DiskStep step) {
      if (step == DiskStep::kSync && ++sync_count == 2) {  // The first is the insert's own.
        std::async(std::launch::async, [&] {
          run(other, reads_row_ids ? "BEGIN; SELECT rowid FROM t" : "BEGIN; FROM t");
        }).get();
      }
      return false;
    });
    insert(2048);
    disk_.set_hook({});
    ASSERT_EQ(most_overlapping(), 1);
    // Ids that it has seen must not come to name nothing, so only then is there a conflict.
    const std::optional<Error> failure = error_of([&] { run(other, "UPDATE t SET v = 1"); });
    EXPECT_EQ(failure && failure->code() == ErrorCode::kConflict, reads_row_ids);
    run(other, "COMMIT");
    EXPECT_EQ(number("SELECT sum(v) FROM t"), reads_row_ids ? 0 : 4096);
  }
}

TEST_F(SortedTable, AMergeThatFailsDoesNotFailItsStatement) {
  run(connection_, "SET checkpoint_threshold = '16MB'");
  insert(2048);
  int sync_count = 0;
  disk_.set_hook([&](DiskStep step) { return step == DiskStep::kSync && ++sync_count == 2; });
  insert(2048);
  disk_.set_hook({});
  EXPECT_EQ(rows_written(), 4096);
  run(connection_, "CHECKPOINT");
  EXPECT_EQ(most_overlapping(), 1);
}

// Each writer has ids of its own, so none may ever fail. Every change leaves the sum of v at zero.
class ModelWriter {
 public:
  ModelWriter(const std::shared_ptr<Database>& database, std::int64_t number)
      : connection_(database), first_id_(number * kIdsPerWriter), next_id_(first_id_), random_(number) {}

  void work() {
    for (int round = 0; round < 40; ++round) {
      const bool is_explicit = pick(2) == 0;
      if (is_explicit) run(connection_, "BEGIN");
      if (pick(2) == 0) check();
      change();
      if (is_explicit) run(connection_, "COMMIT");
      if (pick(12) == 0) run(connection_, "CHECKPOINT");
    }
    check();
  }

 private:
  static constexpr std::int64_t kIdsPerWriter = 1'000'000;
  static constexpr std::int64_t kKeys = 100'003;

  std::int64_t pick(std::int64_t count) {
    return static_cast<std::int64_t>(random_() % static_cast<std::uint64_t>(count));
  }

  // Rows come and go in pairs, whose values of v are 1 and -1.
  void change() {
    const std::int64_t factor = 1 + pick(kKeys - 1);
    const std::int64_t kind = pick(6);
    const std::int64_t first = kind < 3 ? next_id_ : first_id_ + pick(next_id_ - first_id_ + 1) / 2 * 2;
    const std::int64_t end = first + 2 * (1 + pick(600));
    next_id_ = std::max(next_id_, end);
    const std::string key = fmt::format("id * {} % {}", factor, kKeys);
    const std::string rows =
        fmt::format("SELECT id, {} AS k, 1 - id % 2 * 2 AS v FROM range({}, {}) r(id)", key, first, end);
    const std::string range = fmt::format("id >= {} AND id < {}", first, end);
    const std::string statements[] = {
        "INSERT INTO t " + rows,
        "INSERT OR REPLACE INTO t " + rows,
        "INSERT INTO t " + rows,
        "MERGE INTO t USING (" + rows +
            ") s USING (id) WHEN MATCHED THEN UPDATE SET k = s.k WHEN NOT MATCHED THEN INSERT",
        "UPDATE t SET k = " + key + " WHERE " + range,
        "DELETE FROM t WHERE " + range};
    run(connection_, statements[kind]);
    for (std::int64_t id = first; id < end; ++id) {
      if (kind == 5) keys_.erase(id);
      if (kind < 4 || keys_.contains(id)) keys_[id] = id * factor % kKeys;
    }
  }

  void check() {
    const std::int64_t low = pick(kKeys);
    Numbers expected;
    for (const auto& [id, key] : keys_) {
      if (key >= low && key < low + 9000) expected.insert(expected.end(), {id, key});
    }
    EXPECT_EQ(
        numbers(connection_,
                fmt::format("SELECT id, k FROM t WHERE k >= {0} AND k < {0} + 9000 AND id // {1} = {2} ORDER BY id",
                            low, kIdsPerWriter, first_id_ / kIdsPerWriter)),
        expected);
  }

  Connection connection_;
  std::int64_t first_id_;
  std::int64_t next_id_;
  std::mt19937_64 random_;
  std::map<std::int64_t, std::int64_t> keys_;  // By id.
};

TEST_F(SortedTable, AgreesWithAModelAmongConcurrentWritersAndAReader) {
  run(connection_, "SET checkpoint_threshold = '500KB'");
  std::vector<std::future<void>> writers;
  for (int i = 0; i < 3; ++i) {
    writers.push_back(std::async(std::launch::async, [this, i] { ModelWriter(database_, i).work(); }));
  }
  for (std::future<void>& writer : writers) {
    do {
      EXPECT_EQ(numbers(connection_, "SELECT coalesce(sum(v), 0), count(*) - count(DISTINCT id) FROM t"),
                (Numbers{0, 0}));
    } while (writer.wait_for(std::chrono::milliseconds(2)) != std::future_status::ready);
    writer.get();
  }
  run(connection_, "CHECKPOINT");
  EXPECT_LE(most_overlapping(), 4);
  RowReader report(connection_.run_script("PRAGMA integrity_check"));
  ASSERT_TRUE(report.next_row());
  EXPECT_EQ(report.cell(0).bytes(), "ok");
}

// Each commit adds a row group that spans all keys, so each is followed by a merge: into the log, or a checkpoint.
class MergeHistory final : public History {
 public:
  static std::unique_ptr<History> open(FileSystem& file_system, const std::string& path) {
    return std::make_unique<MergeHistory>(file_system, path);
  }
  MergeHistory(FileSystem& file_system, const std::string& path) : connection_(open_database(file_system, path)) {}

  int read() override {
    if (numbers(connection_, "SELECT count(*) FROM duckdb_tables()").front() == 0) return 0;
    const Numbers found = numbers(connection_, "SELECT max(n), count(*), count(DISTINCT k * 100 + n), sum(k) FROM t");
    const std::int64_t n = found.front();
    if (found != Numbers{n, n * 2048, n * 2048, n * 1024 * 2047}) throw std::logic_error("rows are lost or repeated");
    return static_cast<int>(n);
  }

  void commit() override {
    const int n = read() + 1;
    run(connection_, fmt::format("{} SELECT range AS k, {} AS n FROM range(2048)",
                                 n == 1 ? "CREATE TABLE t SORTED BY (k) AS" : "INSERT INTO t", n));
  }

  void checkpoint() override { run(connection_, "CHECKPOINT"); }

 private:
  Connection connection_;
};

TEST(SortedTableDurability, PowerCutDuringMerges) { cut_power_at_every_step({MergeHistory::open, "ccockc", 2}); }
TEST(SortedTableDurability, KillDuringMerges) { kill_at_every_step({MergeHistory::open, "cc", 1}); }

}  // namespace
}  // namespace tiercel::test
