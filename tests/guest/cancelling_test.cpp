// Time limits, interruption and progress. A statement here that did not stop would run for minutes or more.
#include <thread>

#include "common/error.h"
#include "common/interruption.h"
#include "common/scheduler.h"
#include "host.h"
#include "parser/parser.h"

namespace tiercel::test {
namespace {

constexpr const char* kEndless = "SELECT sum(i % 7) FROM range(1000000000000000) r(i)";

class Stream {
 public:
  Stream(const Host& host, const char* sql) {
    EXPECT_EQ(tiercel_query_arrow(host.connection(), sql, &stream_), nullptr);
  }
  ~Stream() { stream_.release(&stream_); }

  // False at the end, and after an error.
  bool next() {
    ArrowArray batch{};
    if (stream_.get_next(&stream_, &batch) != 0 || batch.release == nullptr) return false;
    batch.release(&batch);
    return true;
  }
  std::string drain() {
    while (next()) {
    }
    const char* error = stream_.get_last_error(&stream_);
    return error != nullptr ? error : "ok";
  }

 private:
  ArrowArrayStream stream_{};
};

bool ran_out_of_time(const std::string& message) {
  return message.starts_with("interrupted: the statement exceeded the maximum execution time");
}

TEST(TimeLimit, StopsEveryKindOfWork) {
  const ScratchFolder folder;
  const Host host;
  ASSERT_EQ(host.run("CREATE TABLE t (i BIGINT)"), "ok");
  for (const char* sql :
       {kEndless, "INSERT INTO t SELECT hash(range) >> 1 FROM range(1000000000000)",
        "COPY (FROM range(1000000000000)) TO 'endless.csv'",
        "SELECT levenshtein(repeat('ab', 40000) || range, repeat('ba', 40000)) FROM range(2000)",
        "SELECT repeat('a', 10000000) LIKE '%' || repeat('a_', 50000) || 'b'",
        "SELECT list_reduce(range(100000), lambda a, b: a + list_sum(range(b, b + 1000000))::BIGINT % 7)"}) {
    ASSERT_EQ(host.run("SET max_execution_time = 30"), "ok");
    EXPECT_PRED1(ran_out_of_time, host.run(sql)) << sql;
  }
  EXPECT_TRUE(std::filesystem::is_empty("."));
  EXPECT_TRUE(host.holds("(SELECT count(*) FROM t) = 0"));
}

TEST(TimeLimit, RunsOnWhileAResultWaitsAndSparesOtherStatements) {
  const Host host;
  Stream unlimited(host, "FROM range(5000000)");
  ASSERT_EQ(host.run("SET max_execution_time = 500"), "ok");
  Stream limited(host, "FROM range(5000000)");
  std::this_thread::sleep_for(std::chrono::milliseconds(500));
  EXPECT_PRED1(ran_out_of_time, limited.drain());
  EXPECT_EQ(unlimited.drain(), "ok");
}

TEST(Interrupt, ReachesEveryOpenResultAndNoLaterStatement) {
  const Host host;
  Stream first(host, "FROM range(1000000000000)");
  Stream second(host, "FROM range(1000000000000)");
  tiercel_interrupt(host.connection());
  EXPECT_EQ(host.run("SELECT 1"), "ok");
  EXPECT_EQ(first.drain(), "interrupted: the statement was interrupted");
  EXPECT_EQ(second.drain(), "interrupted: the statement was interrupted");
}

TEST(Interrupt, IsSeenByTheParserByRecursionAndByWorkers) {
  std::atomic<bool> flag = false;
  const InterruptScope scope(flag);
  Scheduler(4).parallel_for(1000, [&](std::size_t, std::size_t) { EXPECT_EQ(&InterruptScope::flag(), &flag); });
  flag = true;
  EXPECT_THROW(parse("CHECKPOINT"), Error);
  EXPECT_THROW(check_stack_space(), Error);
}

TEST(Progress, RisesWhileAResultStreams) {
  const Host host;
  EXPECT_EQ(tiercel_progress(host.connection()), -1);
  Stream rows(host, "FROM range(30000000)");
  double fraction = tiercel_progress(host.connection());
  EXPECT_LT(fraction, 0.9);
  std::uint64_t row_count = 0;
  while (rows.next()) {
    EXPECT_GE(tiercel_progress(host.connection()), fraction);
    fraction = tiercel_progress(host.connection());
    row_count = tiercel_progress_rows(host.connection());
  }
  EXPECT_NEAR(fraction, 1, 1e-9);
  EXPECT_EQ(row_count, 30'000'000U);
  EXPECT_EQ(tiercel_progress(host.connection()), -1);
}

TEST(Progress, CanBeReadFromAnotherThread) {
  const Host host;
  const std::jthread watcher([&] {
    while (tiercel_progress(host.connection()) <= 0) std::this_thread::yield();
    tiercel_interrupt(host.connection());
  });
  EXPECT_TRUE(host.run("SELECT sum(i % 7) FROM range(100000000000) r(i)").starts_with("interrupted"));
}

}  // namespace
}  // namespace tiercel::test
