#include <gtest/gtest.h>

#include <future>
#include <thread>

#include "faults/history.h"
#include "faults/simulated_disk.h"
#include "file_databases.h"

namespace tiercel::test {
namespace {

using namespace std::chrono_literals;

constexpr std::string_view kSetUp =
    "CREATE TABLE t (k INTEGER PRIMARY KEY, v INTEGER); INSERT INTO t VALUES (1, 0), (2, 0)";

// Two databases on one file have locks of their own, as two processes do.
class TwoProcesses : public testing::Test {
 protected:
  TwoProcesses() { run(first_, kSetUp); }

  static ErrorCode code_of(Connection& connection, std::string_view sql) {
    return error_of([&] { run(connection, sql); }).value().code();
  }

  SimulatedDisk disk_;
  std::shared_ptr<Database> database_ = open_database(disk_, "/d");
  Connection first_{database_};
  Connection second_{open_database(disk_, "/d")};
};

TEST_F(TwoProcesses, ASnapshotOutlastsTheRewritingOfItsTable) {
  run(first_, "CREATE TABLE big AS SELECT hash(i) % 1000000 AS x FROM range(50000) r(i); CHECKPOINT");
  const Numbers sum = numbers(first_, "SELECT sum(x) FROM big");
  run(second_, "BEGIN; FROM t");
  for (int i = 0; i < 3; ++i) run(first_, "CREATE OR REPLACE TABLE big AS SELECT x + 1 AS x FROM big; CHECKPOINT");
  EXPECT_EQ(numbers(second_, "SELECT sum(x) FROM big"), sum);
  EXPECT_EQ(numbers(second_, "COMMIT; SELECT sum(x - 3) FROM big"), sum);
}

TEST_F(TwoProcesses, NoUpdateIsLostAndNoKeyRepeated) {
  for (const char* ending : {"", "; CHECKPOINT"}) {
    run(second_, "BEGIN; FROM t");
    run(first_, fmt::format("UPDATE t SET v = v + 1 WHERE k = 1{}", ending));
    EXPECT_EQ(code_of(second_, "UPDATE t SET v = v + 10 WHERE k = 1; COMMIT"), ErrorCode::kConflict);
    error_of([&] { run(second_, "ROLLBACK"); });

    run(second_, "BEGIN; FROM t");
    run(first_, fmt::format("INSERT INTO t VALUES (3, 0){}", ending));
    EXPECT_TRUE(error_of([&] { run(second_, "INSERT INTO t VALUES (3, 1); COMMIT"); }));
    error_of([&] { run(second_, "ROLLBACK"); });
    run(second_, "DELETE FROM t WHERE k = 3 AND v = 0");
  }
  EXPECT_EQ(numbers(first_, "FROM t ORDER BY k"), (Numbers{1, 2, 2, 0}));
}

TEST_F(TwoProcesses, ASequenceGivesEachValueOnce) {
  run(first_, "CREATE SEQUENCE s");
  for (std::int64_t value = 1; value < 9; ++value) {
    EXPECT_EQ(numbers(value % 2 == 0 ? first_ : second_, "SELECT nextval('s')"), Numbers{value});
    if (value % 3 == 0) run(first_, "CHECKPOINT");
  }
}

TEST_F(TwoProcesses, EveryThreadThatWaitsForAnotherProcessHasItsOwnTimeout) {
  run(second_, "BEGIN; INSERT INTO t VALUES (3, 0)");
  std::future<void> patient = std::async(std::launch::async, [&] { run(first_, "INSERT INTO t VALUES (4, 0)"); });
  const std::shared_ptr<DatabaseFile> observer = DatabaseFile::open("/d", true, &disk_);
  while (!observer->has_waiting_writers()) std::this_thread::sleep_for(1ms);

  Connection hasty(database_);
  EXPECT_EQ(code_of(hasty, "SET busy_timeout = 10; INSERT INTO t VALUES (5, 0)"), ErrorCode::kConflict);
  EXPECT_EQ(numbers(hasty, "SELECT count(*) FROM t"), Numbers{2});
  run(second_, "COMMIT");
  patient.get();
  EXPECT_EQ(numbers(hasty, "SELECT k FROM t ORDER BY k"), (Numbers{1, 2, 3, 4}));
}

TEST_F(TwoProcesses, OverlappingTransactionsInOneDoNotStarveTheOther) {
  std::atomic<bool> is_done = false;
  const auto keep_writing = [&](int key) {
    for (Connection own(database_); !is_done; run(own, "COMMIT")) {
      run(own, fmt::format("BEGIN; UPDATE t SET v = v + 1 WHERE k = {}", key));
      std::this_thread::sleep_for(key * 3ms + 1ms);
    }
  };
  run(first_, "CREATE TABLE other (x INTEGER); SET checkpoint_threshold = '1GB'");
  const std::jthread one(keep_writing, 1);
  const std::jthread two(keep_writing, 2);
  std::this_thread::sleep_for(5ms);
  EXPECT_NO_THROW(run(second_, "INSERT INTO other VALUES (1)"));
  is_done = true;
}

// {0} is a number below 5,000. Some statements fail, and must fail alike.
constexpr std::string_view kChanges[] = {
    "INSERT INTO items (id, kind, note) SELECT {0} + i, 1 + i % 2, 'note ' || i FROM range(3) r(i)",
    "INSERT INTO items (id, kind) SELECT {0} + i, 2 FROM range(2500) r(i) ON CONFLICT DO NOTHING",
    "INSERT INTO items (id, note) VALUES ({0}, 'upserted') ON CONFLICT (id) DO UPDATE SET note = excluded.note",
    "UPDATE items SET note = 'a longer, changed note ' || id WHERE id % 97 = {0} % 97",
    "UPDATE items SET note = repeat('large', 250000) WHERE id = (SELECT min(id) FROM items)",
    "UPDATE items SET id = -id, kind = NULL WHERE id BETWEEN {0} AND {0} + 20",
    "DELETE FROM items WHERE id BETWEEN {0} AND {0} + 1500",
    "DELETE FROM items WHERE id % 3 = {0} % 3",
    "DELETE FROM t WHERE k = 1; INSERT INTO t VALUES (1, {0})",
    "TRUNCATE items",
    "ALTER TABLE items ADD COLUMN extra INTEGER DEFAULT {0}",
    "UPDATE items SET extra = {0} WHERE id < {0}",
    "ALTER TABLE items ALTER extra TYPE VARCHAR",
    "ALTER TABLE items DROP COLUMN extra",
    "DELETE FROM items WHERE id < 50; ALTER TABLE items ADD extra DOUBLE DEFAULT 0.5; UPDATE items SET extra = id",
    "CREATE INDEX by_kind ON items (kind)",
    "DROP INDEX by_kind",
    "CREATE OR REPLACE TABLE copied AS FROM items WHERE id < {0}; DELETE FROM copied WHERE id % 2 = 0",
    "ALTER TABLE copied RENAME TO old; CREATE TABLE copied AS FROM old; DROP TABLE old",
    "SAVEPOINT s; DELETE FROM items; ROLLBACK TO s; UPDATE t SET v = {0}",
};

std::string content(Connection& connection, std::uint64_t key) {
  std::string text;
  for (const std::string& query :
       {std::string("FROM items ORDER BY id"), std::string("FROM copied ORDER BY id"), std::string("FROM t ORDER BY k"),
        fmt::format(
            "SELECT count(*) FROM items WHERE id = {} UNION ALL SELECT count(*) FROM items WHERE kind = 1 ORDER BY ALL",
            key)}) {
    for (RowReader reader(connection.run_script(query)); reader.next_row();) {
      for (std::size_t column = 0; column < reader.result().schema().size(); ++column) {
        text += (reader.cell(column).is_null() ? "NULL" : reader.text(column)) + " ";
      }
    }
  }
  return text;
}

TEST_F(TwoProcesses, EveryKindOfChangeReachesTheOtherAndSurvivesRecovery) {
  Connection model(open_database(disk_, ""));
  run(model, kSetUp);
  run(second_, "SET checkpoint_threshold = '1GB'");
  std::mt19937_64 random(GTEST_FLAG_GET(random_seed));
  const auto change = [](Connection& connection, const std::string& sql) {
    const std::optional<Error> failure = error_of([&] { run(connection, "BEGIN; " + sql); });
    run(connection, failure ? "ROLLBACK" : "COMMIT");
    return failure ? error_code_name(failure->code()) : "";
  };
  for (Connection* connection : {&model, &first_}) {
    run(*connection,
        R"(CREATE TABLE items (id INTEGER PRIMARY KEY, kind INTEGER REFERENCES t ON DELETE SET NULL, note VARCHAR);
                        CREATE TABLE copied AS FROM items)");
  }
  for (int step = 0; step < 150; ++step) {
    const std::uint64_t number = random() % 5000;
    const std::string sql = fmt::format(fmt::runtime(kChanges[random() % std::size(kChanges)]), number);
    SCOPED_TRACE(fmt::format("step {}: {}", step, sql));
    ASSERT_EQ(change(random() % 4 == 0 ? first_ : second_, sql), change(model, sql));
    if (random() % 5 != 0) continue;
    const std::unique_ptr<SimulatedDisk> left = disk_.after_power_cut(step);
    Connection recovered(open_database(*left, "/d"));
    const std::string expected = content(model, number);
    for (Connection* connection : {&first_, &second_, &recovered})
      ASSERT_TRUE(content(*connection, number) == expected);
  }
}

}  // namespace
}  // namespace tiercel::test
