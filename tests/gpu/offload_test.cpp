// Whole queries on the device against the same on the CPU. Unlike a SQL logic test, these also see where they ran.
#include <chrono>
#include <thread>

#include "tests/gpu/session.h"

namespace tiercel::gpu {
namespace {

constexpr const char* kJoinAndGrouping = R"(
  SELECT count(*) || ' ' || sum(n * total) FROM (
    SELECT p.id * 1000003 AS sparse, count(*) AS n, sum(b.w + p.v) AS total
    FROM probe p JOIN build b ON p.k = b.k GROUP BY sparse))";

std::vector<std::string> join_queries() {
  const std::string condition = "p.k = b.k AND p.v + 1 > b.w";
  std::vector<std::string> queries;
  for (const std::string kind : {"INNER", "LEFT", "RIGHT", "FULL"}) {
    queries.push_back("SELECT count(*) || ' ' || sum(p.id) || ' ' || sum(b.id) FROM probe p " + kind +
                      " JOIN build b ON " + condition);
  }
  for (const std::string test : {"EXISTS", "NOT EXISTS"}) {
    queries.push_back("SELECT sum(id)::VARCHAR FROM probe p WHERE " + test + " (FROM build b WHERE " + condition + ")");
    queries.push_back("SELECT sum(id)::VARCHAR FROM build b WHERE " + test + " (FROM probe p WHERE " + condition + ")");
  }
  queries.emplace_back("SELECT count(k + 1 IN (SELECT k + 1 FROM build))::VARCHAR FROM probe");
  queries.emplace_back("SELECT sum((SELECT w FROM build b WHERE b.k = p.k AND b.id + 1 < 32))::VARCHAR FROM probe p");
  return queries;
}

TEST(Offload, EveryJoinIsRightWithNoneSomeAndAllRowsDeferred) {
  Session session;
  for (const std::string period : {"0", "3", "1"}) {
    if (kIsSanitized && period != "3") continue;
    const ScopedVariable deferral("TIERCEL_GPU_DEFER_PERIOD", period);
    for (const std::string& sql : join_queries()) {
      EXPECT_EQ(has(session.expect_offloaded(sql), "Deferred Rows: 0"), period == "0") << sql;
    }
  }
}

TEST(Offload, EveryRowMayBeDeferredOnASmallDevice) {
  const ScopedVariable deferral("TIERCEL_GPU_DEFER_PERIOD", "1");
  Session session;
  session.execute("SET gpu_memory_limit = '4MiB'");
  EXPECT_FALSE(has(session.expect_offloaded(kJoinAndGrouping), "Deferred Rows: 0"));
}

TEST(Offload, NoDeviceMemoryOutlivesARollbackOrADrop) {
  Session session;
  session.execute("BEGIN; UPDATE probe SET v = v + 1 WHERE id < 9");
  session.expect_offloaded(kJoinAndGrouping);
  session.execute("ROLLBACK");
  session.expect_offloaded(kJoinAndGrouping);
  session.execute("DROP TABLE probe; DROP TABLE build");
  EXPECT_EQ(session.rows("off", "SELECT sum(used_bytes)::VARCHAR FROM gpu_devices()"), std::vector<std::string>{"0"});
}

TEST(Offload, AnswersDoNotDependOnOptimizations) {
  Session session;
  session.execute("SET disabled_optimizations = 'all'");
  session.expect_offloaded(kJoinAndGrouping);
  session.expect_offloaded(join_queries()[3]);
}

TEST(Offload, ARowThatIsBothDeferredAndRetriedCountsOnce) {
  const ScopedVariable deferral("TIERCEL_GPU_DEFER_PERIOD", "1");
  const ScopedVariable tiny_tables("TIERCEL_GPU_WINDOW_ROWS", "16");
  EXPECT_FALSE(has(Session().expect_offloaded(kJoinAndGrouping), "Resumes: 0"));
}

TEST(Offload, RowsKeepTheirOrderAcrossWindows) {
  const ScopedVariable windows("TIERCEL_GPU_WINDOW_ROWS", "7");
  const std::string plan = Session().expect_offloaded("SELECT id::VARCHAR FROM probe WHERE v > 1");
  EXPECT_TRUE(has(plan, "Resumes: 25")) << plan;
}

TEST(Offload, AMillionFoldFanOutFitsASmallDevice) {
  TIERCEL_NEEDS_MANY_ROWS();
  Session session(R"(
    CREATE TABLE t AS SELECT range AS id, (range % 2)::TINYINT AS k FROM range(1024);
    CREATE TABLE one AS SELECT 5 AS id, 1 AS k;
    SET gpu_memory_limit = '4MiB')");
  // Storing the million rows would take twice the limit.
  session.expect_offloaded(R"(
    SELECT count(*) || ' ' || sum(a.id * 10000000000 + b.id * c.id) FROM t a, t b, one c WHERE a.id + b.id + c.id > 0)");
}

TEST(Offload, ATableLargerThanTheDeviceStreamsThroughIt) {
  TIERCEL_NEEDS_MANY_ROWS();
  Session session(R"(
    CREATE TABLE t AS SELECT range AS id, hash(range) % 4000000000000000000 AS noise FROM range(500000);
    SET gpu_memory_limit = '5MiB')");
  const std::string sql = "SELECT sum(noise)::VARCHAR FROM t WHERE id % 100 = 0 AND id > 130000";
  session.expect_offloaded(sql);
  EXPECT_FALSE(has(session.plan("force", sql), "Bytes Moved: 0 "));
}

TEST(Offload, TooLittleMemorySendsTheWorkToTheCpu) {
  Session session;
  session.execute("SET gpu_memory_limit = '1KiB'");
  EXPECT_EQ(session.rows("force", kJoinAndGrouping), session.rows("off", kJoinAndGrouping));
  const std::string plan = session.plan("force", kJoinAndGrouping);
  EXPECT_EQ(devices_in(plan), std::set<std::string>{"CPU"}) << plan;
  EXPECT_TRUE(has(plan, "Reason: could not allocate")) << plan;
}

TEST(Offload, APipelineThatDefersMostRowsMovesToTheCpu) {
  TIERCEL_NEEDS_MANY_ROWS();
  Session session("CREATE TABLE t AS SELECT range AS id, 'É' || range AS name FROM range(80000)");
  const std::string sql = "SELECT count(*)::VARCHAR FROM t WHERE name ILIKE '%7' AND id < ";
  EXPECT_TRUE(has(session.expect_offloaded(sql + "100"), "Deferred Rows: 100"));
  EXPECT_EQ(session.rows("force", sql + "10000"), std::vector<std::string>{"1000"});
  EXPECT_TRUE(has(session.plan("force", sql + "10000"), "defers so many rows"));
}

TEST(Offload, WhicheverCallOfTheDriverFailsTheAnswerIsRight) {
  TIERCEL_NEEDS_STANDIN();
  const std::vector<std::string> expected = Session().rows("off", kJoinAndGrouping);
  constexpr std::uint64_t kStep = kIsSanitized ? 19 : 1;
  std::uint64_t failures = 0;
  for (std::uint64_t call = 1; call == failures * kStep + 1; call += kStep) {
    Session session;
    standin_controls().calls_to_failure = call;
    EXPECT_EQ(session.rows("force", kJoinAndGrouping), expected) << call;
    failures += standin_controls().calls_to_failure.exchange(0) == 0 ? 1 : 0;
    EXPECT_EQ(session.rows("force", kJoinAndGrouping), expected) << call;
  }
  EXPECT_GT(failures * kStep, 20U);
}

TEST(Placement, ALargeQueryMovesToTheDeviceOnceItIsWarm) {
  TIERCEL_NEEDS_MANY_ROWS();
  Session session(R"(
    SET threads = 1;
    CREATE TABLE t AS SELECT range AS id, range % 100 AS k FROM range(1500000))");
  EXPECT_FALSE(has(session.plan("auto", "SELECT sum(k) FROM t WHERE id < 1000"), "Device"));
  EXPECT_FALSE(has(session.plan("auto", "SELECT id FROM t WHERE k > 3 LIMIT 5"), "Device"));

  const std::string sql = "SELECT k, sum(id) FROM t GROUP BY k";
  std::string plan = session.plan("auto", sql);
  EXPECT_TRUE(has(plan, "Device: CPU")) << plan;
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::minutes(2);
  while (!has(plan, "Device: GPU") && std::chrono::steady_clock::now() < deadline) {
    std::this_thread::sleep_for(std::chrono::milliseconds(20));
    plan = session.plan("auto", sql);
  }
  EXPECT_TRUE(has(plan, "Device: GPU")) << plan;
}

}  // namespace
}  // namespace tiercel::gpu
