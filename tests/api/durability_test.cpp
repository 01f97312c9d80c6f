// Whole databases, driven by SQL, on a disk that fails and in several processes.
#include <gtest/gtest.h>

#include <future>
#include <list>
#include <thread>

#include "faults/processes.h"
#include "faults/trials.h"
#include "file_databases.h"

namespace tiercel::test {
namespace {

using namespace std::chrono_literals;

// Commit n inserts a batch, updates the one before, deletes an older one but for a row, and redefines a view.
class SqlHistory final : public History {
 public:
  static std::unique_ptr<History> open(FileSystem& file_system, const std::string& path) {
    return std::make_unique<SqlHistory>(file_system, path);
  }
  SqlHistory(FileSystem& file_system, const std::string& path) : connection_(open_database(file_system, path)) {}

  int read() override {
    int n = 0;
    in_transaction([&] {
      n = commit_count();
      if (n == 0) return;
      const Numbers found =
          numbers(connection_, "SELECT n, count(*), sum(amount), sum(strlen(note)) FROM entries GROUP BY n ORDER BY n");
      if (found != expected_totals(n) || numbers(connection_, "FROM latest") != Numbers{n}) {
        throw std::logic_error(fmt::format("the content is not that of {} commits", n));
      }
    });
    return n;
  }

  void commit() override {
    in_transaction([&] {
      run(connection_, R"(CREATE TABLE IF NOT EXISTS commits (n INTEGER PRIMARY KEY);
                          INSERT INTO commits SELECT count(*) + 1 FROM commits;
                          CREATE TABLE IF NOT EXISTS entries (n INTEGER, i INTEGER, amount BIGINT, note VARCHAR))");
      const int n = commit_count();
      run(connection_,
          fmt::format(
              R"(INSERT INTO entries SELECT {0}, i, i, repeat((10000 + i)::VARCHAR, {2} // 5) FROM range({1}) r(i);
                                      UPDATE entries SET amount = amount + 1 WHERE n = {0} - 1;
                                      DELETE FROM entries WHERE n = {0} - 2 AND i > 0;
                                      CREATE OR REPLACE VIEW latest AS SELECT {0})",
              n, row_count(n), note_bytes(n)));
    });
  }

  void checkpoint() override { run(connection_, "CHECKPOINT"); }

 private:
  static bool is_bulk(int n) { return n % 20 == 4; }
  static std::int64_t row_count(int n) { return is_bulk(n) ? 120 : 1 + n * 7 % 20; }
  static std::int64_t note_bytes(int n) { return is_bulk(n) ? 10'000 : 20; }

  static Numbers expected_totals(int commit_count) {
    Numbers totals;
    for (int n = 1; n <= commit_count; ++n) {
      const std::int64_t rows = n + 2 <= commit_count ? 1 : row_count(n);
      totals.insert(totals.end(),
                    {n, rows, rows * (rows - 1) / 2 + (n < commit_count ? rows : 0), rows * note_bytes(n)});
    }
    return totals;
  }

  int commit_count() {
    try {
      return static_cast<int>(numbers(connection_, "SELECT count(*) FROM commits").front());
    } catch (const Error& error) {
      if (error.code() != ErrorCode::kUnknownTable) throw;
      return 0;
    }
  }

  void in_transaction(FunctionRef<void()> statements) {
    run(connection_, "BEGIN");
    try {
      statements();
    } catch (...) {
      run(connection_, "ROLLBACK");
      throw;
    }
    run(connection_, "COMMIT");
  }

  Connection connection_;
};

const Trial kTrial{SqlHistory::open, "ccocccckcc", 2};
const Trial kShortTrial{SqlHistory::open, "cckcc", 2};

TEST(Durability, PowerCut) { cut_power_at_every_step({kTrial.open, kTrial.workload, 4}); }
TEST(Durability, KillAndThenPowerCut) { kill_at_every_step({kTrial.open, "cckc", 1}); }
TEST(Durability, OneWriteFails) { fail_every_step_once(kTrial, DiskStep::kWrite); }
TEST(Durability, OneSyncFails) { fail_every_step_once(kTrial, DiskStep::kSync); }
TEST(Durability, OneReadOrLockFails) { fail_every_step_once({kTrial.open, "cocc", 1}, DiskStep::kLook); }
TEST(Durability, SyncsKeepFailing) { fail_from_every_step(kShortTrial, false); }
TEST(Durability, FullDisk) { fill_disks_of_every_size(kTrial, 1'511); }
TEST(Durability, ReadersAtEveryStepOfAWriter) { read_at_every_step(kShortTrial); }
TEST(Durability, AWriterAtEveryStepOfAReader) { write_at_every_step_of_a_reader({kTrial.open, "ckcckc", 0}); }

TEST(Durability, OfCommitsThatShareSyncsExactlyThoseThatReturnedAreKept) {
  SimulatedDisk disk;
  const std::shared_ptr<Database> database = open_database(disk, "/d");
  Connection connection(database);
  run(connection, "CREATE TABLE t (x INTEGER)");
  std::atomic<int> sync_count = 0;
  disk.set_hook([&](DiskStep step) {
    if (step == DiskStep::kSync) std::this_thread::sleep_for(100us);
    return step == DiskStep::kSync && ++sync_count % 7 == 0;
  });
  const auto insert_from = [&](int first) {
    Connection own(database);
    Numbers kept;
    for (int x = first; x < first + 60; ++x) {
      const std::optional<Error> failure = error_of([&] { run(own, fmt::format("INSERT INTO t VALUES ({})", x)); });
      EXPECT_TRUE(!failure || failure->code() == ErrorCode::kIo) << failure->what();
      if (!failure) kept.push_back(x);
    }
    return kept;
  };
  std::vector<std::future<Numbers>> writers;
  for (int i = 0; i < 4; ++i) writers.push_back(std::async(std::launch::async, insert_from, i * 100));
  Numbers kept;
  for (std::future<Numbers>& writer : writers) std::ranges::copy(writer.get(), std::back_inserter(kept));
  disk.set_hook({});

  EXPECT_LT(kept.size(), 240);
  EXPECT_EQ(numbers(connection, "FROM t ORDER BY x"), kept);
  const std::unique_ptr<SimulatedDisk> left = disk.after_power_cut(1);
  Connection recovered(open_database(*left, "/d"));
  EXPECT_EQ(numbers(recovered, "FROM t ORDER BY x"), kept);
}

TEST(Durability, NullsBesideALongTextTakeNoMemoryToCommitOrCheckpoint) {
  SimulatedDisk disk;
  Connection connection(open_database(disk, "/d"));
  run(connection, R"(SET memory_limit = '64MB';
                     CREATE TABLE t AS SELECT i, CASE i WHEN 0 THEN repeat('x', 500000) END AS s FROM range(4000) r(i);
                     DELETE FROM t WHERE i % 2 = 1; UPDATE t SET s = 'short' WHERE i = 2; CHECKPOINT)");
  EXPECT_EQ(numbers(connection, "SELECT count(*), sum(strlen(s)) FROM t"), (Numbers{2000, 500005}));
}

TEST(RealProcesses, WritersTakeTurnsAndMayBeKilledAtAnyTime) {
  const ScratchFolder folder;
  const std::string path = folder.file("shared.db");
  SqlHistory resident(local_file_system(), path);
  resident.commit();
  for (int round = 0; round < 4; ++round) {
    std::list<ChildProcess> writers;
    for (int i = 0; i < 3; ++i) {
      writers.emplace_back([&](const ChildProcess::Report& report) {
        for (SqlHistory history(local_file_system(), path);; report(history.read())) history.commit();
      });
    }
    for (ChildProcess& writer : writers) {
      const int acknowledged = writer.next_report();
      ASSERT_GT(acknowledged, 0);
      EXPECT_GE(resident.read(), acknowledged);
    }
  }
  resident.commit();
  EXPECT_EQ(SqlHistory(local_file_system(), path).read(), resident.read());
}

}  // namespace
}  // namespace tiercel::test
